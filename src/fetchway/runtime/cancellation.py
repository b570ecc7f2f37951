"""Steps that a cancelled caller must not leave half done."""

import asyncio
import functools
from collections.abc import Callable, Coroutine
from typing import Any, ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")


def uninterrupted(step: Callable[P, Coroutine[Any, Any, T]]) -> Callable[P, Coroutine[Any, Any, T]]:
    """A cancellation takes effect after the step, which must therefore be one that the store's wait bounds.

    `asyncio.shield` would let the caller go on, to log its row or free its lock, before the step has ended.
    """

    @functools.wraps(step)
    async def whole(*arguments: P.args, **options: P.kwargs) -> T:
        task = asyncio.create_task(step(*arguments, **options))
        cancellation = None
        while not task.done():
            try:
                await asyncio.wait([task])
            except asyncio.CancelledError as raised:
                cancellation = raised
        if cancellation:
            raise cancellation from task.exception()
        return task.result()

    return whole

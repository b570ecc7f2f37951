"""Carrying out a model's tool call."""

import json
from collections.abc import Mapping
from typing import Any, NamedTuple

from fetchway.calls import OPERATOR, Caller
from fetchway.results import Code, Page, Refusal, Refused
from fetchway.rules.text import one_line
from fetchway.service import Service
from fetchway.tools.rendering import render_page, render_refusal, render_results

_TOOLS = ("fetch", "search")
# A model that could name its run could leave its budget behind.
_NOT_FOR_MODELS = ("run", "max_age")


class ToolAnswer(NamedTuple):
    text: str
    is_error: bool


async def call_tool(
    service: Service, name: object, arguments: object, run: str | None, caller: Caller = OPERATOR
) -> ToolAnswer:
    try:
        given = _read(name, arguments) | {"run": run}
    except Refused as refused:
        tool = str(name) if name in _TOOLS else "unknown"
        return ToolAnswer(render_refusal(await service.refuse(tool, refused, run, caller)), True)
    result = await service.fetch(given, caller) if name == "fetch" else await service.search(given, caller)
    if isinstance(result, Refusal):
        # An unknown section is refused with the page's own headings.
        quotes_page = result.code == Code.INVALID_REQUEST and bool(given.get("section"))
        return ToolAnswer(render_refusal(result, quotes_page=quotes_page), True)
    text = (
        render_page(result, given, service.store.now())
        if isinstance(result, Page)
        else render_results(result)
    )
    return ToolAnswer(text, False)


def _read(name: object, arguments: object) -> dict[str, Any]:
    if name not in _TOOLS:
        raise _invalid(f"There is no tool {one_line(str(name), 40)!r}. Use fetch or search.")
    if isinstance(arguments, str | bytes):
        try:
            arguments = json.loads(arguments)
        except (ValueError, RecursionError):
            raise _invalid(
                'The arguments are not valid JSON. Send an object, such as {"url": "..."}.'
            ) from None
    if not isinstance(arguments, Mapping):
        raise _invalid('The arguments must be a JSON object, such as {"url": "..."}.')
    given = dict(arguments)
    for reserved in _NOT_FOR_MODELS:
        if reserved in given:
            raise _invalid(f"There is no argument {reserved!r}. Call again without it.")
    refresh = given.pop("refresh", None)
    if refresh in (True, "true", "True"):
        given["max_age"] = 0
    elif refresh not in (None, False, "false", "False", ""):
        raise _invalid("Bad argument refresh: expected true or false.")
    return given


def _invalid(reason: str) -> Refused:
    return Refused(Code.INVALID_REQUEST, reason)

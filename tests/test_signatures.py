"""What a framework sees when it makes a tool from a function."""

import inspect
import typing
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator

import pydantic
import pytest

import fetchway
from fetchway import AsyncGateway, Gateway
from tests.site import PARAGRAPHS, article
from tests.support import LOCAL

METHODS = [name for name in vars(AsyncGateway) if not name.startswith("_")]


def public_callables():
    for name in fetchway.__all__:
        if callable(exported := getattr(fetchway, name)):
            yield pytest.param(exported, id=name)
        if inspect.isclass(exported):
            for attribute, member in inspect.getmembers(exported):
                function = member.fget if isinstance(member, property) else member
                if inspect.isfunction(function) and (attribute == "__init__" or attribute[0] != "_"):
                    yield pytest.param(function, id=f"{name}.{attribute}")


@pytest.mark.parametrize("public", list(public_callables()))
def test_type_hints_resolve_and_cover_the_signature(public):
    hints = typing.get_type_hints(public)
    if inspect.isfunction(public) and public.__module__ != "enum":
        assert set(hints) == set(inspect.signature(public).parameters) - {"self"} | {"return"}


@pytest.mark.parametrize("name", METHODS)
async def test_bound_methods_of_both_gateways_look_alike(name, web, store):
    async with AsyncGateway(store=store, **LOCAL) as asynchronous:
        blocking, awaited = getattr(web, name), getattr(asynchronous, name)
    hints, signature = typing.get_type_hints(awaited), inspect.signature(awaited)
    if typing.get_origin(hints["return"]) is AsyncIterator:
        hints["return"] = Iterator[typing.get_args(hints["return"])]
        signature = signature.replace(return_annotation=hints["return"])
    elif hints["return"] == list[Callable[..., Awaitable[str]]]:
        hints["return"] = list[Callable[..., str]]
        signature = signature.replace(return_annotation=hints["return"])
    assert typing.get_type_hints(blocking) == hints
    assert inspect.signature(blocking) == signature
    assert "self" not in inspect.signature(blocking).parameters
    assert (blocking.__name__, blocking.__qualname__) == (name, f"{Gateway.__name__}.{name}")
    assert blocking.__doc__
    assert not inspect.iscoroutinefunction(inspect.unwrap(blocking))


def test_pydantic_makes_a_tool_from_a_bound_method(site, web):
    assert pydantic.TypeAdapter(web.search).json_schema()["required"] == ["query"]
    page = pydantic.validate_call(web.fetch)(site.serve("/tides", article()), max_length="5000")
    assert PARAGRAPHS[0] in page.text

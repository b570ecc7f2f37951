"""The tools as plain functions, for frameworks that read a signature, type hints and a docstring."""

from collections.abc import Awaitable, Callable, Mapping
from inspect import Parameter, Signature
from typing import Any, Literal, TypeVar

F = TypeVar("F", bound=Callable[..., Any])
# As `tools("anthropic")` gives it: `name`, `description` and `input_schema`.
Definition = dict[str, Any]

_TYPES = {"string": str, "integer": int, "number": float, "boolean": bool}


def blocking(
    tools: list[Definition], call_tool: Callable[[str, dict[str, Any]], str]
) -> list[Callable[..., str]]:
    def function_for(tool: Definition) -> Callable[..., str]:
        signature = _signature(tool)

        def function(*positional: Any, **named: Any) -> str:
            return call_tool(tool["name"], signature.bind_partial(*positional).arguments | named)

        return _described(function, tool, signature)

    return [function_for(tool) for tool in tools]


def awaited(
    tools: list[Definition], call_tool: Callable[[str, dict[str, Any]], Awaitable[str]]
) -> list[Callable[..., Awaitable[str]]]:
    def function_for(tool: Definition) -> Callable[..., Awaitable[str]]:
        signature = _signature(tool)

        async def function(*positional: Any, **named: Any) -> str:
            return await call_tool(tool["name"], signature.bind_partial(*positional).arguments | named)

        return _described(function, tool, signature)

    return [function_for(tool) for tool in tools]


def _signature(tool: Definition) -> Signature:
    """A strict schema makes every argument required, so each optional one must take null for "absent"."""
    hints = {name: _hint(schema) for name, schema in tool["input_schema"]["properties"].items()}
    required = [
        Parameter(name, Parameter.POSITIONAL_OR_KEYWORD, annotation=hints.pop(name))
        for name in tool["input_schema"]["required"]
    ]
    optional = [
        Parameter(name, Parameter.KEYWORD_ONLY, annotation=hint | None, default=None)
        for name, hint in hints.items()
    ]
    return Signature(required + optional, return_annotation=str)


def _hint(schema: Mapping[str, Any]) -> Any:
    """With no `Annotated` limits, which Strands rejects. A value past one gets a refusal that names it."""
    if "enum" in schema:
        return Literal[tuple(schema["enum"])]
    if schema["type"] == "array":
        return list[_hint(schema["items"])]  # type: ignore[misc]
    return _TYPES[schema["type"]]


def _described(function: F, tool: Definition, signature: Signature) -> F:
    described = tool["input_schema"]["properties"]
    arguments = [f"    {name}: {described[name]['description']}" for name in signature.parameters]
    function.__name__ = function.__qualname__ = tool["name"]
    function.__doc__ = "\n".join([tool["description"], "", "Args:", *arguments])
    function.__annotations__ = {name: each.annotation for name, each in signature.parameters.items()}
    function.__annotations__["return"] = signature.return_annotation
    function.__signature__ = signature  # type: ignore[attr-defined]
    return function

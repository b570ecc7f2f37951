"""All that differs between the MCP SDK's 1.x and 2.x. Agent frameworks pin one or the other.

The two name their models' fields differently, so handlers take and return JSON as it is on the wire.
"""

import sys
from collections.abc import Awaitable, Callable, Mapping
from typing import Any

import anyio
import mcp
from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

Json = dict[str, Any]
# Takes the parameters, and the HTTP request that carried them, which on stdio is None.
Handler = Callable[[Json, Any], Awaitable[Json]]

IS_1X = hasattr(mcp, "McpError")

# For each method: the model of its request, that of its result, and its keyword in 2.x.
_METHODS: dict[str, tuple[Any, Any, str]] = {
    "tools/list": (types.ListToolsRequest, types.ListToolsResult, "on_list_tools"),
    "tools/call": (types.CallToolRequest, types.CallToolResult, "on_call_tool"),
    "prompts/list": (types.ListPromptsRequest, types.ListPromptsResult, "on_list_prompts"),
    "prompts/get": (types.GetPromptRequest, types.GetPromptResult, "on_get_prompt"),
}


def server(name: str, version: str, handlers: Mapping[str, Handler]) -> "Server[Any]":
    def adapted(method: str) -> Callable[..., Awaitable[Any]]:
        async def handle(context: Any, parameters: Any) -> Any:
            given = parameters.model_dump(by_alias=True) if parameters else {}
            return _METHODS[method][1].model_validate(await handlers[method](given, context.request))

        async def handle_in_1x(request: Any) -> Any:
            return types.ServerResult(await handle(built.request_context, request.params))  # type: ignore[operator]

        return handle_in_1x if IS_1X else handle

    built: Any
    if IS_1X:
        built = Server(name, version=version)
        built.request_handlers |= {_METHODS[method][0]: adapted(method) for method in handlers}
    else:
        callbacks: Json = {_METHODS[method][2]: adapted(method) for method in handlers}
        built = Server(name, version=version, **callbacks)
    return built  # type: ignore[no-any-return]


async def run_on_stdio(built: "Server[Any]") -> None:
    # Left to itself, 1.x closes the process's standard output when it ends.
    with open(sys.stdout.fileno(), "w", encoding="utf-8", closefd=False) as output:
        async with stdio_server(stdout=anyio.wrap_file(output) if IS_1X else None) as (incoming, outgoing):
            await built.run(incoming, outgoing, built.create_initialization_options())


def invalid_parameters(message: str) -> Exception:
    if IS_1X:
        return mcp.McpError(types.ErrorData(code=types.INVALID_PARAMS, message=message))  # type: ignore[attr-defined, no-any-return]
    return mcp.MCPError(types.INVALID_PARAMS, message)

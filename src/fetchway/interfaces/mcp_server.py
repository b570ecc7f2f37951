"""The MCP server: two tools, and the `fetch` prompt of the reference server."""

import secrets
from collections.abc import Callable
from typing import Any

from mcp import MCPError, types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from fetchway._version import __version__
from fetchway.calls import OPERATOR, Caller
from fetchway.service import Service
from fetchway.tools.definitions import definitions
from fetchway.tools.dispatch import call_tool

Context = ServerRequestContext[Any, Any]
# Who is calling, and in which run.
Identify = Callable[[Context], tuple[Caller, str | None]]

_FETCH_PROMPT = types.Prompt(
    name="fetch",
    description="Fetch a URL and add its content as Markdown",
    arguments=[types.PromptArgument(name="url", description="The URL to fetch", required=True)],
)


def build(service: Service, identify: Identify) -> Server[Any]:
    read_only = types.ToolAnnotations(read_only_hint=True, destructive_hint=False, open_world_hint=True)
    tools = [
        types.Tool(
            name=tool.name, description=tool.description, input_schema=tool.schema, annotations=read_only
        )
        for tool in definitions(service.settings)
    ]

    async def list_tools(_context: Context, _parameters: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=tools)

    async def use_tool(context: Context, parameters: types.CallToolRequestParams) -> types.CallToolResult:
        caller, run = identify(context)
        answer = await call_tool(service, parameters.name, parameters.arguments or {}, run, caller)
        return types.CallToolResult(content=[types.TextContent(text=answer.text)], is_error=answer.is_error)

    async def list_prompts(_context: Context, _parameters: object) -> types.ListPromptsResult:
        return types.ListPromptsResult(prompts=[_FETCH_PROMPT])

    async def get_prompt(context: Context, parameters: types.GetPromptRequestParams) -> types.GetPromptResult:
        url = (parameters.arguments or {}).get("url")
        if parameters.name != _FETCH_PROMPT.name or not url:
            raise MCPError(types.INVALID_PARAMS, "The only prompt is `fetch`, and it needs a `url`.")
        caller, run = identify(context)
        # A person typed this URL, not a model.
        await service.trust({"text": url, "run": run}, caller)
        answer = await call_tool(service, "fetch", {"url": url}, run, caller)
        message = types.PromptMessage(role="user", content=types.TextContent(text=answer.text))
        return types.GetPromptResult(description=f"Contents of {url}", messages=[message])

    return Server(
        "fetchway",
        version=__version__,
        on_list_tools=list_tools,
        on_call_tool=use_tool,
        on_list_prompts=list_prompts,
        on_get_prompt=get_prompt,
    )


async def serve_stdio(service: Service) -> None:
    """One connection, which is one run."""
    run = f"mcp-{secrets.token_hex(6)}"
    server = build(service, lambda _context: (OPERATOR, run))
    async with stdio_server() as (incoming, outgoing):
        await server.run(incoming, outgoing, server.create_initialization_options())

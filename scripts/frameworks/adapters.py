"""A `fetch` through each framework's MCP adapter. Run as: adapters.py FRAMEWORK URL COMMAND..."""

import asyncio
import sys


def langchain(url: str, command: str, arguments: list[str]) -> object:
    from langchain_mcp_adapters.client import MultiServerMCPClient

    client = MultiServerMCPClient({"web": {"transport": "stdio", "command": command, "args": arguments}})
    tools = {tool.name: tool for tool in asyncio.run(client.get_tools())}
    return asyncio.run(tools["fetch"].ainvoke({"url": url}))


def crewai(url: str, command: str, arguments: list[str]) -> object:
    from crewai.mcp import MCPServerStdio, MCPToolResolver
    from crewai.utilities.logger import Logger

    # What Agent(mcps=[...]) uses. An Agent itself would need a model.
    resolver = MCPToolResolver(agent=None, logger=Logger())
    tools = resolver.resolve([MCPServerStdio(command=command, args=arguments)])
    [fetch] = [tool for tool in tools if tool.original_tool_name == "fetch"]
    return fetch.run(url=url)


def strands(url: str, command: str, arguments: list[str]) -> object:
    from mcp import StdioServerParameters, stdio_client
    from strands.tools.mcp import MCPClient

    with MCPClient(lambda: stdio_client(StdioServerParameters(command=command, args=arguments))) as client:
        tools = {tool.tool_name: tool for tool in client.list_tools_sync()}
        return client.call_tool_sync("call-1", tools["fetch"].tool_name, {"url": url})


def llama_index(url: str, command: str, arguments: list[str]) -> object:
    from llama_index.tools.mcp import BasicMCPClient, McpToolSpec

    specification = McpToolSpec(BasicMCPClient(command, args=arguments))
    tools = {tool.metadata.name: tool for tool in specification.to_tool_list()}
    return asyncio.run(tools["fetch"].acall(url=url))


ADAPTERS = {
    "langchain-mcp-adapters": langchain,
    "crewai": crewai,
    "strands-agents": strands,
    "llama-index-tools-mcp": llama_index,
}

if __name__ == "__main__":
    framework, url, command, *arguments = sys.argv[1:]
    print(ADAPTERS[framework](url, command, arguments))

"""The MCP server as the tools of an agent in the OpenAI Agents SDK (`openai-agents`).

OPENAI_API_KEY=... python examples/mcp_agent.py MODEL "Who designed the Eiffel Tower?"
"""

import asyncio
import os
import sys

from agents import Agent, Runner, set_tracing_disabled
from agents.mcp import MCPServerStdio

# Tracing would upload every page that the agent reads.
set_tracing_disabled(True)


async def answer(model: str, question: str) -> str:
    server = MCPServerStdio(
        {
            "command": sys.executable,
            "args": ["-m", "fetchway", "mcp", "--run-budget", "8"],
            # An MCP client passes on almost no variables by itself. Add your search provider's key here.
            "env": {name: value for name, value in os.environ.items() if name.startswith("FETCHWAY_")},
        },
        # Longer than fetchway's `timeout`, so that a slow page ends in a refusal that the model can read.
        client_session_timeout_seconds=30,
    )
    async with server:
        agent = Agent(
            name="Researcher",
            instructions="Answer from the web, and cite your sources.",
            model=model,
            mcp_servers=[server],
        )
        return str((await Runner.run(agent, question)).final_output)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    print(asyncio.run(answer(*sys.argv[1:])))

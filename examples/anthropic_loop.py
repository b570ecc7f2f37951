"""A tool loop with the `anthropic` client, which carries out each turn's tool calls at once.

ANTHROPIC_API_KEY=... python examples/anthropic_loop.py MODEL "Who designed the Eiffel Tower?"
"""

import asyncio
import sys
import uuid
from typing import Any

from anthropic import AsyncAnthropic

from fetchway import AsyncGateway

MAX_TURNS = 10


async def answer(model: str, question: str) -> str:
    run = uuid.uuid4().hex
    messages: list[Any] = [{"role": "user", "content": question}]
    async with AsyncAnthropic() as client, AsyncGateway(run_budget=8) as web:
        tools: list[Any] = web.tools("anthropic")
        for turn in range(1, MAX_TURNS + 1):
            reply = await client.messages.create(
                model=model,
                max_tokens=2000,
                messages=messages,
                tools=tools,
                tool_choice={"type": "auto"} if turn < MAX_TURNS else {"type": "none"},
            )
            calls = [block for block in reply.content if block.type == "tool_use"]
            if not calls:
                break
            texts = await asyncio.gather(*(web.call_tool(call.name, call.input, run=run) for call in calls))
            results = [
                {"type": "tool_result", "tool_use_id": call.id, "content": text}
                for call, text in zip(calls, texts, strict=True)
            ]
            messages.append({"role": "assistant", "content": reply.content})
            messages.append({"role": "user", "content": results})
    return "".join(block.text for block in reply.content if block.type == "text")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    print(asyncio.run(answer(*sys.argv[1:])))

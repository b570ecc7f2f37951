"""A tool loop with the `openai` client, for any Chat Completions API.

    OPENAI_API_KEY=... python examples/openai_loop.py MODEL "Who designed the Eiffel Tower?"

For DeepSeek, also set OPENAI_BASE_URL=https://api.deepseek.com.
"""

import sys
import uuid
from typing import Any

from openai import OpenAI

from fetchway import Gateway

MAX_TURNS = 10


def answer(web: Gateway, model: str, question: str) -> str:
    client = OpenAI()
    run = uuid.uuid4().hex
    tools: list[Any] = web.tools("openai")
    messages: list[Any] = [{"role": "user", "content": question}]
    for turn in range(1, MAX_TURNS + 1):
        reply = client.chat.completions.create(
            model=model, messages=messages, tools=tools, tool_choice="auto" if turn < MAX_TURNS else "none"
        )
        message = reply.choices[0].message
        if not message.tool_calls:
            break
        messages.append(message)
        for call in message.tool_calls:
            if call.type == "function":
                # A refusal comes back as text too, so a run that is out of budget goes on to its answer.
                text = web.call_tool(call.function.name, call.function.arguments, run=run)
                messages.append({"role": "tool", "tool_call_id": call.id, "content": text})
    return message.content or ""


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    with Gateway(run_budget=8) as web:
        print(answer(web, *sys.argv[1:]))

"""A scripted model behind three APIs. It makes the planned tool calls, and then answers."""

import json

from tests.site import Site

ANSWER = "The tide tables come out on Mondays."


class ScriptedModel(Site):
    """`plan` holds a (tool, arguments) for each turn. `results` is what the model was last shown."""

    def __init__(self):
        super().__init__()
        self.plan, self.results, self.tools = [], [], []
        self["/v1/chat/completions"] = self._chat
        self["/v1/messages"] = self._messages
        self["/v1/responses"] = self._responses

    def _next_call(self, sent, results):
        """`results` maps the id of each call to its text."""
        assert list(results) == [f"call_{turn}" for turn in range(len(results))]
        self.results = list(results.values())
        self.tools = [tool.get("function", tool)["name"] for tool in sent["tools"]]
        if len(results) >= len(self.plan) or sent.get("tool_choice") in ("none", {"type": "none"}):
            return None
        return f"call_{len(results)}", *self.plan[len(results)]

    def _chat(self, request):
        sent = request.json
        results = {
            each["tool_call_id"]: each["content"] for each in sent["messages"] if each["role"] == "tool"
        }
        message, reason = {"role": "assistant", "content": ANSWER}, "stop"
        if call := self._next_call(sent, results):
            function = {"name": call[1], "arguments": json.dumps(call[2])}
            calls = [{"id": call[0], "type": "function", "function": function}]
            message, reason = {"role": "assistant", "content": None, "tool_calls": calls}, "tool_calls"
        choice = {"index": 0, "message": message, "finish_reason": reason}
        return {
            "id": "r",
            "object": "chat.completion",
            "created": 0,
            "model": "scripted",
            "choices": [choice],
        }

    def _messages(self, request):
        sent = request.json
        blocks = [
            block for each in sent["messages"][1:] if each["role"] == "user" for block in each["content"]
        ]
        block, reason = {"type": "text", "text": ANSWER}, "end_turn"
        if call := self._next_call(sent, {each["tool_use_id"]: each["content"] for each in blocks}):
            block, reason = {"type": "tool_use", "id": call[0], "name": call[1], "input": call[2]}, "tool_use"
        message = {"id": "r", "type": "message", "role": "assistant", "model": "scripted", "content": [block]}
        return message | {"stop_reason": reason, "usage": {"input_tokens": 1, "output_tokens": 1}}

    def _responses(self, request):
        sent = request.json
        outputs = [each for each in sent["input"] if each.get("type") == "function_call_output"]
        content = [{"type": "output_text", "text": ANSWER, "annotations": []}]
        item = {"type": "message", "id": "m", "role": "assistant", "status": "completed", "content": content}
        if call := self._next_call(sent, {each["call_id"]: each["output"][0]["text"] for each in outputs}):
            item = {
                "type": "function_call",
                "call_id": call[0],
                "name": call[1],
                "arguments": json.dumps(call[2]),
            }
        response = {"id": "r", "object": "response", "created_at": 0, "model": "scripted", "output": [item]}
        return response | {"status": "completed"}

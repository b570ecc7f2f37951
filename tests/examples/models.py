"""A scripted model behind three APIs. It makes the planned tool calls, and then answers."""

import json

from tests.site import Reply, Site

ANSWER = "The tide tables come out on Mondays."
# smolagents shows a tool's result as a user's message, and takes the answer as one more call.
_OBSERVATION, _FINAL = "Observation:", "final_answer"


def _text(content):
    return "".join(part["text"] for part in content) if isinstance(content, list) else content or ""


class ScriptedModel(Site):
    """`plan` holds a (tool, arguments) for each turn. `results` is what the model was last shown."""

    def __init__(self):
        super().__init__()
        self.plan, self.results, self.tools, self.definitions = [], [], [], {}
        self["/v1/chat/completions"] = self._chat
        self["/v1/messages"] = self._messages
        self["/v1/responses"] = self._responses

    def _next_call(self, sent, results):
        """`results` maps the id of each call to its text."""
        assert list(results) == [f"call_{turn}" for turn in range(len(results))]
        self.results = list(results.values())
        offered = [tool.get("function", tool) for tool in sent["tools"]]
        self.definitions = {tool["name"]: tool for tool in offered}
        self.tools = list(self.definitions)
        if len(results) >= len(self.plan) or sent.get("tool_choice") in ("none", {"type": "none"}):
            return ("call_last", _FINAL, {"answer": ANSWER}) if _FINAL in self.tools else None
        name, arguments = self.plan[len(results)]
        if self.definitions[name].get("strict"):
            arguments = dict.fromkeys(self.definitions[name]["parameters"]["required"]) | arguments
        return f"call_{len(results)}", name, arguments

    def _chat(self, request):
        sent = request.json
        texts = [(each, _text(each.get("content"))) for each in sent["messages"]]
        results = {each["tool_call_id"]: text for each, text in texts if each["role"] == "tool"}
        observed = [text for each, text in texts if each["role"] == "user" and text.startswith(_OBSERVATION)]
        results |= {f"call_{turn}": text for turn, text in enumerate(observed)}
        message, reason = {"role": "assistant", "content": ANSWER}, "stop"
        if call := self._next_call(sent, results):
            function = {"name": call[1], "arguments": json.dumps(call[2])}
            calls = [{"index": 0, "id": call[0], "type": "function", "function": function}]
            message, reason = {"role": "assistant", "content": None, "tool_calls": calls}, "tool_calls"
        choice = {"index": 0, "finish_reason": reason}
        usage = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}
        reply = {"id": "r", "created": 0, "model": "scripted", "usage": usage}
        if not sent.get("stream"):
            return reply | {"object": "chat.completion", "choices": [choice | {"message": message}]}
        chunk = reply | {"object": "chat.completion.chunk", "choices": [choice | {"delta": message}]}
        return Reply(f"data: {json.dumps(chunk)}\n\ndata: [DONE]\n\n", content_type="text/event-stream")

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
        if call := self._next_call(sent, {each["call_id"]: _text(each["output"]) for each in outputs}):
            item = {
                "type": "function_call",
                "call_id": call[0],
                "name": call[1],
                "arguments": json.dumps(call[2]),
            }
        response = {"id": "r", "object": "response", "created_at": 0, "model": "scripted", "output": [item]}
        return response | {"status": "completed"}

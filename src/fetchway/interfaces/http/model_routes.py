"""`/v1/tools` and `/v1/call_tool`: the tools as a model meets them."""

from dataclasses import dataclass, field
from typing import Any, Literal

from fastapi import Request, Response
from pydantic import Field

from fetchway.backends.base import Backend, CallRequest
from fetchway.calls.arguments import Arguments, Length
from fetchway.interfaces.http.framework import App
from fetchway.interfaces.http.guard import visit_of
from fetchway.interfaces.http.replies import invalid, json_object, json_response
from fetchway.interfaces.http.shapes import GUARD_RESPONSES, request_body, schema_of
from fetchway.results import Page, Refusal, Refused, Results
from fetchway.tools.definitions import definitions, with_image


class ToolOptions(Arguments):
    max_length: Length | None = Field(default=None, description="In place of the server's own setting.")
    images: bool = Field(default=False, description="The model can be handed `result.image`.")


class ToolCall(ToolOptions):
    name: str = Field(default="", description="The tool that the model named.")
    arguments: Any = Field(default=None, description="The model's arguments: an object, or its JSON text.")
    run: Any = Field(default=None, description="A label for one agent run or conversation.")


@dataclass(frozen=True)
class ToolDefinition:
    name: str
    description: str
    schema: dict[str, Any]


@dataclass(frozen=True)
class ToolList:
    ok: Literal[True] = field(default=True, init=False)
    tools: list[ToolDefinition]


@dataclass(frozen=True)
class ToolAnswer:
    """`text` is for the model, and words the `result`."""

    ok: bool
    text: str
    result: Page | Results | Refusal


def add_routes(app: App, backend: Backend) -> None:
    described: dict[str, Any] = {
        "tags": ["API"],
        "response_description": "The result.",
        "responses": GUARD_RESPONSES
        | {422: {"model": Refusal, "description": "A name or type that the route does not take."}},
    }
    length = {
        "name": "max_length",
        "in": "query",
        "schema": schema_of(ToolOptions)["properties"]["max_length"],
    }
    images = {"name": "images", "in": "query", "schema": schema_of(ToolOptions)["properties"]["images"]}
    example = {"name": "fetch", "arguments": {"url": "https://example.com/guide"}, "run": "chat-7"}

    @app.get(
        "/v1/tools", response_model=ToolList, openapi_extra={"parameters": [length, images]}, **described
    )
    async def tools(request: Request) -> Response:
        """Defines the tools for a model, as this server's settings describe them."""
        try:
            options = ToolOptions.checked(dict(request.query_params))
        except Refused as refused:
            raise invalid(422, refused.refusal.reason) from None
        settings = backend.settings.model_copy(
            update=options.model_dump(exclude_none=True, exclude={"images"})
        )
        tools = with_image(definitions(settings)) if options.images else definitions(settings)
        return json_response(ToolList([ToolDefinition(*tool) for tool in tools]))

    @app.post(
        "/v1/call_tool", response_model=ToolAnswer, openapi_extra=request_body(ToolCall, example), **described
    )
    async def call_tool(request: Request) -> Response:
        """Carries out a model's tool call, and gives the text to hand back to it."""
        given, (caller, run) = await json_object(request, 422), visit_of(request)
        try:
            call = ToolCall.checked(given)
        except Refused as refused:
            raise invalid(422, refused.refusal.reason) from None
        # As they were sent: `checked` takes blank text for none.
        arguments, run = given.get("arguments"), call.run or run
        outcome = await backend.serve(
            CallRequest(
                call.name,
                arguments,
                caller,
                from_model=True,
                run=run,
                max_length=call.max_length,
                images=call.images,
            )
        )
        result: Any = outcome.result.to_dict() if outcome.image else outcome.result
        return json_response(ToolAnswer(not outcome.is_error, outcome.text, result))

"""The `/v1` routes: one for each tool in the table."""

from types import NoneType
from typing import Any

from fastapi import Request, Response

from fetchway.backends.base import Backend, CallRequest
from fetchway.calls.arguments import UsageArguments
from fetchway.interfaces.http.framework import App
from fetchway.interfaces.http.guard import visit_of
from fetchway.interfaces.http.replies import FIRECRAWL_V1, Rejected, invalid, json_object, json_response
from fetchway.interfaces.http.shapes import (
    GUARD_RESPONSES,
    Done,
    Usage,
    UsageTable,
    malformation,
    request_body,
    schema_of,
)
from fetchway.results import Code, Refusal
from fetchway.tools.table import TOOLS, USAGE, Tool

_DESCRIBED: dict[str, Any] = {
    "tags": ["API"],
    "response_description": "The result. A refusal is data too, with `ok` false.",
    "responses": GUARD_RESPONSES
    | {422: {"model": Refusal, "description": "Not JSON, or a name or type that the route does not take."}},
}
_CSV_STATUSES = {Code.INVALID_REQUEST: 422, Code.UNAUTHORIZED: 403}


def add_routes(app: App, backend: Backend) -> None:
    for tool in TOOLS.values():
        if tool is USAGE:
            _add_usage(app, backend)
        else:
            _add_post(app, backend, tool)


def _add_post(app: App, backend: Backend, tool: Tool[Any, Any]) -> None:
    path = f"/v1/{tool.name}"

    @app.post(
        path,
        name=tool.name,
        description=f"{tool.summary}.",
        response_model=(Done if tool.result is NoneType else tool.result) | Refusal,
        openapi_extra=request_body(tool.arguments, tool.example),
        **_DESCRIBED,
    )
    async def answer(request: Request) -> Response:
        given, (caller, run) = await json_object(request, 422), visit_of(request)
        # Firecrawl's v1 has some of the same paths, and its clients put their name in `origin`.
        if "origin" in given and FIRECRAWL_V1.match(path):
            raise invalid(404, f"This is fetchway's own {path}, which takes no `origin`.")
        if run and not given.get("run"):
            given["run"] = run
        is_queued = "x-fetchway-queued" in request.headers
        # A client's setting is no argument of the call, which a replay would have to match.
        length = given.pop("max_length", None) if "x-fetchway-default-length" in request.headers else None
        call = CallRequest(tool.name, given, caller, queued=is_queued, max_length=length)
        result = (await backend.serve(call)).result
        is_invalid = isinstance(result, Refusal) and result.code == Code.INVALID_REQUEST
        if is_invalid and (fault := malformation(tool.arguments, given)):
            raise invalid(422, fault)
        return json_response(result or {"ok": True})


def _add_usage(app: App, backend: Backend) -> None:
    described = schema_of(UsageArguments)["properties"]
    parameters = [{"name": name, "in": "query", "schema": schema} for name, schema in described.items()]
    as_csv: dict[int, Any] = {200: {"content": {"text/csv": {}}}}

    @app.get(
        "/v1/usage",
        description=f"{USAGE.summary}.",
        response_model=Usage | UsageTable | Refusal,
        openapi_extra={"parameters": parameters},
        **_DESCRIBED | {"responses": _DESCRIBED["responses"] | as_csv},
    )
    async def usage(request: Request) -> Response:
        given: dict[str, Any] = dict(request.query_params)
        if fault := malformation(UsageArguments, dict.fromkeys(given)):
            raise invalid(422, fault)
        try:
            given["days"] = int(given.get("days") or described["days"]["default"])
        except ValueError:
            raise invalid(422, "`days` must be of the type integer.") from None
        report = await backend.call(USAGE, given, visit_of(request).caller)
        if isinstance(report, Refusal):
            # A script that saves the file must not take a refusal for it.
            if "csv" in given:
                raise Rejected(_CSV_STATUSES.get(report.code, 503), report)
        elif "csv" in report:
            name = "fetchway-usage_by-{by}_{period[first_day]}_{period[last_day]}.csv".format_map(report)
            saved_as = {"Content-Disposition": f'attachment; filename="{name}"'}
            return Response(report["csv"], media_type="text/csv", headers=saved_as)
        return json_response(report)

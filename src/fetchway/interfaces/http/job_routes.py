"""`/v1/crawl`: a crawl as a job."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, Literal

from fastapi import FastAPI, Request, Response
from pydantic import BaseModel, Field, ValidationError

from fetchway.calls.arguments import CrawlArguments
from fetchway.interfaces.http.guard import visit_of
from fetchway.interfaces.http.replies import Rejected, invalid, json_object, json_response, store_is_down
from fetchway.interfaces.http.shapes import GUARD_RESPONSES, malformation, request_body, schema_of
from fetchway.jobs.plans import Plan
from fetchway.jobs.records import Job
from fetchway.jobs.service import Jobs, NoSuchJob
from fetchway.results import Page, Refusal, Refused
from fetchway.settings.sources import explain
from fetchway.store.engine import StoreFailed

JOB_ID = {"name": "id", "in": "path", "required": True, "schema": {"type": "string"}}

_MALFORMED = {422: {"model": Refusal, "description": "A name or type that the route does not take."}}
_MISSING = {404: {"model": Refusal, "description": "This key has no such job."}}


@dataclass(frozen=True, kw_only=True)
class JobState(Job):
    """A job. `refusal` says why it failed. Of its `total` results so far, `succeeded` are pages."""

    ok: Literal[True] = field(default=True, init=False)


@dataclass(frozen=True, kw_only=True)
class JobSlice(JobState):
    """A job and some of its results. `next` is the following slice's `start`, and null after the last."""

    pages: list[Page | Refusal]
    next: int | None


@dataclass(frozen=True)
class JobList:
    ok: Literal[True] = field(default=True, init=False)
    jobs: list[Job]


class _Paging(BaseModel):
    start: int = Field(default=0, ge=0, le=10**9, description="The number of the first result to give.")
    limit: int = Field(default=100, ge=1, le=100, description="The most results to give.")
    wait: float = Field(default=0, ge=0, le=30, description="Seconds to wait for a result, or for the end.")


@contextmanager
def job_statuses() -> Iterator[None]:
    try:
        yield
    except NoSuchJob as missing:
        raise Rejected(404, missing.refusal) from None
    except StoreFailed:
        raise store_is_down() from None


def idempotency_key(request: Request) -> str | None:
    return request.headers.get("idempotency-key") or request.headers.get("x-idempotency-key")


def add_routes(app: FastAPI, jobs: Jobs) -> None:
    def described(model: Any, responses: dict[int, Any], **extra: Any) -> dict[str, Any]:
        return {
            "tags": ["API"],
            "response_model": model,
            "response_description": "The result.",
            "responses": {**GUARD_RESPONSES, **responses},
            "openapi_extra": extra,
        }

    body = request_body(CrawlArguments, {"url": "https://example.com/docs/", "limit": 20})
    once = {"name": "Idempotency-Key", "in": "header", "schema": {"type": "string"}}

    @app.post("/v1/crawl", **described(JobState | Refusal, _MALFORMED, parameters=[once], **body))
    async def start_crawl(request: Request) -> Response:
        """Starts a crawl as a job. Repeated with its `Idempotency-Key` header, it gives the same job."""
        given, (caller, run) = await json_object(request, 422), visit_of(request)
        if "origin" in given:  # Firecrawl's v1 has this path too.
            raise invalid(404, "This is fetchway's own /v1/crawl, which takes no `origin`.")
        try:
            arguments = CrawlArguments.checked(given | {"run": given.get("run") or run})
        except Refused as refused:
            if fault := malformation(CrawlArguments, given):
                raise invalid(422, fault) from None
            return json_response(refused.refusal)
        try:
            with job_statuses():
                job = await jobs.start(caller, Plan(arguments=arguments), idempotency_key(request))
        except Refused as refused:
            return json_response(refused.refusal)
        return json_response(JobState(**vars(job)))

    @app.get("/v1/crawl", **described(JobList, {}))
    async def list_crawls(request: Request) -> Response:
        """Lists up to 100 of the caller's jobs: the unfinished ones, and then the newest."""
        with job_statuses():
            return json_response(JobList(await jobs.listing(visit_of(request).caller)))

    paging = [
        {"name": name, "in": "query", "schema": schema}
        for name, schema in schema_of(_Paging)["properties"].items()
    ]

    @app.get("/v1/crawl/{id}", **described(JobSlice, _MALFORMED | _MISSING, parameters=[JOB_ID, *paging]))
    async def read_crawl(request: Request) -> Response:
        """Gives a job's state and a slice of its results, which keep their order and only grow."""
        try:
            wanted = _Paging.model_validate(dict(request.query_params))
        except ValidationError as error:
            raise invalid(422, f"Bad parameter {explain(error)}.") from None
        caller, job_id = visit_of(request).caller, request.path_params["id"]
        with job_statuses():
            part = await jobs.read(caller, job_id, wanted.start, count=wanted.limit, wait=wanted.wait)
        pages = [listed.result for listed in part.listed]
        return json_response(JobSlice(**vars(part.job), pages=pages, next=part.next))

    @app.delete("/v1/crawl/{id}", **described(JobState, _MISSING, parameters=[JOB_ID]))
    async def cancel_crawl(request: Request) -> Response:
        """Cancels a job, unless it has finished. Its results so far stay."""
        with job_statuses():
            job = await jobs.cancel(visit_of(request).caller, request.path_params["id"])
        return json_response(JobState(**vars(job)))

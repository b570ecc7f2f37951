"""Sites: trying a site search, and starting, following and cancelling crawl jobs."""

from fastapi import FastAPI, Request, Response

from fetchway.admin.actions import Admin, in_brief
from fetchway.calls.arguments import CrawlArguments
from fetchway.interfaces.http.dashboard.pages import Pages, form_of, number_in
from fetchway.interfaces.http.dashboard.trying import Trials
from fetchway.interfaces.http.guard import visit_of
from fetchway.interfaces.http.job_routes import job_statuses
from fetchway.jobs.plans import Plan
from fetchway.jobs.service import Jobs
from fetchway.results import Code, Refused
from fetchway.store.engine import Engine, StoreFailed
from fetchway.tools.table import SEARCH

_SITES = "/dashboard/sites"
_CRAWL = f"{_SITES}/crawl"
_SEARCH_FIELDS = ("site", "query", "terms", "count", "read")
_CRAWL_FIELDS = ("url", "limit", "depth", "include", "exclude", "run")
_ROWS = 50
_RELOAD_SECONDS = 3


def add_routes(app: FastAPI, store: Engine, jobs: Jobs, trials: Trials, pages: Pages) -> None:
    async def sites_page(request: Request, crawl: dict[str, str], failure: str = "") -> Response:
        return pages.render(
            request,
            "sites",
            400 if failure else 200,
            crawl=crawl,
            failure=failure,
            jobs=await jobs.listing(visit_of(request).caller, everyones=True),
            **trials.shown(request, request.query_params.get("result", ""), _SEARCH_FIELDS),
        )

    @app.get(_SITES, include_in_schema=False)
    async def sites(request: Request) -> Response:
        return await sites_page(request, {name: request.query_params.get(name, "") for name in _CRAWL_FIELDS})

    @app.post(_SITES, include_in_schema=False)
    async def search(request: Request) -> Response:
        form = await form_of(request)
        given = {name: form.get(name, "").strip() for name in _SEARCH_FIELDS}
        if not given["site"]:  # The search would go to a paid provider.
            raise Refused(Code.INVALID_REQUEST, "Give a site to search: a URL or a domain.")
        token = await trials.run(SEARCH.name, given, given["site"], visit_of(request).caller)
        return pages.redirect(request, _SITES, result=token)

    @app.post(_CRAWL, include_in_schema=False)
    async def start(request: Request) -> Response:
        admin, form = Admin(store, visit_of(request).caller), await form_of(request)
        given = {name: form.get(name, "").strip() for name in _CRAWL_FIELDS}
        try:
            run = await trials.run_that_knows(given["url"], admin.caller, given["run"])
            arguments = CrawlArguments.checked(given | {"run": run})
            job = await jobs.start(admin.caller, Plan(arguments=arguments))
        except StoreFailed:
            raise
        except Refused as refused:
            return await sites_page(request, given, refused.refusal.reason)
        await admin.record(
            "start crawl", job.url, in_brief({"job": job.id} | arguments.model_dump(exclude={"url"}))
        )
        return pages.redirect(request, _CRAWL, id=job.id)

    @app.get(_CRAWL, include_in_schema=False)
    async def follow(request: Request) -> Response:
        if not (job_id := request.query_params.get("id")):
            return pages.redirect(request, _SITES)
        start, is_paused = number_in(request, "start"), "paused" in request.query_params
        with job_statuses():
            part = await jobs.read(visit_of(request).caller, job_id, start, count=_ROWS, everyones=True)
        is_live = not (part.job.is_finished or is_paused)
        response = pages.render(request, "crawl", part=part, start=start, rows=_ROWS, is_live=is_live)
        if is_live:
            response.headers["Refresh"] = str(_RELOAD_SECONDS)
        return response

    @app.get(f"{_SITES}/cancel", include_in_schema=False)
    async def ask_before_cancelling(request: Request) -> Response:
        admin = Admin(store, visit_of(request).caller)
        with job_statuses():
            job = await jobs.status(admin.caller, request.query_params.get("id", ""), everyones=True)
        if job.is_finished:
            return pages.redirect(request, _CRAWL, id=job.id)
        return pages.render(request, "crawl-cancel", job=job)

    @app.post(f"{_SITES}/cancel", include_in_schema=False)
    async def cancel(request: Request) -> Response:
        admin = Admin(store, visit_of(request).caller)
        with job_statuses():
            before = await jobs.status(admin.caller, request.query_params.get("id", ""), everyones=True)
            job = await jobs.cancel(admin.caller, before.id, everyones=True)
        if job.state == "cancelled" and not before.is_finished:
            detail = in_brief({"job": job.id, "started by": job.key or None, "results": job.total})
            await admin.record("cancel crawl", job.url, detail)
        return pages.redirect(request, _CRAWL, id=job.id)

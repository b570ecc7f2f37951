"""A provider standing in for the direct fetch, under the same rules."""

from fetchway.fetch.job import Download, Job, opener
from fetchway.gates.robots import Permission
from fetchway.resources import Resources
from fetchway.rules import urls
from fetchway.rules.text import one_line
from fetchway.rules.urls import Target
from fetchway.store.cache import Entry


async def download(
    resources: Resources, job: Job, target: Target, permission: Permission, name: str, *, is_last: bool
) -> Download:
    call, fetcher = job.call, resources.providers.fetchers[name]
    await _check_address(resources, job, target)
    # The provider calls on the site for us, so the site's pace holds.
    async with resources.pacing.turn(call, target, permission.crawl_delay):
        reply = await resources.provider_calls.attempt(
            call,
            "fetch",
            name,
            fetcher.quote(),
            lambda: fetcher.fetch(target.url, fresh=job.arguments.max_age is not None),
            is_last=is_last,
        )
    at_final = permission
    final = urls.follow(target, reply.final_url) if reply.final_url else target
    if final.url != target.url:
        # Too late to stop the request, but not to keep the page from the agent.
        resources.check_host(call, final.host)
        await _check_address(resources, job, final)
        at_final = await resources.robots.check(call, final)
    entry = Entry(
        *(target.key, "page", final.url, target.host, 0),
        source=name,
        opened_by=opener(target, final),
        micro_usd=reply.cost,
        content_type="text/markdown; charset=utf-8",
        title=reply.title and one_line(reply.title, 500),
        private_addresses=" ".join(resources.network.guard.private_addresses(final.host)),
    )
    return Download(
        entry,
        reply.markdown.encode(errors="replace"),
        may_store=fetcher.cache and not at_final.forbids_storing,
        shares_clearance=at_final.clearance == permission.clearance,
    )


async def _check_address(resources: Resources, job: Job, target: Target) -> None:
    async with job.call.until_deadline(f"looking up {target.host}"):
        await resources.network.guard.check_for_other_dialler(target.host)

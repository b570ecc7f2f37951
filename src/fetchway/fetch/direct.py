"""The direct fetcher: one request to the site itself."""

from fetchway.calls import Call
from fetchway.fetch.job import Download, Job
from fetchway.fetch.stored import forbidden_by_signal
from fetchway.gates.robots import Permission
from fetchway.resources import Resources
from fetchway.results import Code, Refused
from fetchway.rules import freshness, urls
from fetchway.rules.robots import read_signals
from fetchway.rules.text import one_line
from fetchway.rules.urls import Target
from fetchway.store.cache import Entry
from fetchway.web.replies import Reply, status_in_words

_CHALLENGE_STATUSES = (401, 403, 429, 503)
_ADVICE = {
    401: "It needs a login, so use another source.",
    403: "The site does not let this client in, so use another source.",
    404: "Check the URL, or search for the page.",
    410: "The page was removed, so search for another.",
}


class Direct:
    def __init__(self, resources: Resources) -> None:
        self._resources = resources
        self._network = resources.network

    async def download(self, job: Job, target: Target, permission: Permission, old: Entry | None) -> Download:
        """With `old`, the request is conditional on its validators."""
        call = job.call
        async with call.until_deadline(f"looking up {target.host}"):
            await self._network.check_address(target.host)
        headers = self._network.sites.headers(target.host) | _conditions(old)
        if job.cookies is None:
            job.cookies = self._network.new_cookie_jar()
        async with self._resources.pacing.turn(call, target, permission.crawl_delay):
            if not job.has_paid_for_direct:
                await self._resources.budgets.charge(call)
                job.has_paid_for_direct = True
            async with call.until_deadline(f"waiting for {target.authority}"):
                reply = await self._network.client.get(target, headers, job.cookies)

        entry = Entry(target.key, "page", target.url, target.host, fetched_at=0, status=reply.status)
        if reply.location:
            kind = "moved" if reply.status in (301, 308) else "detour"
            entry = entry._replace(kind=kind, url=urls.follow(target, reply.location).written)
            return Download(entry, may_store="set-cookie" not in reply.headers)
        if old and reply.status == 304:
            return self.page(target, reply, old)._replace(not_modified=True)
        await self.raise_for_status(call, target, reply)
        content_type = reply.headers.get("content-type")
        return self.page(
            target, reply, entry._replace(content_type=content_type and one_line(content_type, 200))
        )

    def page(self, target: Target, reply: Reply, entry: Entry) -> Download:
        signals = read_signals(reply.headers.get("content-signal", ""))
        if signals.forbids_ai_input and self._resources.settings.robots == "obey":
            raise forbidden_by_signal(target)
        entry = entry._replace(
            etag=_validator(reply, "etag") or entry.etag,
            last_modified=_validator(reply, "last-modified") or entry.last_modified,
            forbids_ai_input=int(signals.forbids_ai_input or entry.forbids_ai_input),
        )
        return Download(entry, reply.body, may_store=not signals.forbids_storing)

    async def raise_for_status(self, call: Call, target: Target, reply: Reply) -> None:
        if 200 <= reply.status < 300:
            return
        wait = freshness.retry_after(reply.headers.get("retry-after"), self._resources.store.now())
        if wait and reply.status in (429, 503):
            await self._resources.pacing.hold(target, wait)
        code = Code.RATE_LIMITED if reply.status == 429 else Code.HTTP_ERROR
        is_passing = reply.status >= 500 or reply.status in (408, 429)
        advice = "Try again later, or use another source." if is_passing else "Use another source."
        advice = _ADVICE.get(reply.status, advice)
        if price := reply.headers.get("crawler-price"):
            advice = f"It asks {one_line(price, 20)} for the page, which is never paid; use another source."
        if await self._is_challenge(call, reply):
            code, advice = Code.BOT_CHALLENGE, "It is a human-verification page, so use another source."
        raise Refused(
            code,
            f"{target.authority} answered {status_in_words(reply.status)}. {advice}",
            status=reply.status,
            retry_after=wait and round(wait, 1),
        )

    async def _is_challenge(self, call: Call, reply: Reply) -> bool:
        if reply.headers.get("cf-mitigated") == "challenge":
            return True
        if reply.status not in _CHALLENGE_STATUSES or b"<" not in reply.body:
            return False
        content_type = reply.headers.get("content-type")
        found, _ = await self._resources.workers.run(
            call, "is_challenge", reply.body, content_type=content_type
        )
        return bool(found)


def _conditions(old: Entry | None) -> dict[str, str]:
    validators = {"If-None-Match": old.etag, "If-Modified-Since": old.last_modified} if old else {}
    return {name: value for name, value in validators.items() if value}


def _validator(reply: Reply, header: str) -> str | None:
    value = reply.headers.get(header, "")
    return value if len(value) < 500 and value.isascii() and value.isprintable() else None

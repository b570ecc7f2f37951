"""The direct fetcher: one request to the site itself."""

import re
from contextlib import suppress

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

_CHALLENGE_STATUSES = (202, 401, 403, 405, 429, 503)
_LONGEST_DETAIL = 500
_ADVICE = {
    202: "The page is not ready yet, so try again later.",
    206: "That is only a part of the page, so use another source.",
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

        entry = Entry(target.key, "page", target.url, target.host, fetched_at=0, opened_by=target.opened_by)
        if reply.location:
            kind = "moved" if reply.status in (301, 308) else "detour"
            entry = entry._replace(
                kind=kind, url=urls.follow(target, reply.location).written, status=reply.status
            )
            return Download(_with_cache_control(entry, reply), may_store="set-cookie" not in reply.headers)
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
        if reply.status != 304 or "cache-control" in reply.headers:
            entry = _with_cache_control(entry, reply)
        return Download(entry, reply.body, may_store=not signals.forbids_storing)

    async def raise_for_status(self, call: Call, target: Target, reply: Reply) -> None:
        if reply.is_whole_page and not _is_marked_as_challenge(reply):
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
        is_challenge, text = await self._read_error(call, reply)
        if is_challenge:
            code, advice = Code.BOT_CHALLENGE, "It is a human-verification page, so use another source."
        raise Refused(
            code,
            f"{target.authority} answered {status_in_words(reply.status)}. {advice}",
            status=reply.status,
            retry_after=wait and round(wait, 1),
            detail=one_line(self._without_secrets(text, target), _LONGEST_DETAIL) or None,
        )

    async def _read_error(self, call: Call, reply: Reply) -> tuple[bool, str]:
        """Whether the reply is a check for humans, and its text."""
        if _is_marked_as_challenge(reply):
            return True, ""
        is_challenge, text = False, ""
        if reply.body.strip() and reply.status != 206:
            with suppress(Refused):  # The status is the news, even if the body cannot be read in time.
                (is_challenge, text), _ = await self._resources.workers.run(
                    call,
                    "read_error",
                    reply.body,
                    content_type=reply.headers.get("content-type"),
                    may_be_challenge=reply.status in _CHALLENGE_STATUSES,
                )
        signals = read_signals(reply.headers.get("content-signal", ""))
        return (
            is_challenge,
            "" if signals.forbids_ai_input and self._resources.settings.robots == "obey" else text,
        )

    def _without_secrets(self, text: str, target: Target) -> str:
        """An API may quote the key that it turned down."""
        for value in self._network.sites.headers(target.host).values():
            for secret in re.findall(r"[^\s;=]{8,}", value):
                text = text.replace(secret, "***")
        return text


def _is_marked_as_challenge(reply: Reply) -> bool:
    """By Cloudflare or by AWS WAF."""
    waf_action = reply.headers.get("x-amzn-waf-action", "").lower()
    return reply.headers.get("cf-mitigated") == "challenge" or waf_action in ("challenge", "captcha")


def _with_cache_control(entry: Entry, reply: Reply) -> Entry:
    allowed = freshness.cache_control(reply.headers)
    return entry._replace(max_age=allowed.max_age, no_store=int(allowed.no_store))


def _conditions(old: Entry | None) -> dict[str, str]:
    validators = {"If-None-Match": old.etag, "If-Modified-Since": old.last_modified} if old else {}
    return {name: value for name, value in validators.items() if value}


def _validator(reply: Reply, header: str) -> str | None:
    value = reply.headers.get(header, "")
    return value if len(value) < 500 and value.isascii() and value.isprintable() else None

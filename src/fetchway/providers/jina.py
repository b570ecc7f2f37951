"""Jina Reader: free without a key, and billed by the token with one."""

import math
import re
from dataclasses import replace

from fetchway.providers import failures
from fetchway.providers.payload import at, markdown_at, number_at, text_at
from fetchway.providers.service import Answer, Body, Call, FetchService
from fetchway.results import Code

# Jina refuses a longer page without charge, which is what bounds the price.
_TOKEN_BUDGET = 200_000
_TOKENS_PER_MICRO_DOLLAR = 20
_SITE_STATUS = re.compile(r"Target URL returned error ([45][0-9][0-9])")


class Fetch(FetchService):
    name = "jina"
    default_url = "https://r.jina.ai"
    key_variable = "JINA_API_KEY"
    needs_key = False
    error_path = ("message",)

    def quote(self) -> int:
        return self._price_of(_TOKEN_BUDGET)

    def build(self, url: str, max_age: int) -> Call:
        freshness = {"X-Cache-Tolerance": str(max_age)} if max_age else {"X-No-Cache": "true"}
        return Call("/", json={"url": url}, headers={"X-Token-Budget": str(_TOKEN_BUDGET), **freshness})

    def check(self, answer: Answer) -> None:
        if answer.status == 200:
            answer = replace(answer, status=int(number_at(answer.body, "code") or 200))
        if answer.status == 409:
            raise failures.site_failure(self.name, Code.TOO_LARGE, f"it is over {_TOKEN_BUDGET:,} tokens")
        if answer.status == 422:
            raise failures.site_failure(self.name, Code.NO_CONTENT, self.detail(answer))
        super().check(answer)

    def read(self, body: Body) -> tuple[str, object, object]:
        page = at(body, "data")
        warning = text_at(page, "warning")
        status = int(found[1]) if (found := _SITE_STATUS.search(warning)) else None
        if "captcha" in warning.lower():
            raise failures.site_challenge(self.name, status)
        if status:
            raise failures.site_status(self.name, status)
        if at(page, "content") is None and text_at(page, "url"):
            return "", None, None
        return markdown_at(page, "content"), at(page, "title"), at(page, "url")

    def cost(self, body: Body) -> int:
        if not isinstance(page := at(body, "data"), dict):
            return 0
        tokens = number_at(page, "usage", "tokens")
        # Where Jina gives no count, a token a character errs on the side of the budget.
        return self._price_of(len(text_at(page, "content")) if tokens is None else tokens)

    def _price_of(self, tokens: float) -> int:
        if self._key and self.options.price is None:
            return math.ceil(tokens / _TOKENS_PER_MICRO_DOLLAR)
        return self.price

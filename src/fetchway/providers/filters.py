"""A request's filters, in the forms that several providers share."""

import re
from typing import NamedTuple

from fetchway.providers.base import SearchRequest

_LANGUAGE_TAG = re.compile(r"([a-z]{2,3})(?:-([a-z]{4}))?(?:-([a-z]{2})|-[0-9]{3})?")
_COMMAND = re.compile(r"(?<!\S)[!:<]\S*")


class Language(NamedTuple):
    """The parts of a tag such as "zh-Hant-TW", in lower case. A part that is absent is empty."""

    code: str = ""
    script: str = ""
    region: str = ""

    @property
    def is_traditional_chinese(self) -> bool:
        by_region = not self.script and self.region in ("tw", "hk", "mo")
        return self.code == "zh" and (self.script == "hant" or by_region)


def language_of(request: SearchRequest) -> Language:
    """Only these few letters reach a provider, so `language` cannot carry a host name or an operator."""
    tag = _LANGUAGE_TAG.fullmatch((request.language or "").strip().lower().replace("_", "-"))
    return Language(*tag.groups("")) if tag else Language()


def language_notes(name: str, request: SearchRequest, *, applied: object) -> list[str]:
    if request.language and not applied:
        return [f"{name} cannot filter by that language, so the results may be in any."]
    return []


def with_sites(query: str, request: SearchRequest) -> str:
    included = " OR ".join(f"site:{domain}" for domain in request.include_domains)
    excluded = (f"-site:{domain}" for domain in request.exclude_domains)
    return " ".join(filter(None, (query, included, *excluded)))


def without_commands(query: str) -> str:
    """Quotes words such as `!!g` and `:fr`, which a metasearch engine would obey and not search for."""
    return _COMMAND.sub(r"'\g<0>'", query)


def past_limit(name: str, found: int, most: int, unit: str) -> str | None:
    return f"{name} takes at most {most} {unit}, and this search has {found}." if found > most else None

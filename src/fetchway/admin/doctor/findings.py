"""The outcome of one check."""

import os
import re
from enum import StrEnum
from typing import NamedTuple

from fetchway.rules.passwords import without_passwords
from fetchway.rules.text import one_line
from fetchway.rules.wording import cause_and_advice
from fetchway.settings import Settings

_LONGEST_TEXT = 1000
# A shorter value, such as "test", is also an ordinary word.
_SHORTEST_SECRET = 8
# What a refusal says to a model. A person at a terminal has no use for it.
_ADVICE_TO_MODEL = re.compile(
    r"(?<=\.) (?:Use|Try|Check its|It needs a login|Nothing is fetched|Cached pages|Answer|Ask for|Correct"
    r"|Look for|An operator|If a company|The call may)\b.*|, or use another source"
)


class Status(StrEnum):
    OK = "ok"
    # It works, but probably not as the user wants.
    WARN = "warn"
    # Something that is configured does not work.
    FAIL = "fail"
    SKIP = "skip"


class Finding(NamedTuple):
    check: str
    status: Status
    detail: str
    mend: str | None = None


def cause_of(reason: str) -> str:
    return _ADVICE_TO_MODEL.sub("", reason.removeprefix("Every configured provider failed: "))


def failure_with_own_mend(check: str, error: Exception | str) -> Finding:
    """For an error whose first sentence is the cause, and whose others are the mend."""
    cause, mend = cause_and_advice(error)
    mend = re.sub(r"^An operator (?:can|should) (\w)", lambda found: found[1].upper(), mend)
    return Finding(check, Status.FAIL, f"{cause}.", mend or None)


def safe_to_show(finding: Finding, settings: Settings | None) -> Finding:
    """People paste this report into public threads, and a site or provider may have echoed a key."""
    secrets = {value.strip() for name, value in os.environ.items() if name.endswith("_API_KEY")}
    if settings:
        keys = [settings.server_key, *(provider.api_key for provider in settings.providers.values())]
        secrets |= {key.get_secret_value() for key in (*keys, *(s.token for s in settings.sites)) if key}

    def safe(text: str) -> str:
        for secret in sorted(secrets, key=len, reverse=True):
            if len(secret) >= _SHORTEST_SECRET:
                text = text.replace(secret, "********")
        return one_line(without_passwords(text), _LONGEST_TEXT)

    return finding._replace(detail=safe(finding.detail), mend=finding.mend and safe(finding.mend))

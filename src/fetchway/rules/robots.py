"""What a robots.txt file (RFC 9309) and Content-Signal say to one product token."""

import math
import re
from collections.abc import Iterator
from typing import NamedTuple

from protego import Protego

from fetchway.settings.agents import first_token

# Real files misspell these, and leave out the colon.
_LINE = re.compile(
    r"(?:(?P<agent>user[- ]?agent)|(?P<allow>allow)|(?P<disallow>diss?all?ow|diasllow|disallaw)"
    r"|(?P<delay>crawl[- ]delay)|(?P<signal>content-signal)|(?P<sitemap>site-?maps?))(?:\s*:|\s|$)",
    re.IGNORECASE,
)
_RULES = ("allow", "disallow")
_SIGNAL = re.compile(r"([\w-]{1,20})\s*=\s*(\w+)")


class Signals(NamedTuple):
    forbids_ai_input: bool = False
    forbids_storing: bool = False


def read_signals(value: str) -> Signals:
    """From a Content-Signal header or line."""
    pairs = _SIGNAL.findall(value.lower())
    return Signals(("ai-input", "no") in pairs, ("use", "immediate") in pairs)


class _Line(NamedTuple):
    kind: str
    value: str


class RobotsFile:
    def __init__(self, body: bytes, token: str) -> None:
        lines = list(_read_lines(body.decode("utf-8-sig", "replace")))
        self.sitemaps = [line.value for line in lines if line.kind == "sitemap" and line.value]
        is_named = any(line.kind == "agent" and line.value == token.lower() for line in lines)
        agent = token.lower() if is_named else "*"
        # Protego matches names by prefix and splits groups too eagerly, so it is given only the paths.
        rules = (f"{line.kind}: {line.value}" for line in _lines_for(agent, lines, _RULES))
        self._rules = Protego.parse("\n".join(("user-agent: *", *rules)))
        delays = (_seconds(line.value) for line in _lines_for(agent, lines, ("delay",)))
        self.crawl_delay: float = max(delays, default=0.0)
        # A signal above the first group speaks to everyone who has no group.
        self._signal_lines: dict[str, str] = {}
        for _, value in _lines_for(agent, lines, ("signal",), applies=not is_named):
            prefix = value.split()[0] if value.startswith("/") else "/"
            self._signal_lines[prefix] = f"{self._signal_lines.get(prefix, '')},{value}"[-1000:]

    def allows(self, url: str) -> bool:
        return bool(self._rules.can_fetch(url, "*"))

    def lets_model_read(self, url: str, origin: str) -> bool:
        return self.allows(url) and not self.signals(url.removeprefix(origin)).forbids_ai_input

    def signals(self, path: str) -> Signals:
        """A line may start with a path that it is limited to. The longest that matches is taken."""
        prefixes = [prefix for prefix in self._signal_lines if path.startswith(prefix)]
        return read_signals(self._signal_lines[max(prefixes, key=len)]) if prefixes else Signals()


def _read_lines(text: str) -> Iterator[_Line]:
    for written in text.splitlines():
        line = written.partition("#")[0].strip()
        if field := _LINE.match(line):
            kind, value = str(field.lastgroup), line[field.end() :].strip()
            yield _Line(kind=kind, value=_agent(value) if kind == "agent" else value)


def _agent(value: str) -> str:
    return "*" if value.split()[:1] == ["*"] else first_token(value).lower()


def _lines_for(
    agent: str, lines: list[_Line], kinds: tuple[str, ...], *, applies: bool = False
) -> Iterator[_Line]:
    """The lines of these kinds in all of the agent's groups.

    Only Allow and Disallow end a group's list of agents. A Crawl-delay or a Content-Signal inside that list
    belongs to the agents above it, so it ends the list for its own kind alone.
    """
    is_list_ended = True
    for line in lines:
        if line.kind == "agent":
            applies = line.value == agent or (applies and not is_list_ended)
            is_list_ended = False
        elif line.kind in kinds or line.kind in _RULES:
            is_list_ended = True
            if applies and line.kind in kinds:
                yield line


def _seconds(value: str) -> float:
    try:
        delay = float(value)
    except ValueError:
        return 0.0
    return min(delay, 86400.0) if 0 < delay < math.inf else 0.0

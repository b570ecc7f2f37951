"""What a robots.txt file (RFC 9309) and Content-Signal say to one product token."""

import re
from typing import NamedTuple

from protego import Protego

_SIGNAL = re.compile(r"([\w-]{1,20})\s*=\s*(\w+)")


class Signals(NamedTuple):
    forbids_ai_input: bool = False
    forbids_storing: bool = False


def read_signals(value: str) -> Signals:
    """From a Content-Signal header or line."""
    pairs = _SIGNAL.findall(value.lower())
    return Signals(("ai-input", "no") in pairs, ("use", "immediate") in pairs)


class RobotsFile:
    def __init__(self, body: bytes, token: str) -> None:
        text = body.decode("utf-8-sig", "replace")
        self._rules = Protego.parse(text)
        self._token = token
        self._signal_lines = _signal_lines(text, token.lower())
        delay = self._rules.crawl_delay(token) or 0.0
        self.crawl_delay: float = min(delay, 86400.0) if delay > 0 else 0.0

    def allows(self, url: str) -> bool:
        return bool(self._rules.can_fetch(url, self._token))

    def signals(self, path: str) -> Signals:
        """A line may start with a path that it is limited to. The longest that matches is taken."""
        prefixes = [prefix for prefix in self._signal_lines if path.startswith(prefix)]
        return read_signals(self._signal_lines[max(prefixes, key=len)]) if prefixes else Signals()


def _signal_lines(text: str, token: str) -> dict[str, str]:
    """By path prefix, the signals of the groups that name the token, or else of those for `*`."""
    groups: dict[str, dict[str, str]] = {"*": {}}
    agents = {"*"}
    reading_agents = False
    for line in text.splitlines():
        field, _, value = (part.strip() for part in line.partition("#")[0].partition(":"))
        field = field.lower()
        if field == "user-agent":
            named = {value.partition("/")[0].lower()} & {token, "*"}
            agents = agents | named if reading_agents else named
            groups.update({agent: {} for agent in named if agent not in groups})
        elif field == "content-signal":
            prefix = value.split()[0] if value.startswith("/") else "/"
            for agent in agents:
                groups[agent][prefix] = f"{groups[agent].get(prefix, '')},{value}"[-1000:]
        if field:
            reading_agents = field == "user-agent"
    return groups.get(token, groups["*"])

"""An exported run, read into a queue of answers for each distinct call. docs/replay.md has the format."""

import json
from collections import defaultdict, deque
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

from fetchway.accounting.history import EXPORT_VERSION
from fetchway.accounting.records import plain_arguments
from fetchway.calls.arguments import CrawlArguments
from fetchway.results import Page, Refusal, Refused
from fetchway.settings import ConfigError
from fetchway.tools.model_arguments import read_model_arguments
from fetchway.tools.table import TOOLS

CRAWL = "crawl"


class Recorded(NamedTuple):
    """A result, or why there is none. Only a model's call has `text`."""

    result: Any
    text: str | None
    at: float
    not_kept: str | None


@dataclass
class RecordedCrawl:
    parts: dict[int, Recorded] = field(default_factory=dict)
    # Unknown if the caller left before the end.
    length: int | None = None


def identity(tool_name: str, arguments: object, *, from_model: bool) -> str:
    """Equal for calls that differ only in their run, or in defaults and the spelling of values."""
    plain, tool = plain_arguments(arguments, from_model=from_model), TOOLS.get(tool_name)
    kind = tool.arguments if tool else CrawlArguments if tool_name == CRAWL else None
    if kind and isinstance(plain, dict) and (not from_model or (tool and tool.for_model)):
        with suppress(Refused):
            checked = kind.checked(read_model_arguments(plain) if from_model else plain)
            return json.dumps([tool_name, checked.model_dump(mode="json", exclude_defaults=True)])
    return json.dumps([tool_name[:200], plain, from_model], sort_keys=True)


class Recording:
    def __init__(self, path: str) -> None:
        self.calls: dict[str, deque[Recorded]] = defaultdict(deque)
        self.crawls: dict[str, deque[RecordedCrawl]] = defaultdict(deque)
        # Calls of which not even the arguments are left.
        self.lost = 0
        self._lost_subjects: set[tuple[str, str | None, str | None]] = set()
        self._crawls_by_id: dict[str, RecordedCrawl] = {}
        for number, line in _lines(path):
            try:
                self._add(json.loads(line))
            except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
                cause = error if isinstance(error, _OtherVersion) else "is not from `fetchway runs export`"
                raise ConfigError(f"replay: line {number} of {path} {cause}.") from None

    def _add(self, line: dict[str, Any]) -> None:
        if line["version"] != EXPORT_VERSION:
            raise _OtherVersion(f"has version {int(line['version'])} of the format, so upgrade fetchway")
        tool, not_kept = line["tool"], line.get("not_kept")
        subject = (tool, line.get("url"), line.get("query"))
        if line.get("from_model") is None:
            self.lost += 1
            self._lost_subjects.add(subject)
            return
        if subject in self._lost_subjects and tool != CRAWL:
            not_kept = "the export lacks an earlier call like it, whose answer may have differed"
        result = None if not_kept or ("end" in line and not line["result"]) else _result(tool, line["result"])
        text = line.get("text")
        if not isinstance(text, str | None):
            raise TypeError
        recorded = Recorded(result, text, datetime.fromisoformat(line["at"]).timestamp(), not_kept)
        same_calls = identity(tool, line["arguments"], from_model=line["from_model"])
        if "crawl" in line:
            self._add_to_crawl(line, same_calls, recorded)
        else:
            self.calls[same_calls].append(recorded)

    def _add_to_crawl(self, line: dict[str, Any], same_calls: str, recorded: Recorded) -> None:
        if not (crawl := self._crawls_by_id.get(line["crawl"])):
            crawl = self._crawls_by_id[line["crawl"]] = RecordedCrawl()
            self.crawls[same_calls].append(crawl)
        part = int(line["part"])
        if "end" not in line:
            crawl.parts[part] = recorded
            return
        crawl.length = part
        if recorded.result:
            crawl.parts[part - 1] = recorded


class _OtherVersion(ValueError):
    pass


def _result(tool: str, result: dict[str, Any]) -> Any:
    if not result["ok"]:
        return Refusal.from_dict(result)
    return (Page if tool == CRAWL else TOOLS[tool].result).from_dict(result)


def _lines(path: str) -> list[tuple[int, str]]:
    try:
        content = Path(path).expanduser().read_bytes()
        # PowerShell's `>` writes UTF-16.
        text = content.decode(json.detect_encoding(content))
    except OSError as error:
        raise ConfigError(f"replay: cannot read {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise ConfigError(f"replay: {path} is not UTF-8.") from None
    if not (lines := [(number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip()]):
        raise ConfigError(f"replay: {path} is empty. `fetchway runs export RUN` writes a run's calls.")
    return lines

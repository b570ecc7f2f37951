"""Pages that mention every subject of a site and explain none: release notes, indexes and source listings."""

import re

from fetchway.sites.scope import Scope

_WEIGHT = 0.75
# Each kind's paths, and the queries that are after that kind.
_KINDS = (
    (
        r"/(?:releases?/|release[-_]?notes|release-\d|change-?log|what-?s[-_]?new)",
        r"\d\.\d|\b(?:v\d|(?:version|in) \d|release[sd]?\b|change(?:d|s|log)\b|new in\b|what.?s new|deprecat"
        r"|(?:added|removed|fixed|introduced|cve)\b|(?:which|what|latest) version)",
    ),
    (r"/(?:genindex[\w-]*|bookindex|\w+-modindex|contents)(?:\.html?|/)?$", r"\bcontents\b"),
    (r"/_modules/", r"\b(?:source|implement)"),
)


class SidePages:
    def __init__(self, scope: Scope, query: str) -> None:
        self._folder = scope.folder
        self._unwanted = [
            re.compile(paths, re.I) for paths, asks in _KINDS if not re.search(asks, query, re.I)
        ]

    def weight(self, url: str) -> float:
        """What a page's score is multiplied by. Only the path below the scope counts."""
        below = "/" + f"/{url.split('/', 3)[-1]}".removeprefix(self._folder).lstrip("/")
        return _WEIGHT if any(paths.search(below) for paths in self._unwanted) else 1.0

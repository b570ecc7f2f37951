"""A crawl's `include` and `exclude`: glob patterns on the path of a URL."""

from collections.abc import Sequence
from fnmatch import fnmatchcase
from urllib.parse import unquote, urlsplit


class PathFilter:
    def __init__(self, include: Sequence[str], exclude: Sequence[str]) -> None:
        self._include = list(map(_from_the_root, include))
        self._exclude = list(map(_from_the_root, exclude))

    def allows(self, url: str) -> bool:
        if not (self._include or self._exclude):
            return True
        path = unquote(urlsplit(url).path)
        is_included = not self._include or any(fnmatchcase(path, pattern) for pattern in self._include)
        return is_included and not any(fnmatchcase(path, pattern) for pattern in self._exclude)


def _from_the_root(pattern: str) -> str:
    """A whole URL stands for its path, and "api/*" for a folder of that name at any depth."""
    if pattern.startswith(("http://", "https://")):
        pattern = "/" + pattern.partition("://")[2].partition("/")[2]
    # `*` already crosses slashes, and in other tools "/**/" also matches a single one.
    pattern = unquote(pattern).replace("**/", "*")
    return pattern if pattern.startswith(("/", "*")) else f"*/{pattern}"

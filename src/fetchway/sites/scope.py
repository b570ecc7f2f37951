"""Which URLs belong to a site, and which of them are one page."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

from fetchway.results import Refused
from fetchway.rules import urls

_INDEX_PAGE = re.compile(r"/(?:index|default)\.(?:x?html?|php|aspx?)$", re.IGNORECASE)
_ASSET = re.compile(
    r"\.(?:png|jpe?g|gif|webp|avif|svg|ico|bmp|tiff?|css|m?js|map|woff2?|ttf|otf|eot|mp[34]|m4[av]|webm|ogg|wav"
    r"|mov|avi|zip|tar|t?gz|bz2|xz|zst|7z|rar|whl|jar|deb|rpm|exe|msi|dmg|iso|apk|epub|wasm|inv)$",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Scope:
    """A folder of one site. `start` is the page that was asked for, after redirects."""

    start: str
    origin: str
    host: str
    # A path that begins and ends with a slash.
    folder: str

    @classmethod
    def of(cls, start: str, *, asked: str = "", links: Iterable[str] = ()) -> Self:
        """`asked` is the URL before redirects, and `links` are the start page's.

        Many sites serve the folder /docs/ as /docs, and those two show whether this one does.
        """
        target = urls.parse(start)
        path = target.url.removeprefix(target.origin).partition("?")[0]
        parent, _, name = path.rpartition("/")
        below = f"{target.origin}{path}/"
        is_folder = name and (
            asked.partition("?")[0].endswith(f"{path}/")
            or (not parent and any(link.startswith(below) for link in links))
        )
        return cls(target.url, target.origin, target.host, f"{path if is_folder else parent}/")

    @property
    def url(self) -> str:
        return self.origin + self.folder

    def __contains__(self, url: str) -> bool:
        return self.admit(url) is not None

    def admit(self, url: str) -> str | None:
        """The URL to request, with no fragment or tracking parameters. None if it is outside."""
        try:
            return self.admit_normalised(urls.parse(url).url)
        except Refused:
            return None

    def admit_normalised(self, url: str) -> str | None:
        """For a `Target.url`. Sites often write their own URLs with the other scheme, or without `www.`."""
        authority, _, rest = url.partition("://")[2].partition("/")
        if authority.removeprefix("www.") != self.origin.partition("://")[2].removeprefix("www."):
            return None
        is_inside = f"/{rest.partition('?')[0]}/".startswith(self.folder)
        return f"{self.origin}/{rest}" if is_inside else None


def canonical(url: str) -> str:
    """What the addresses of one page share, such as /a, /a/ and /a/index.html. It is not for requesting.

    `url` is one that a scope admitted.
    """
    address, _, query = url.partition("#")[0].partition("?")
    address = _INDEX_PAGE.sub("", address).rstrip("/")
    return f"{address}?{'&'.join(sorted(query.split('&')))}" if query else address


def is_asset(url: str) -> bool:
    """Whether its name shows a picture, a script, an archive or the like."""
    return bool(_ASSET.search(url.partition("://")[2].partition("/")[2].partition("?")[0]))

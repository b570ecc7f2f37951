"""Redirects that stand for a 404: those to an error page, and those from a deep URL to a front page."""

import re
from dataclasses import replace
from urllib.parse import unquote

from fetchway.calls.arguments import FetchArguments
from fetchway.fetch.fetchers.replies import MissingPage
from fetchway.results import OPENED_BY_LINK, Code, Page, Refused
from fetchway.rules import not_found, urls
from fetchway.rules.site_paths import manual_root, page_key, path_of
from fetchway.rules.urls import Target

LED_TO_FRONT_PAGE = "The URL redirects to this front page, so the page that was asked for may not exist."
_FRONT_NAME = re.compile(r"/(?:home|homepage|index|start|welcome|main_page)(?:\.\w+)?$", re.IGNORECASE)
_ID = re.compile(r"/\d{3,}$")


class LedToFrontPage(Refused):
    def __init__(self, asked: Target, front: Target) -> None:
        reason = f"{asked.authority} does not show this page, and redirects to the front page {front.url}"
        super().__init__(Code.HTTP_ERROR, f"{reason} instead. Check the URL, or search for it.", status=404)


def check_redirect(asked: Target, arguments: FetchArguments, page: Page) -> Page:
    """The page, unless the site sent it in place of a missing one. Then it raises `Refused`."""
    final = urls.parse(page.url)
    if not arguments.raw and not_found.is_error_page(asked.url, final.url, page.title, page.total_length):
        raise MissingPage(final, "")
    if OPENED_BY_LINK in page.notes or not _is_stray(asked, final, page.title):
        return page
    if arguments.raw:
        return replace(page, notes=(LED_TO_FRONT_PAGE, *page.notes))
    raise LedToFrontPage(asked, final)


def _is_stray(asked: Target, final: Target, title: str | None) -> bool:
    """Whether a deep URL ended at a front page that has nothing to do with it."""
    deep, front = (page_key(end.origin + path_of(end.url)).removeprefix(end.origin) for end in (asked, final))
    # A short link may well stand for a front page.
    is_short_link = deep.count("/") == 1 and not is_same_site(asked, final)
    if is_short_link or not is_deep_path(deep) or f"{front}/".startswith(f"{deep}/"):
        return False
    is_folder = path_of(final.url) != front
    is_project = is_folder and front.count("/") == 1 and deep.startswith(f"{front}/")
    # /issues/12 is no version of a manual.
    is_front = is_project or (is_manual(front) and (is_folder or not front[-1:].isdigit()))
    from fetchway.ranking.paths import likeliest_paths  # Slow to import, and seldom needed.

    return is_front and not likeliest_paths(unquote(deep), [(unquote(front), title)])


def is_deep_path(path: str) -> bool:
    """Whether a path with no closing slash is none of a front page's, such as /home, /en or /docs."""
    return bool(path) and not _FRONT_NAME.search(path) and not is_manual(path)


def is_manual(path: str) -> bool:
    return manual_root(f"{path}/") == f"{path}/" and not _ID.search(path)


def is_same_site(one: Target, other: Target) -> bool:
    return one.host.removeprefix("www.") == other.host.removeprefix("www.")

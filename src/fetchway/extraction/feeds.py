"""RSS and Atom, as a list of entries."""

import re
from textwrap import indent

from turbohtml import Entry
from turbohtml.extract import feed as parse_feed

from fetchway.extraction import limits, markup
from fetchway.extraction.cleaning import short_field
from fetchway.extraction.extracted import Extracted, Options
from fetchway.extraction.html.fragments import fragment_to_markdown
from fetchway.extraction.urls import resolver
from fetchway.rules.dates import iso_date

_MAX_SUMMARY_LENGTH = 500
_MARKS = re.compile(r"^(?:#{1,6} |```.*)", re.MULTILINE)


def read_feed(text: str, media_type: str, options: Options) -> Extracted:
    limits.enforce_markup(text)
    feed = parse_feed(text)
    if feed is None:
        return Extracted(text=text, content_type=media_type)
    title = short_field(feed.title)
    entries = "\n".join(_entry(entry, options) for entry in feed.entries[: limits.MAX_FEED_ENTRIES])
    if (left_out := len(feed.entries) - limits.MAX_FEED_ENTRIES) > 0:
        entries += f"\n\n({left_out:,} more entries are left out.)"
    parts = (title and f"# {title}", _summary(feed.description), entries)
    return Extracted(
        title=title,
        published=iso_date(feed.updated),
        text="\n\n".join(filter(None, parts)),
        content_type=media_type,
        kind="news",
    )


def _entry(entry: Entry, options: Options) -> str:
    """An entry keeps its link whatever `links` says: a feed is read for its links."""
    title = short_field(entry.title) or "Untitled"
    url = resolver(options.url or "")(entry.link or "")
    published = iso_date(entry.published or entry.updated)
    details = ", ".join(filter(None, (published and published[:10], short_field(entry.author))))
    line = f"- {markup.link(title, url) if url else title}" + (f" ({details})" if details else "")
    content = entry.content if isinstance(entry.content, str) else None
    if options.full:
        links_from = (url or options.url or "") if options.links else None
        body = fragment_to_markdown(content or entry.summary or "", links_from=links_from)
    else:
        body = _summary(entry.summary or content)
    return f"{line}\n{indent(body, '  ')}" if body else line


def _summary(html: str | None) -> str:
    text = " ".join(_MARKS.sub("", fragment_to_markdown(html[:20_000])).split()) if html else ""
    return text if len(text) <= _MAX_SUMMARY_LENGTH else text[:_MAX_SUMMARY_LENGTH].rstrip() + "…"

"""What a site search says about its own limits: how much it searched, and what it did not find."""

from collections.abc import Collection, Iterator, Mapping

from fetchway.ranking import tokeniser
from fetchway.ranking.query import Query
from fetchway.results import Code
from fetchway.rules.wording import counted
from fetchway.search.index import Found
from fetchway.sites.discovery import Discovered

OUT_OF_TIME = "The time ran out before the likeliest pages were all read. Call again to read on."
NO_LANGUAGE = "A site is not filtered by language. Give the folder of the language as `site`."
OPENED_BY_COOKIE = "Pages that opened only with a cookie are not listed. Fetch them by their URLs."
_MOST_WORDS = 8
# Generators leave shorter words out of their indexes.
_SHORTEST_INDEXED = 4


def partly_known(searched: int, known: int, scope_url: str) -> str:
    total = f" of at least {known:,}" if known > searched else ""
    return (
        f"The site is only partly known: {searched:,}{total} pages under {scope_url} were searched. "
        "Other words lead to other pages."
    )


def failures(counts: Mapping[Code, int]) -> Iterator[str]:
    if causes := ", ".join(f"{count} {code}" for code, count in counts.items()):
        yield f"Some likely pages could not be read ({causes})."


def old_copies(count: int) -> Iterator[str]:
    if count:
        yield f"{count} of the hits are from old stored copies, which were not renewed."


def absent_words(found: Found, discovered: Discovered) -> Iterator[str]:
    """Only a generator's index speaks for the whole site. Call it on a thread."""
    query = found.question.query.text.lower()
    absent = words_among(found.question.query, found.missing)
    # An index may hold a name such as work_mem whole, and then says nothing of its parts.
    plain = {word.strip('"?!,.') for word in query.split()}
    unindexed = [word for word in absent if word in plain and _index_lacks(discovered, word)]
    if unindexed:
        yield f"The site's own search index has no page with: {', '.join(unindexed)}."
    if unseen := [word for word in absent if word not in unindexed]:
        yield f"Not on the {counted(found.page_count, 'page')} searched: {', '.join(unseen)}."


def words_among(query: Query, stems: Collection[str]) -> list[str]:
    words = (term.text for term in Query(query.text.lower()).asked if term.is_word)
    return [word for word in words if tokeniser.stems_in(word) in stems][:_MOST_WORDS]


def _index_lacks(discovered: Discovered, word: str) -> bool:
    index = discovered.search_index
    is_indexable = word.isascii() and word.isalpha() and len(word) >= _SHORTEST_INDEXED
    return bool(index and is_indexable and not index.scores(Query(word), discovered.language))

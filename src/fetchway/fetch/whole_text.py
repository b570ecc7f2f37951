"""A view that needs a page's whole text: for a query, a section, a fragment or the outline."""

from dataclasses import replace
from typing import Any

from fetchway.document.structure import Structure
from fetchway.fetch.context import FetchContext
from fetchway.fetch.texts import PageText
from fetchway.ranking.query import Query
from fetchway.reading.omitted import prepare
from fetchway.reading.views import Tally, View, outline_from_json
from fetchway.workers.pool import WorkerPool

# Past these lengths the work would hold up the loop for longer than a trip to a worker takes.
_LONGEST_QUERIED_INLINE = 20_000
_LONGEST_SEARCHED_INLINE = 100_000


async def view_of(
    fetch: FetchContext, text: PageText, fragment: str | None, workers: WorkerPool, max_length: int
) -> View:
    wanted, row = fetch.arguments, text.row
    options: dict[str, Any] = {
        "max_length": max_length,
        "start_index": wanted.start_index,
        "query": wanted.question and Query(wanted.question, wanted.terms or ""),
        "section": wanted.section,
        "fragment": fragment,
        "stops_early": fetch.call.stops_early(wanted.max_length),
        "outline": wanted.outline,
    }
    if (size := row.length + len(row.anchors)) <= _LONGEST_SEARCHED_INLINE:
        structure = Structure.from_json(row.anchors)
        # Starting a worker takes ten times as long as the longest of these queries.
        is_ranked_by_worker = wanted.question and workers.has_started
        if size <= _LONGEST_QUERIED_INLINE or not (
            is_ranked_by_worker or structure.is_data or structure.is_code
        ):
            whole = await text.read(range(row.length))
            return prepare(whole, row.title, structure).view(**options)
    fields, _ = await workers.run(
        fetch.call,
        "view",
        text.as_payload(),
        text_id=text.id,
        title=row.title,
        structure=row.anchors,
        **options,
    )
    view = View(*fields)
    return replace(
        view,
        outline=outline_from_json(fields[3]),
        missing=tuple(view.missing),
        tally=view.tally and Tally(*view.tally),
    )

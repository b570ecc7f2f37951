"""Tables: those that rules outline, and those of liteparse's that stand a check."""

from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import pairwise

from fetchway.extraction.pdf.layout import Layout
from fetchway.extraction.pdf.model import Box, Region, Span, letters
from fetchway.extraction.pdf.wrapping import close_up, unwrap, word_count

# Rules this close together are one.
_TOUCH = 3
# More rules than this are a drawing.
_MAX_RULES = 2000
_PROSE_WORDS = 8
_MAX_REPEATED_LENGTH = 200


def find_tables(layout: Layout) -> Iterator[tuple[Region, list[Span]]]:
    """Each table with its spans. No span is in two."""
    free = layout.spans
    guessed = [region for region in layout.regions if region.kind == "table"]
    for table, rules in [*_grids(layout.rules), *((region, None) for region in guessed)]:
        spans = [span for span in free if table.holds(span)]
        if not spans or (rules and any(_is_part(table, other, free) for other in guessed)):
            continue
        if not rules:
            spans = _in_cells(table, spans)
        rows = _ruled_rows(table, rules, spans) if rules else _checked_rows(table, spans)
        rows = [row for row in rows if any(row)]
        columns = [column for column in zip(*rows, strict=False) if any(column)]
        is_list = len(rows) > 3 and not rules and not any(span.is_code for span in spans)
        if len(rows) > 1 and (len(columns) > 1 or is_list):
            rows = [list(row) for row in zip(*columns, strict=True)]
            yield Region(table.left, table.top, table.right, table.bottom, "table", rows), spans
            taken = set(map(id, spans))
            free = [span for span in free if id(span) not in taken]


def _in_cells(table: Region, spans: list[Span]) -> list[Span]:
    """A table's box may also cover a caption or a note."""
    cells = letters("".join(cell for row in table.rows for cell in row))
    return [span for span in spans if all(letters(word) in cells for word in span.text.split())]


def _is_part(grid: Region, guess: Region, spans: list[Span]) -> bool:
    """Whether the rules outline only a few rows of a longer table."""
    is_inside = guess.holds(grid) and guess.bottom - guess.top > 1.5 * (grid.bottom - grid.top)
    return is_inside and bool(_checked_rows(guess, [span for span in spans if guess.holds(span)]))


def _checked_rows(table: Region, spans: list[Span]) -> list[list[str]]:
    """liteparse also takes code, and prose under a numbered heading, for a table."""
    total = sum(len(span.text) for span in spans)
    wide = [span.text for span in spans if span.width > 0.8 * table.width]
    prose = [len(text) for text in wide if _is_prose(text)]
    code = sum(len(span.text) for span in spans if span.is_code)
    is_header = len(prose) == 1 and len(table.rows) > 3
    if (sum(prose) > total / 4 and not is_header) or code > 0.7 * total:
        return []
    in_cells = Counter(letters("".join(cell for row in table.rows for cell in row)))
    if in_cells != Counter(letters("".join(span.text for span in spans))):
        return []
    width = max(map(len, table.rows), default=0)
    return [[close_up(cell) for cell in row] + [""] * (width - len(row)) for row in table.rows]


def _is_prose(text: str) -> bool:
    """A row of figures or of names is as long, but few of its words are in lower case."""
    words = text.split()
    in_prose = sum(word[0].isalpha() and not word[0].isupper() for word in words)
    return word_count(text) > _PROSE_WORDS and in_prose > len(words) / 2


def _grids(rules: list[Box]) -> Iterator[tuple[Region, tuple[list[Box], list[Box]]]]:
    if len(rules) > _MAX_RULES:
        return
    across = [rule for rule in rules if rule.bottom - rule.top < 1 and rule.width > 2 * _TOUCH]
    upright = [rule for rule in rules if rule.width < 1 and rule.bottom - rule.top > _TOUCH]
    bands: list[list[Box]] = []
    bottom = float("-inf")
    for rule in sorted(upright, key=lambda rule: rule.top):
        if rule.top > bottom + _TOUCH:
            bands.append([])
        bands[-1].append(rule)
        bottom = max(bottom, rule.bottom)
    for band in bands:
        top, bottom = band[0].top, max(rule.bottom for rule in band)
        left, right = min(rule.left for rule in band), max(rule.left for rule in band)
        crossing = [
            rule
            for rule in across
            if top - _TOUCH < rule.top < bottom + _TOUCH
            and left - _TOUCH < rule.right
            and rule.left < right + _TOUCH
        ]
        if len(crossing) > 1:
            left = min(left, *(rule.left for rule in crossing))
            right = max(right, *(rule.right for rule in crossing))
            yield Region(left, top, right, bottom, "table"), (band, crossing)


def _edges(positions: list[float], low: float, high: float) -> list[float]:
    inner = sorted(position for position in positions if low + _TOUCH < position < high - _TOUCH)
    return [later for earlier, later in pairwise([low, *inner]) if later - earlier > _TOUCH]


def _ruled_rows(table: Region, rules: tuple[list[Box], list[Box]], spans: list[Span]) -> list[list[str]]:
    """The cells, if the rules alone part them."""
    upright, across = rules
    xs = _edges([rule.left for rule in upright], table.left, table.right)
    sides = list(pairwise([table.left, *xs, table.right]))
    across = [rule for rule in across if any(_cuts(rule, *side, table) for side in sides)]
    ys = _edges([rule.top for rule in across], table.top, table.bottom)
    if not xs or not ys or len(xs) * len(ys) > 20 * len(spans):
        return []
    cells: dict[tuple[int, int], list[Span]] = defaultdict(list)
    for span in spans:
        column = bisect(xs, span.left + _TOUCH)
        if column != bisect(xs, span.right - _TOUCH) and any(
            span.left + _TOUCH < rule.left < span.right - _TOUCH and rule.top < span.middle < rule.bottom
            for rule in upright
        ):
            return []
        cells[bisect(ys, span.middle), column].append(span)
    if _hides_cells(cells) or len(cells) < 0.4 * len({row for row, _ in cells}) * len({c for _, c in cells}):
        return []
    columns = []
    for column, (left, right) in enumerate(sides):
        starts = sorted({0, *(bisect(ys, r.top + _TOUCH) for r in across if _cuts(r, left, right, table))})
        texts = []
        # A cell that spans rows is repeated in each.
        for start, end in pairwise([*starts, len(ys) + 1] if len(starts) > 1 else range(len(ys) + 2)):
            text = unwrap(span.text for row in range(start, end) for span in cells.get((row, column), ()))
            texts += [text, *[text if len(text) < _MAX_REPEATED_LENGTH else ""] * (end - start - 1)]
        columns.append(texts)
    return [list(row) for row in zip(*columns, strict=True)]


def _cuts(rule: Box, left: float, right: float, table: Region) -> bool:
    # An underline stops short of the cell's sides.
    return rule.left < left + _TOUCH and rule.right > right - _TOUCH and rule.top < table.bottom - _TOUCH


def _hides_cells(cells: dict[tuple[int, int], list[Span]]) -> bool:
    """Whether there are rows or columns of figures that no rule parts."""
    for spans in cells.values():
        figures = sum(not any(map(str.isalpha, span.text)) and len(letters(span.text)) > 0 for span in spans)
        if figures > 1 and 2 * figures > len(spans):
            return True
    lines = Counter(row for (row, _), spans in cells.items() if len(spans) > 2 and all(map(_is_entry, spans)))
    return any(count > 1 for count in lines.values())


def _is_entry(span: Span) -> bool:
    return not span.text[0].islower() and span.text.count(" ") < _PROSE_WORDS

"""The geometry of a chart of stacked bars by day. Lengths are percentages, so it fits any width."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from fetchway.interfaces.http.dashboard import formats

_BAR_SHARE = 0.62
_WIDEST_BAR = 16.0


class Series(NamedTuple):
    figure: str
    label: str
    colour: str


class Segment(NamedTuple):
    y: float
    height: float
    colour: str


class Column(NamedTuple):
    """`x` is where the day's bar starts."""

    x: float
    segments: list[Segment]
    summary: str
    day: str


class Chart(NamedTuple):
    series: Sequence[Series]
    columns: list[Column]
    bar_width: float
    # From the top down, and from left to right.
    levels: list[str]
    days: list[tuple[float, str]]
    is_empty: bool


def stacked(days: Sequence[Mapping[str, Any]], series: Sequence[Series], *, is_money: bool = False) -> Chart:
    exact: Callable[[float], str] = formats.money if is_money else formats.count
    short: Callable[[float], str] = formats.money if is_money else formats.compact
    highest = max(sum(day[each.figure] for each in series) for day in days)
    top = 2 * _round_step(highest / 2, smallest=0.001 if is_money else 1) if highest else 0
    pitch = 100 / len(days)
    bar_width = min(pitch * _BAR_SHARE, _WIDEST_BAR)
    columns = []
    for index, day in enumerate(days):
        segments, floor = [], 100.0
        for each in series:
            if value := day[each.figure]:
                height = 100 * value / top
                floor -= height
                segments.append(Segment(round(floor, 2), round(height, 2), each.colour))
        figures = ", ".join(f"{exact(day[each.figure])} {each.label.lower()}" for each in series)
        left = round(pitch * (index + 0.5) - bar_width / 2, 2)
        columns.append(Column(left, segments, f"{formats.day(day['day'])}: {figures}", day["day"]))
    named = range(len(days) - 1, -1, -math.ceil(len(days) / 4))
    return Chart(
        series,
        columns,
        round(bar_width, 2),
        [short(top), short(top / 2), "0"] if top else ["", "", "0"],
        [(round(pitch * (index + 0.5), 2), formats.day(days[index]["day"])) for index in reversed(named)],
        is_empty=not top,
    )


def _round_step(least: float, smallest: float) -> float:
    """The first round number that is no less than `least`."""
    power = max(10 ** math.floor(math.log10(least)), smallest)
    steps = (1, 2, 3, 4, 5, 6, 8, 10) if power == smallest else (1, 1.5, 2, 2.5, 3, 4, 5, 6, 8, 10)
    return float(next(step * power for step in steps if step * power >= least))

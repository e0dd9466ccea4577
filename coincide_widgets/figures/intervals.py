"""A table with a plot of intervals in it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from .lettering import INK, LINE, SOFT, widest, width_of, wrapped
from .sheet import AXIS_BELOW, HAIRLINE, Sheet, axis, warn_of_room

_FURTHEST = 32
_INDENT = 6
_LEAST_PLOT = 40


@dataclass
class Row:
    """``cells`` are by heading. A row with none is a heading itself."""

    name: str
    cells: dict[str, str] = field(default_factory=dict)
    interval: tuple[float, ...] = (np.nan,) * 3  # the estimate and its limits
    colour: str = INK
    marker: str = "s"
    size: float = 3.5
    studies: Sequence[float] = ()
    bold: bool = False


def draw_table(sheet: Sheet, rows: list[Row], title: str, measure: str, *, ratios: bool) -> None:
    """The plot stands before the column whose heading ends with the interval."""
    headings = list(dict.fromkeys(key for row in rows for key, cell in row.cells.items() if cell))
    widths = {
        key: max(width_of(key, bold=True), widest(row.cells.get(key, "") for row in rows)) + 6
        for key in headings
    }
    spare = sheet.width - sum(widths.values())
    longest = max(width_of(row.name, bold=row.bold) + _INDENT for row in rows if row.cells)
    names = max(min(longest, spare - max(_LEAST_PLOT, 0.45 * spare) - 12), 24)
    width = max(spare - names - 12, 20)
    if (lacking := names + width + 12 - spare) > 0.5:
        warn_of_room("width", sheet.width, lacking, depth=4)
    labels = [
        sheet.lines(row.name, names - _INDENT * (not row.bold), 4, bold=row.bold)
        if row.cells
        else wrapped(row.name, sheet.width, bold=True)
        for row in rows
    ]
    heading = wrapped(title, sheet.width, bold=True)
    top, needs = LINE * (len(heading) + 1) + 4, LINE * np.array(list(map(len, labels)))
    fixed = top + AXIS_BELOW + needs.sum()
    gap = min((sheet.open(fixed + 2 * len(rows), fixed - len(rows)) - fixed) / len(rows), 7)
    heights = needs + gap
    ys = np.cumsum(heights) - heights / 2

    x = left = names
    for key in headings:
        if key.endswith(("CI)", "(range)")):
            left, x = x + 8, x + width + 12
        x += widths[key]
        sheet.text(x, top - LINE / 2 - 3, key, "right", bold=True)
        for y, row in zip(ys, rows, strict=True):
            sheet.text(x, top + y, row.cells.get(key, ""), "right")
    for y, row, lines in zip(ys, rows, labels, strict=True):
        bold = row.bold or not row.cells
        sheet.block(_INDENT * (not bold), top + y, lines, bold=bold)
    sheet.block(0, LINE * len(heading) / 2, heading, bold=True)
    sheet.ax.plot([0, sheet.width], [top - 2] * 2, color=INK, lw=HAIRLINE)

    plot = sheet.plot(left, top, width, heights.sum())
    plot.set_ylim(heights.sum(), 0)
    values = np.array([value for row in rows for value in (*row.interval, *row.studies)])
    ticks = (_ratio_scale if ratios else _plain_scale)(plot, values[np.isfinite(values)], width)
    axis(plot, "bottom", measure, {tick: f"{tick:z.3g}".replace("-", "−") for tick in ticks})
    filled = np.array([bool(row.cells) for row in rows])
    ends = (ys - heights / 2)[filled], (ys + heights / 2)[filled]
    plot.vlines(np.full(filled.sum(), float(ratios)), *ends, color=SOFT, lw=HAIRLINE)
    for y, row in zip(ys, rows, strict=True):
        _interval(plot, y, row)


def _ratio_scale(plot: Axes, values: np.ndarray, width: float) -> list[float]:
    reach = np.append([0.5, 2], values).clip(1 / _FURTHEST, _FURTHEST)
    low, high = reach.min() / 1.1, reach.max() * 1.1
    plot.set(xscale="log", xlim=(low, high))
    step = int(np.ceil(22 * np.log2(high / low) / width))
    return [2.0**power for power in range(-6 * step, 6 * step, step) if low <= 2.0**power <= high]


def _plain_scale(plot: Axes, values: np.ndarray, width: float) -> list[float]:
    reach = np.append([-0.01, 0.01], values)
    low, high = reach.min() - np.ptp(reach) / 20, reach.max() + np.ptp(reach) / 20
    plot.set_xlim(low, high)
    ticks = MaxNLocator(max(int(width // 30), 1), steps=[1, 2, 5, 10]).tick_values(low, high)
    return [round(tick, 9) for tick in ticks if low <= tick <= high]


def _interval(plot: Axes, y: float, row: Row) -> None:
    low, high = plot.get_xlim()
    middle, lower, upper = np.clip(row.interval, low, high)
    ink: dict[str, Any] = {"color": row.colour, "clip_on": False}
    if len(row.studies):
        own = np.clip(row.studies, low, high)
        plot.vlines(own, y + 2, y + 4.6, color=SOFT, lw=0.5, clip_on=False)
    if row.marker == "D" and low < lower < upper < high:
        plot.fill([lower, middle, upper, middle], [y, y - 3.8, y, y + 3.8], lw=0, **ink)
    elif np.isfinite(middle):
        plot.plot([lower, upper], [y, y], lw=1, solid_capstyle="butt", **ink)
        plot.plot(middle, y, row.marker, ms=row.size, mew=0, **ink)
        for end, arrow in (lower, "<"), (upper, ">"):
            if end in (low, high):
                plot.plot(end, y, arrow, ms=3, mew=0, **ink)

"""The layout of curves over time: a title, a table of the groups, the plot and those at risk."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from ..core.subtypes.characterise.presentation import LARGEST_FAMILY
from .columns import MANY
from .lettering import LINE, widest, width_of, wrapped
from .sheet import AXIS_BELOW, Sheet, axis
from .tracks import Families, families_of

_STEPS = (1, 2, 3, 6, 12, 24, 36, 60, 120, 240)  # months
_TAIL = 0.015  # of the patients
_ROW = 8.0
_LEAST_PLOT, _FAMILY_PLOT, _FAMILY_WIDTH = 45, 70, 165


@dataclass
class Chart:
    """``draw(plot, group)`` adds one group's curves. ``table`` has a row of text for each group."""

    sheet: Sheet
    title: str
    tests: list[str]
    measure: Sequence[str]  # the y axis's name, and shorter ones
    table: pd.DataFrame
    table_note: str
    colours: Mapping[str, str]
    at_risk: Callable[[np.ndarray], pd.DataFrame]
    draw: Callable[[Axes, str], None]
    span: tuple[float, float]
    top: float = 1.0  # of the y axis

    def lay_out(self, families: Families, small_print: list[str]) -> None:
        if len(self.table) > MANY:
            self.sheet.caption(True, *small_print)
            self._by_family(families_of(families))
        else:
            self._as_one(small_print)

    def _as_one(self, small_print: list[str]) -> None:
        """Where the height is set, the table, the small print and then the numbers at risk give
        way, until the curves have half of it."""
        sheet, groups = self.sheet, list(self.table.index)
        names = self._names(groups, sheet.width)
        rows = _ROW * sum(map(len, names.values()))
        for table, caption, risks in ((1, 1, 1), (0, 1, 1), (0, 0, 1), (0, 0, 0)):
            sentences = small_print * caption + [self.table_note] * table
            above = self._heading_height + table * (rows + LINE + 2) + 3
            below = AXIS_BELOW + risks * (rows + 2)
            height = sheet.room(np.inf, sentences) - above - below
            if height >= sheet.height / 2 or np.isinf(height):
                break
        sheet.caption(True, *sentences)
        sheet.key("", {} if risks else {name: self.colours[name] for name in groups})
        natural = np.clip(above + below + sheet.footer + 6, 0.55 * sheet.width, 1.1 * sheet.width)
        height = sheet.open(above + natural + below, above + _LEAST_PLOT + below) - above - below
        self._heading()
        if table:
            self._table(names, self._heading_height + 1)
        self._panel(groups, names if risks else {}, (0, above, sheet.width, height))

    def _by_family(self, family: Mapping[str, str]) -> None:
        sheet, groups = self.sheet, self.table.index.to_series()
        panels = [
            (str(name), list(part))
            for name, own in groups.groupby(groups.map(lambda g: family.get(g, "")), sort=False)
            for part in np.array_split(own.to_numpy(), -(-len(own) // LARGEST_FAMILY))
        ]
        across = int(np.clip(sheet.width // _FAMILY_WIDTH, 1, len(panels)))
        width = (sheet.width + 8) / across - 8
        names = self._names(list(groups), width)
        titles = [sheet.lines(name, width, 2, bold=True) for name, _ in panels]
        above = LINE * max(map(len, titles)) + 5
        tables = np.array([_ROW * sum(len(names[g]) for g in own) for _, own in panels])
        rows = (
            np.maximum.reduceat(tables, np.arange(0, len(panels), across)) + above + AXIS_BELOW + 5
        )
        fixed = self._heading_height + rows.sum()
        body = sheet.open(fixed + _FAMILY_PLOT * len(rows), fixed + _LEAST_PLOT * len(rows))
        height = (body - fixed) / len(rows)
        tops = self._heading_height + np.cumsum(rows + height) - rows - height
        self._heading()
        for at, ((_, own), lines) in enumerate(zip(panels, titles, strict=True)):
            x, y = at % across * (width + 8), tops[at // across] + above
            sheet.block(x, y - 3 - LINE * len(lines) / 2, lines, bold=True)
            self._panel(own, names, (x, y, width, height))

    def _names(self, groups: list[str], width: float) -> dict[str, list[str]]:
        return {name: self.sheet.lines(name, 0.28 * width, 4) for name in groups}

    @cached_property
    def _lines(self) -> list[tuple[str, str]]:
        """The title on the left and the tests on the right, on one line where both fit."""
        width = self.sheet.width
        titles = wrapped(self.title, width, bold=True)
        tests = [line for test in self.tests for line in wrapped(test, width)]
        shared = bool(tests) and width_of(titles[-1], bold=True) + 6 + width_of(tests[0]) <= width
        rows = len(titles) + len(tests) - shared
        return list(zip(titles + [""] * rows, [""] * (rows - len(tests)) + tests, strict=False))

    @property
    def _heading_height(self) -> float:
        return LINE * len(self._lines)

    def _heading(self) -> None:
        for row, (title, test) in enumerate(self._lines):
            self.sheet.text(0, LINE * (row + 0.5), title, bold=True)
            self.sheet.text(self.sheet.width, LINE * (row + 0.5), test, "right")

    def _table(self, names: dict[str, list[str]], top: float) -> None:
        sheet, table = self.sheet, self.table
        left = max(widest(line for lines in names.values() for line in lines) + 10, 30)
        widths = pd.Series({key: widest([key, *table[key]]) + 6 for key in table})
        while left + widths.sum() > sheet.width and len(widths) > 1:
            widths = widths.drop(widths.index[-2])  # the last column matters most
        ys = self._rows(names, 0, top + LINE + 1)
        for key, x in (left + widths.cumsum()).items():
            for y, cell in zip([top + LINE / 2, *ys], [key, *table[key]], strict=True):
                sheet.text(x, y, cell, "right")

    def _rows(self, names: dict[str, list[str]], x: float, top: float) -> list[float]:
        """Write the groups' names with their swatches. Gives the middle of each first line."""
        ys = []
        for name, (first, *others) in names.items():
            ys.append(top + _ROW / 2)
            self.sheet.swatch(x, ys[-1], first, self.colours[name])
            for row, line in enumerate(others, 1):
                self.sheet.text(x + 8, ys[-1] + _ROW * row, line)
            top += _ROW * (1 + len(others))
        return ys

    def _panel(
        self, groups: list[str], names: dict[str, list[str]], box: tuple[float, float, float, float]
    ) -> None:
        sheet, (x, top, width, height), (start, end) = self.sheet, box, self.span
        most = widest(self.table["n"])
        inset = max(widest(line for own in names.values() for line in own) + 13 + most / 2, 28)
        left, width = x + inset, width - inset - max(most, 14) / 2
        times = _times(start, end, int(width // (most + 12)))
        plot = sheet.plot(left, top, width, height)
        for name in groups:
            self.draw(plot, name)
        plot.set(xlim=(start, end), ylim=(0, 1.02 * self.top))
        axis(plot, "bottom", "Months", {time: f"{time:g}" for time in times})
        shares = np.linspace(0, self.top, 6 if height > 70 else 3)
        axis(plot, "left", "", {y: f"{y:.0%}"[:-1] for y in shares})
        titles = (f"{name} (%)" for name in self.measure if name)
        title = next((title for title in titles if width_of(title) <= height + 6), "%")
        sheet.upright(left - 21, top + height / 2, title)
        if names:
            below = top + height + AXIS_BELOW
            heading = "Number at risk" if inset + width / 2 > 72 else "At risk"
            sheet.text(x, below - 3, heading, bold=True)
            ys = self._rows({name: names[name] for name in groups}, x, below + 2)
            xs = left + width * (times - start) / (end - start)
            for y, counts in zip(ys, self.at_risk(times).loc[groups].to_numpy(), strict=True):
                for middle, number in zip(xs, counts, strict=True):
                    sheet.text(middle, y, f"{number:,}", "center")


def last_month(at_risk: Callable[[np.ndarray], pd.DataFrame], last: float, patients: int) -> float:
    """The first whole year by which nearly everyone has left, so that a long tail gets no room."""
    years = np.arange(12, last, 12)
    counts = at_risk(years).sum()
    few = (counts[::-1].cummax() < _TAIL * patients)[::-1]
    return float(few.idxmax()) if few.any() else last


def _times(start: float, end: float, most: int) -> np.ndarray:
    span = end - start
    step = next((s for s in _STEPS if span // s < min(max(most, 2), 8)), 120 * (span // 240 + 1))
    return np.arange(start, end + 1e-9, step)

"""The similarities between clusters, over the ribbon of the subtypes that each threshold gives."""

from itertools import pairwise

import numpy as np
from matplotlib.figure import Figure

from ..core.prepare.text import count
from ..core.subtypes import Subtypes
from .flows import LABEL_BOX, Column, draw_flows, open_for
from .lettering import INK, LINE, SOFT, widest, width_of
from .page import COLUMN, FULL_WIDTH
from .sheet import AXIS_BELOW, HAIRLINE, Palette, Place, Sheet, Size, axis
from .tracks import subtype_sheet

_DENSITY, _RUG, _EDGE = 26.0, 6.0, 11.0
_BEND = 0.25  # of the narrower run, on each side of a border


def similarity(
    subtypes: Subtypes,
    *,
    palette: Palette = None,
    ax: Place = None,
    figsize: Size = None,
    caption: bool = True,
) -> Figure:
    """The density of the similarities between clusters, and the subtypes at each threshold.

    The axis is stretched so that each level has the same width. The subtypes in use are named,
    and the others where they first have room.
    """
    levels = len(subtypes.levels) if isinstance(subtypes, Subtypes) else 0
    inches = float(np.clip(1 + 0.65 * levels, COLUMN, FULL_WIDTH))
    sheet = subtype_sheet(subtypes, ax, figsize, inches, palette, present=False)
    who, steps = subtypes.studies.counted, subtypes.thresholds
    starts = steps[np.flatnonzero(np.diff(subtypes.state_of, prepend=-1))]
    columns = [Column.of(subtypes.at(start).labels, who, sheet) for start in starts]
    for coarser, finer in pairwise(columns):
        finer.follow(coarser)
    shown = int(np.searchsorted(starts, subtypes.threshold, side="right")) - 1
    between = "different studies" if len(subtypes.k) > 1 else "different parts of the cohort"
    sheet.caption(
        caption,
        f"Above, the similarities of clusters from {between}; ticks mark the "
        f"{count(len(subtypes.links), 'match', 'matches')} of this level. Below, "
        f"{count(int(who.sum()), 'patient')} by subtype at each threshold; grey ones have none.",
    )
    borders = _borders(subtypes, starts, shown, sheet.width - _EDGE - 8) + _EDGE
    widths, top = np.diff(borders), LINE + _DENSITY + _RUG + 5
    fixed, named = top + AXIS_BELOW + 2, columns[shown].named
    room = sheet.room(np.inf) - fixed
    columns[shown].label(sheet, dict.fromkeys(named, ""), widths[shown] - 8, room, bold=True)
    height = open_for(sheet, columns, fixed, max(0.35 * sheet.width, 130))

    bends = np.r_[0, _BEND * np.minimum(widths[:-1], widths[1:]), 0]
    lefts, rights = borders[:-1] + bends[:-1], borders[1:] - bends[1:]
    middles, unit = draw_flows(sheet, columns, lefts, rights, (top, height))
    for group, lines in columns[shown].labels.items():
        x, y = borders[shown : shown + 2].mean(), middles[shown][group]
        sheet.block(x, y, lines, "center", bold=True, bbox=LABEL_BOX)
    written = {columns[shown].names[group] for group in named}
    for at, column in enumerate(columns):
        for group in column.named:
            name = column.names[group]
            fits = width_of(name) + 2 <= widths[at] and unit * column.sizes[group] >= LINE
            if fits and name not in written:
                written.add(name)
                x = borders[at : at + 2].mean()
                sheet.text(x, middles[at][group], name, "center", bbox=LABEL_BOX)
    sheet.upright(_EDGE / 2 - 1, top + height / 2, "Patients")
    _scale(sheet, subtypes, np.append(starts, 1.0001), borders, top + height + 2)
    return sheet.figure


def _borders(subtypes: Subtypes, starts: np.ndarray, shown: int, width: float) -> np.ndarray:
    """Where each run of thresholds with one result begins, and where the last one ends."""
    runs = np.searchsorted(starts, subtypes.levels["threshold"].to_numpy(float), "right") - 1
    is_level = np.isin(np.arange(len(starts)), runs)
    weights = np.where(is_level, 1, 1 / max((~is_level).sum(), 3))
    widths = width * weights / weights.sum()
    # The names of the run that holds the threshold are all written.
    wanted = min(widest(subtypes.present, bold=True) + 10, 0.3 * width)
    if widths[shown] < wanted:
        widths *= (width - wanted) / (width - widths[shown])
        widths[shown] = wanted
    return np.append(0, np.cumsum(widths))


def _scale(
    sheet: Sheet, subtypes: Subtypes, starts: np.ndarray, borders: np.ndarray, bottom: float
) -> None:
    """All that stands on the stretched axis: the density, the matches, the threshold and ticks."""

    def place(thresholds: np.ndarray | float) -> np.ndarray:
        return np.interp(thresholds, starts, borders)

    plot = sheet.plot(borders[0], LINE, np.ptp(borders), bottom - LINE)
    plot.set(xlim=(borders[0], borders[-1]), ylim=(bottom, LINE))
    curve, floor = subtypes.density, LINE + _DENSITY + 1
    if len(curve):
        density = np.interp(subtypes.thresholds, curve["similarity"], curve["density"], 0, 0)
        x, y = place(subtypes.thresholds), floor - _DENSITY * density / (density.max() or 1)
        plot.fill_between(x, floor, y, color="#E6E7E9", lw=0)
        plot.plot(x, y, color=INK, lw=0.8, clip_on=False)
    sheet.upright(_EDGE / 2 - 1, floor - _DENSITY / 2, "Density")
    matches = place(subtypes.links["weight"].round(3).unique().astype(float))
    plot.vlines(matches, floor + 1.5, floor + _RUG - 1, color=SOFT, lw=0.3)
    ticks: dict[float, str] = {}
    for threshold in (0, 1, *starts[1:-1]):
        if all(abs(place(threshold) - other) >= 22 for other in ticks):
            ticks[float(place(threshold))] = f"{threshold:g}"
    axis(plot, "bottom", "Similarity between clusters" + " (stretched)" * (len(starts) > 2), ticks)

    at, words = float(place(subtypes.threshold)), f"Threshold {subtypes.threshold:g}"
    # It stops at the ribbon, where it would cross the names.
    plot.vlines(
        [at, at], [LINE, bottom - 2], [floor + _RUG + 3, bottom], color=INK, lw=2 * HAIRLINE
    )
    half = width_of(words, bold=True) / 2
    sheet.text(float(np.clip(at, half, sheet.width - half)), LINE / 2, words, "center", bold=True)

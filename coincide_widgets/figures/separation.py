"""Each level's separation beside what data with no groups give, to defend a number of subtypes."""

import numpy as np
from matplotlib.figure import Figure

from ..core.errors import InputError
from ..core.subtypes import Subtypes
from .lettering import INK, LINE, SOFT
from .page import COLUMN
from .sheet import AXIS_BELOW, HAIRLINE, Place, Size, axis
from .tracks import subtype_sheet

_NULL, _SEPARATE = "#D5D8DC", "#0072B2"


def separation(
    subtypes: Subtypes, *, ax: Place = None, figsize: Size = None, caption: bool = True
) -> Figure:
    """The deepest valley between each level's subtypes, and the range of unimodal simulations."""
    sheet = subtype_sheet(subtypes, ax, figsize, COLUMN, None, present=False)
    table = subtypes.separation.dropna()
    if table.empty:
        raise InputError(subtypes.explanation or "A single subtype has nothing to be parted from.")
    fills = {"separate": _SEPARATE, "partly separate": "#8FC3E4", "continuum": "white"}
    shown = {name.capitalize(): fill for name, fill in fills.items()}
    sheet.key("", shown | {"Simulations with no groups": _NULL})
    sheet.caption(
        caption,
        "A dot is the deepest valley in the density of patients that divides a level's subtypes.",
        "Above the dashed line, it is deeper than chance, allowing for the levels tried.",
    )
    left, top = 28, LINE / 2
    width, height = sheet.width - left - 4, sheet.open(0.6 * sheet.width, 100) - top - AXIS_BELOW
    plot, x = sheet.plot(left, top, width, height), np.arange(len(table))
    low = min(np.floor(table[["separation", "null_low"]].min(axis=None)), 0)
    high = np.ceil(table[["separation", "needed"]].max(axis=None) * 1.04 + 0.5)
    plot.bar(x, table["null_high"] - table["null_low"], 0.55, table["null_low"], color=_NULL)
    plot.axhline(table["needed"].iloc[0], color=SOFT, lw=HAIRLINE, ls=(0, (3, 2)))
    plot.scatter(x, table["separation"], 22, table["structure"].map(fills), edgecolors=INK, lw=0.6)
    plot.set(xlim=(-0.6, len(x) - 0.4), ylim=(low, high))
    step = int(np.ceil((high - low) / 6))
    axis(plot, "left", "", {z: f"{z:g}" for z in np.arange(0, high + 0.1, step)})
    axis(plot, "bottom", "Subtypes", dict(zip(x, table["subtypes"].astype(str), strict=True)))
    sheet.upright(left - 22, top + height / 2, "Depth of the valley (z)")
    return sheet.figure

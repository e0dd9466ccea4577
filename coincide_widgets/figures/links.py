"""The links between the studies' clusters: as a network."""

import numpy as np
import pandas as pd
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from scipy.spatial.distance import pdist

from ..core.data.palette import UNASSIGNED
from ..core.errors import InputError
from ..core.subtypes import Subtypes
from ..core.subtypes.network.layout import places_by_family
from .columns import MANY
from .lettering import INK, LINE, SOFT, look, width_of
from .page import COLUMN, FULL_WIDTH
from .sheet import Palette, Place, Size
from .tracks import families_of, need_subtypes, subtype_sheet

_NUMBERED = 8.5  # the diameter that a study's number needs
_LARGEST = 16


def network(
    subtypes: Subtypes,
    *,
    palette: Palette = None,
    ax: Place = None,
    figsize: Size = None,
    caption: bool = True,
) -> Figure:
    """Each study's clusters, and the links that reach the threshold, coloured by subtype.

    Where there is room, each cluster bears the number of its study.
    """
    need_subtypes(subtypes, present=False)
    inches = FULL_WIDTH if len(subtypes.present) > 2 * MANY else COLUMN
    sheet = subtype_sheet(subtypes, ax, figsize, inches, palette, present=False)
    nodes, edges = subtypes.nodes, subtypes.edges
    if nodes.empty:
        raise InputError(subtypes.explanation)
    sources, unit = nodes["study"], "studies"
    if "part" in nodes:
        sources, unit = sources + ", part " + nodes["part"].astype(str), "parts of the cohort"
    colours, alone = sheet.tint(subtypes.colours), subtypes.summary()["found_alone"].dropna()
    label = {
        name: f"{name} ({alone[name]})" if name in alone else name for name in subtypes.present
    }
    loose = {"in no subtype": UNASSIGNED} if nodes["subtype"].isna().any() else {}
    family = {label[name]: own for name, own in families_of(subtypes).items() if len(label) > MANY}
    sheet.family_keys("Subtype", {label[name]: colours[name] for name in label} | loose, family)
    sheet.caption(
        caption,
        f"A circle is a cluster of {nodes['size'].min():,} to {nodes['size'].max():,} patients, "
        f"and a line a similarity of at least {subtypes.threshold:g}.",
        f"In brackets, the {unit} that found a subtype alone." * bool(len(alone)),
    )
    numbers = {name: number for number, name in enumerate(sources.unique(), 1)}
    xy = nodes[["x", "y"]].to_numpy(float)
    if family:
        codes = pd.Series(range(len(label))).groupby(
            [family[n] for n in label.values()], sort=False
        )
        xy = places_by_family(nodes["subtype"].cat.codes.to_numpy(), codes.agg(list))
    xy = xy - (xy.min(axis=0) + xy.max(axis=0)) / 2
    natural = min(0.9 * sheet.width, 380)
    legend = "; ".join(f"{number}\u00a0{name}" for name, number in numbers.items()) + "."
    allowance = LINE * (1 + width_of(legend) // sheet.width)
    numbered = _fit(xy, sheet.width, sheet.room(natural + allowance) - allowance)[1] >= _NUMBERED
    sheet.caption(numbered, legend)
    height = sheet.open(natural, 70)
    xy, largest = _fit(xy, sheet.width, height)

    plot = sheet.plot(0, 0, sheet.width, height)
    plot.set(xlim=(-sheet.width / 2, sheet.width / 2), ylim=(-height / 2, height / 2))
    lines = xy[edges[["source", "target"]].to_numpy(int)]
    faint = float(np.clip(6 / np.sqrt(len(edges) + 1), 0.08, 0.7))
    plot.add_collection(LineCollection(list(lines), colors=SOFT, lw=0.5, alpha=faint, zorder=0))
    smallest = min(_NUMBERED if numbered else 3, largest)
    diameters = np.maximum(largest * np.sqrt(nodes["size"] / nodes["size"].max()), smallest)
    fills = [colours.get(name, UNASSIGNED) for name in nodes["subtype"]]
    plot.scatter(xy[:, 0], xy[:, 1], diameters**2, fills, edgecolors="white", lw=0.4)
    for name in subtypes.present if family else ():  # too many to tell by colour alone
        if len(own := xy[nodes["subtype"] == name]):
            above = np.median(own[:, 0]), own[:, 1].max() + largest / 2 + 1
            plot.text(*above, name, ha="center", **look(name, bold=True))
    if numbered:
        for (x, y), source, fill in zip(xy, sources, fills, strict=True):
            ink = INK if np.dot(to_rgb(fill), [0.3, 0.59, 0.11]) > 0.55 else "white"
            plot.text(x, y - 2.5, str(numbers[source]), ha="center", **look(colour=ink))
    return sheet.figure


def _fit(xy: np.ndarray, width: float, height: float) -> tuple[np.ndarray, float]:
    """The places in points, and the largest diameter at which no two nodes touch."""
    room = np.maximum(np.array([width, height]) - _LARGEST - LINE, 1)
    scales = room / np.maximum(np.ptp(xy, axis=0), 1e-9)
    xy = xy * np.minimum(scales, 1.5 * scales.min())
    return xy, float(np.clip(pdist(xy).min(initial=np.inf) - 1, 5, _LARGEST))

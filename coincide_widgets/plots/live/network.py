"""The network of clusters: a node is one study's cluster, sized by its patients."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from bokeh.models import ColumnDataSource
from bokeh.plotting import figure

from ...core.numerics.profiles import overlap
from ...core.subtypes import Subtypes
from ...core.subtypes.network.layout import islands, places_by_family
from ...core.subtypes.record import Record
from ...core.subtypes.result import record_of
from ..style import INK, add_hover, base_figure
from .focus import View, views
from .scene import (
    HEIGHT,
    LIVE,
    Frame,
    Scene,
    add_labels,
    group_colours,
    label_columns,
    largest_first,
    named,
)

_CANVAS_LINKS = 3000  # above this, WebGL draws faster
_ENDS = {"x0": ("x", "source"), "y0": ("y", "source"), "x1": ("x", "target"), "y1": ("y", "target")}


def network(subtypes: Subtypes) -> figure:
    """The clusters and their edges at the result's threshold, coloured by subtype.

    In brackets after a subtype's name are the studies that found it alone.
    """
    state = record_of(subtypes).state_at(subtypes.threshold)
    scene = network_scene(subtypes, [views(subtypes)[state]])
    plot, nodes = scene.still(), scene.frames[0]["nodes"]
    links = plot.select_one({"type": ColumnDataSource, "name": "links"})
    links.data = link_ends(nodes, subtypes.edges)
    return plot


def link_ends(nodes: Mapping[str, np.ndarray], links: Any) -> dict[str, np.ndarray]:
    """The segments between the ``source`` and the ``target`` of links."""
    return {end: nodes[axis][np.asarray(links[side], int)] for end, (axis, side) in _ENDS.items()}


def links_by_level(record: Record) -> list[dict[str, np.ndarray]]:
    """Each level's links, strongest first, so that a threshold keeps the first so many."""
    levels = record.network.nodes["level"].to_numpy()
    links = record.network.links.sort_values("weight", ascending=False, kind="stable")
    level = levels[links["source"].to_numpy(int)]
    return [
        {
            side: (links[side].to_numpy(int)[level == at] - levels.searchsorted(at)).astype("i4")
            for side in ("source", "target")
        }
        for at in range(len(record.network.patient_nodes))
    ]


def network_scene(subtypes: Subtypes, shown: Sequence[View]) -> Scene:
    """A frame for each view, with its level's clusters. The links are left to `link_ends`."""
    record = record_of(subtypes)
    nodes, levels = record.network.nodes, len(record.network.patient_nodes)
    xy = nodes[["x", "y"]].to_numpy() if len(nodes) else np.eye(2)
    (left, bottom), (right, top) = xy.min(axis=0), xy.max(axis=0)
    across, up = (left - 0.12, right + 0.12), (bottom - 0.06, top + 0.13)
    plot = base_figure(x_range=across, y_range=up, height=HEIGHT, min_border=0)
    plot.axis.visible = plot.grid.visible = False
    links = len(record.network.links) / levels
    plot.output_backend = "webgl" if links > _CANVAS_LINKS else "canvas"
    plot.segment(
        **{name: name for name in _ENDS},
        source=ColumnDataSource({name: [] for name in _ENDS}, name="links"),
        color=INK,
        alpha=float(np.clip(6 / np.sqrt(links + 1), 0.08, 0.6)),
    ).tags = [LIVE]

    by_level = [nodes[nodes["level"] == at] for at in range(levels)]
    columns, colours = [_columns(own) for own in by_level], group_colours(subtypes.colours)
    dots = plot.scatter(
        "x",
        "y",
        size="diameter",
        source=ColumnDataSource(
            {name: [] for name in (*columns[0], "group", "mostly")}, name="nodes"
        ),
        fill_color=colours,
        line_color="white",
        line_width=0.75,
        nonselection_alpha=0.35,
    )
    dots.tags = [LIVE]
    tips = {"Study": "@study", "Cluster": "@cluster", "Patients": "@patients"}
    add_hover(plot, tips | {"Mostly": "@mostly@share"}, dots)
    add_labels(
        plot, anchor="bottom_center", y_offset="lift", text_font_size="11px", text_color=colours
    )
    plot.select_one({"type": ColumnDataSource, "name": "labels"}).data["lift"] = []

    frames, names = [], subtypes.names
    for view in shown:
        level = record.level_of[view.state]
        codes = record.network.node_codes[view.state][by_level[level].index]
        alone = record.support(view.state)["found_alone"].dropna()
        notes = {names[code]: f"\u00a0({number:.0f})" for code, number in alone.items()}
        own = columns[level] | _places(view, codes, columns[level]["diameter"])
        # A network's patients may have a subtype though their cluster has none.
        members = record.network.patient_nodes[level], record.patient_codes[view.state]
        shared = overlap(*members, (len(nodes), len(names)))[1:][by_level[level].index]
        own["mostly"] = named(shared.argmax(axis=1) - 1, names)
        frames.append(_frame(own, codes, view, names, notes))
    return Scene(plot, frames)


def _places(view: View, codes: np.ndarray, diameter: Any) -> dict[str, np.ndarray]:
    """Where families take the place of the record's layout. Nodes out of focus are nowhere."""
    if not view.families:
        return {}
    if view.focus is None:
        xy = places_by_family(codes, view.families.values())
    else:
        inside = view.shown_as(codes) >= 0
        groups = [np.flatnonzero(codes[inside] == code) for code in np.unique(codes[inside])]
        xy = np.full((len(codes), 2), np.nan)
        xy[inside], diameter = islands(groups, np.arange(0)), 2 * diameter
    return {"x": xy[:, 0].astype("f4"), "y": xy[:, 1].astype("f4"), "diameter": diameter}


def _columns(nodes: pd.DataFrame) -> dict[str, Any]:
    sizes, largest = nodes["size"].to_numpy(), np.clip(110 / np.sqrt(len(nodes) or 1), 6, 24)
    parts = np.where(nodes["part"] > 0, ", part " + nodes["part"].astype(str), "")
    purity = nodes.get("purity", np.zeros(len(nodes)))
    return {
        "x": nodes["x"].to_numpy(np.float32),
        "y": nodes["y"].to_numpy(np.float32),
        "diameter": np.maximum(largest * np.sqrt(sizes / sizes.max(initial=1)), 4),
        "study": pd.Categorical(nodes["study"]),
        "cluster": pd.Categorical(nodes["cluster"].astype(str) + parts),
        "share": pd.Categorical([f" ({x:.0%})" if x else "" for x in purity]),
        "patients": sizes.astype(np.int32),
    }


def _frame(
    nodes: dict[str, Any],
    own: np.ndarray,
    view: View,
    names: list[str],
    notes: Mapping[str, str],
) -> Frame:
    """Nodes have the colours of their ``own`` codes, and the names that the view gives them."""
    codes = view.shown_as(own)
    x, y, diameter = (nodes[name] for name in ("x", "y", "diameter"))
    present = largest_first(codes)
    topmost = [np.where(codes == code, y, -np.inf).argmax() for code in present]
    labels = {
        "x": np.array([np.median(x[codes == code]) for code in present]),
        "y": y[topmost],
        "lift": -diameter[topmost] / 2 - 2,
        **label_columns(present, names, lambda name: view.title(name) + notes.get(name, "")),
    }
    return {"nodes": nodes | {"group": named(own, names)}, "labels": labels}

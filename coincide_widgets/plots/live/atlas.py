"""The map of patients, coloured by groups or by a measure."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from bokeh.core.properties import value
from bokeh.models import (
    ColorBar,
    ColumnDataSource,
    HoverTool,
    LassoSelectTool,
    Legend,
    LegendItem,
    LinearColorMapper,
    PanTool,
    WheelZoomTool,
)
from bokeh.plotting import figure
from bokeh.transform import transform

from ...core.data.palette import colours_of
from ...core.maps import Atlas
from ..style import COLD_TO_HOT, FONT, UNASSIGNED, base_figure
from .focus import MOST_AT_ONCE
from .scene import (
    DOTS,
    LIVE,
    ON_WHITE,
    PATIENTS,
    Frame,
    Scene,
    add_labels,
    group_colours,
    label_columns,
    largest_first,
    named,
)

_CANVAS_POINTS = 5000  # above this, WebGL draws faster
_MOST_LEGEND_ITEMS = 25
_SMALL_LABELS = {"text_font_size": "10px", "padding": (1, 0), "background_fill_alpha": 0.55}


def cancer_map(atlas: Atlas, colours: pd.Series | None = None) -> figure:
    """The map, coloured by its clusters or by a Series along ``atlas.studies.index``.

    Numbers get a colour bar, and other values a legend.
    """
    if colours is None:
        return cluster_scene(atlas).still()
    return coloured_scene(atlas, colours).still()


def cluster_scene(atlas: Atlas, *, identify: bool = True) -> Scene:
    """The map coloured by its own clusters."""
    codes = [atlas.labels.cat.codes.to_numpy()]
    return map_scene(atlas, codes, colours_of(atlas.labels), "Cluster", identify=identify)


def map_scene(
    atlas: Atlas,
    states: Sequence[np.ndarray] | np.ndarray,
    colours: Mapping[str, str],
    title: str,
    *,
    identify: bool = True,
    named_as: Sequence[np.ndarray] | None = None,
) -> Scene:
    """The map with one frame for each array of positions in ``colours``, and the groups named.

    ``named_as`` leaves out, with -1, the groups that a frame does not name.
    """
    names, fill = list(colours), group_colours(colours)
    plot = _points(atlas, "group", [""] * len(atlas.coordinates), fill, title)
    _identify(plot, atlas, identify)
    crowded = any(len(largest_first(codes)) > MOST_AT_ONCE for codes in states)
    add_labels(plot, **ON_WHITE | (_SMALL_LABELS if crowded else {}))
    pairs = zip(states, states if named_as is None else named_as, strict=True)
    return Scene(plot, [_frame(atlas.coordinates, *pair, names) for pair in pairs])


def coloured_scene(atlas: Atlas, values: pd.Series, *, identify: bool = True) -> Scene:
    """The map coloured by values that do not follow the threshold."""
    title = str(values.name or "Value")
    if values.dtype.kind in "fiu":
        plot = _by_measure(atlas, values.to_numpy(np.float32, na_value=np.nan), title)
    elif (groups := values.astype("category")).nunique() >= _MOST_LEGEND_ITEMS:
        codes = [groups.cat.codes.to_numpy()]  # too many for a key, so they are named in place
        return Scene(map_scene(atlas, codes, colours_of(groups), title, identify=identify).still())
    else:
        plot = _by_category(atlas, groups, title)
    _identify(plot, atlas, identify)
    return Scene(plot)


def _by_measure(atlas: Atlas, values: np.ndarray, title: str) -> figure:
    known = values[np.isfinite(values)]
    low, high = np.percentile(known, [2, 98]) if len(known) else (0, 1)
    if low < 0 < high:
        low, high = -max(-low, high), max(-low, high)
    mapper = LinearColorMapper(
        palette=COLD_TO_HOT, low=float(low), high=float(high), nan_color=UNASSIGNED + "40"
    )
    mapper.tags = [PATIENTS]
    plot = _points(atlas, "value", values, transform("value", mapper), title)
    if lacking := len(values) - len(known):
        title += f"; grey: {lacking:,} not measured"
    bar = ColorBar(color_mapper=mapper, title=title, height=8, padding=4, title_text_font=FONT)
    bar.update(title_text_font_style="normal", title_text_font_size="11px")
    plot.add_layout(bar, "below")
    return plot


def _by_category(atlas: Atlas, values: pd.Series, title: str) -> figure:
    names = [str(name) for name in values.cat.categories]
    none = "none"
    while none in names:
        none = f"({none})"
    column = values.cat.rename_categories(names).astype(object).fillna(none).tolist()
    colours = colours_of(values)
    fill = group_colours(colours)
    plot = _points(atlas, "group", column, fill, title)
    present = set(column)
    keyed = [name for name in (*colours, none) if name in present]
    # A legend draws only glyphs that have data, so each swatch gets a point that is nowhere.
    nowhere = np.full(len(keyed), np.nan)
    source = ColumnDataSource({"x": nowhere, "y": nowhere, "group": keyed})
    keys = plot.scatter("x", "y", source=source, fill_color=fill, line_color=None)
    items = [
        LegendItem(label=value(name), renderers=[keys], index=row) for row, name in enumerate(keyed)
    ]
    columns = max(1, 300 // (26 + 6 * max(map(len, keyed))))
    legend = Legend(items=items, ncols=columns, border_line_color=None)
    legend.update(label_text_font_size="11px", label_height=12, glyph_height=14, glyph_width=14)
    legend.update(padding=2, margin=2, spacing=0, location="center")
    plot.add_layout(legend, "below")
    return plot


def _points(atlas: Atlas, column: str, values: Any, fill: Any, title: str) -> figure:
    xy = atlas.coordinates.astype(np.float32)
    plot = base_figure(height=440, match_aspect=True, min_border=2)
    plot.axis.visible = plot.grid.visible = False
    plot.output_backend = "webgl" if len(xy) > _CANVAS_POINTS else "canvas"
    studies = np.array(atlas.studies.names, dtype=object)[atlas.studies.study_codes].tolist()
    columns = {"x": xy[:, 0], "y": xy[:, 1], "study": studies, column: values}
    dots = plot.scatter(
        "x",
        "y",
        source=ColumnDataSource(columns, name="points"),
        size=float(np.clip(200 / np.sqrt(len(xy)), 2, 8)),
        fill_color=fill,
        line_color=None,
        nonselection_alpha=0.3 if column == "group" else 0.5,  # a measure must stay readable
        name="dots",
    )
    dots.tags = [LIVE, DOTS]
    for axis in (plot.x_range, plot.y_range):
        axis.update(renderers=[dots], range_padding=0.06)
    shown = "@value{0.00}" if column == "value" else "@group"
    hover = HoverTool(
        renderers=[dots], tooltips=[("Study", "@study"), (title[:40], shown)], limit=3, name="hover"
    )
    lasso = LassoSelectTool(renderers=[dots], continuous=False, name="lasso")
    plot.add_tools(hover, lasso, PanTool(name="pan"), WheelZoomTool(name="zoom"))
    plot.toolbar.active_drag = lasso
    return plot


def _identify(plot: figure, atlas: Atlas, wanted: bool) -> None:
    if wanted:
        points = plot.select_one({"type": ColumnDataSource, "name": "points"})
        points.data["sample"] = atlas.studies.index.get_level_values("sample").tolist()
        hover = plot.select_one(HoverTool)
        hover.tooltips = [("Sample", "@sample"), *hover.tooltips]


def _frame(xy: np.ndarray, codes: np.ndarray, shown: np.ndarray, names: Sequence[str]) -> Frame:
    present = largest_first(shown)
    centres = np.array([np.median(xy[shown == code], axis=0) for code in present]).reshape(-1, 2)
    return {
        "points": {"group": named(codes, names)},
        "labels": {"x": centres[:, 0], "y": centres[:, 1]} | label_columns(present, names),
    }

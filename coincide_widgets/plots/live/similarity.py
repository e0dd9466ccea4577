"""The density of similarities between clusters, with the threshold and what each value gives."""

from collections.abc import Mapping, Sequence

import numpy as np
from bokeh.models import FixedTicker, Span
from bokeh.plotting import figure

from ...core.subtypes import Subtypes
from ...core.subtypes.result import record_of
from ..style import INK, base_figure
from .axis import Axis
from .focus import View, views
from .ribbon import add_ribbon
from .scene import HEIGHT, ON_WHITE, Frame, Scene, add_labels, largest_first

# From the bottom up, as shares of the figure's height.
_LEVELS = 0.05
_RIBBON = (0.11, 0.72)
_RUG = (0.735, 0.76)
_DENSITY = (0.77, 0.9)


def similarity(subtypes: Subtypes) -> figure:
    """The density of similarities, a rug of possible edges, and the subtypes at each threshold.

    The axis is stretched where the subtypes change. Levels are numbered: in a disc if solid, and
    with a star if suggested. The branches at the result's threshold are named.
    """
    state = record_of(subtypes).state_at(subtypes.threshold)
    return similarity_scene(subtypes, [views(subtypes)[state]]).still()


def similarity_scene(subtypes: Subtypes, shown: Sequence[View]) -> Scene:
    """A frame for each view, which names its branches."""
    record = record_of(subtypes)
    axis = Axis.of(record)
    label = "Similarity threshold" + " (stretched)" * (len(axis.states) > 1)
    plot = base_figure(label, x_range=(0, 1), y_range=(0, 1), height=HEIGHT)
    plot.update(min_border_left=14, min_border_right=14, min_border_bottom=0)
    plot.yaxis.visible = plot.grid.visible = False
    ticks = axis.ticks()
    plot.xaxis.update(ticker=FixedTicker(ticks=sorted(ticks)), major_label_overrides=ticks)
    plot.xaxis.update(major_label_text_font_size="10px", axis_label_standoff=2)

    x, curve = axis.place(subtypes.thresholds), record.network.density
    density = np.interp(subtypes.thresholds, curve["similarity"], curve["density"], 0, 0)
    height = _DENSITY[0] + np.ptp(_DENSITY) * density / (density.max() or 1)
    plot.varea(x=x, y1=_DENSITY[0], y2=height, color=INK, alpha=0.2)
    plot.line(x, height, color=INK, width=1.5, visible=bool(density.any()))

    rug = np.unique(axis.place(record.network.links["weight"].to_numpy(float)).round(3))
    plot.segment(x0=rug, x1=rug, y0=_RUG[0], y1=_RUG[1], color=INK, alpha=0.5)
    middles = add_ribbon(plot, subtypes, axis, _RIBBON) if record.names else []
    if record.levels:
        _number_levels(plot, subtypes, axis)
    elif record.names:
        words = {"text_font_size": "10px", "text_color": INK, "text_baseline": "middle"}
        plot.text([0], [_LEVELS], ["Patients by subtype"], **words)
    at = float(axis.place(subtypes.threshold))
    plot.add_layout(Span(location=at, dimension="height", line_width=2, name="threshold"))
    add_labels(
        plot, **ON_WHITE | {"padding": (2, 0), "text_font_size": "10px", "background_fill_alpha": 1}
    )
    names = subtypes.names
    return Scene(plot, [_branches(view, axis, middles, names) for view in shown if middles])


def _branches(
    view: View, axis: Axis, middles: Sequence[Mapping[int, float]], names: Sequence[str]
) -> Frame:
    run = int(np.argmax(axis.states == view.state))
    codes, y = np.array([*middles[run]], int), np.array([*middles[run].values()])
    shown, present = view.shown_as(codes), largest_first(view.patient_codes)
    present = present[np.isin(present, shown)]
    labels = {
        "x": np.full(len(present), axis.runs[run : run + 2].mean()),
        "y": np.array([y[shown == code].mean() for code in present]),
        "text": [view.title(names[code]) for code in present],
    }
    return {"labels": labels | {"group": labels["text"]}}


def _number_levels(plot: figure, subtypes: Subtypes, axis: Axis) -> None:
    levels, runs = subtypes.levels, axis.runs
    x = ((runs[:-1] + runs[1:]) / 2)[: len(levels)]
    numbers = levels.index.astype(str) + np.where(levels["suggested"], "★", "")
    solid, wide = levels["solid"].to_numpy(), np.where(levels["suggested"], 26, 16)
    pill = {"height": 16, "width_units": "screen", "height_units": "screen", "border_radius": 8}
    look = {"line_color": INK, "fill_color": "#5B6068", "fill_alpha": solid.astype(float)}
    plot.rect(x, _LEVELS, wide, **pill, **look)
    words = {"text_font_size": "10px", "text_align": "center", "text_baseline": "middle"}
    for which, ink in (solid, "white"), (~solid, INK):
        plot.text(x[which], _LEVELS, list(numbers[which]), text_color=ink, y_offset=1, **words)

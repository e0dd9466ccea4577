"""Forest plots: a row for each estimate, with its 95% interval."""

from typing import Any

import numpy as np
import pandas as pd
from bokeh.models import FixedTicker, NoOverlap, Span
from bokeh.plotting import figure

from .style import INK, add_hover, rows_figure, short_labels

_WIDEST_RATIO = 32
_MOST_ROWS = 60  # more are drawn closer together, and not all named


def forest(
    table: pd.DataFrame, x_label: str, measure: str, none: float | None = None, **options: Any
) -> figure:
    """From ``name``, ``value``, ``lower`` and ``upper``, with a line at the value of no effect.

    ``colour``, ``size`` and ``marker`` may give each row's look.
    """
    look = {"colour": INK, "size": 9, "marker": "square"}
    data = look | dict(table.filter(["name", "value", "lower", "upper", "patients", *look]).items())
    table = pd.DataFrame(data).assign(row=short_labels(table["name"]))
    height = 56 + 25 * ("title" in options) + 22 * min(len(table), _MOST_ROWS)
    plot = rows_figure(list(table["row"]), x_label, height=height, **options)
    if len(table) > _MOST_ROWS:
        plot.yaxis.major_label_policy = NoOverlap()
    if none is not None:
        plot.add_layout(Span(location=none, dimension="height", line_color=INK, line_dash="dashed"))
    source = table.dropna(subset="value").to_dict("list")
    plot.segment("lower", "row", "upper", "row", source=source, color="colour", line_width=2)
    marks = plot.scatter("value", "row", "size", marker="marker", color="colour", source=source)
    tips = {"": "@name", measure: "@value{0.00} (@lower{0.00} to @upper{0.00})"}
    if "patients" in table and table["patients"].notna().all():
        tips["Patients"] = "@patients"
    add_hover(plot, tips, marks)
    unknown = list(table["row"][table["value"].isna()])
    words = {"text_color": INK, "text_font_size": "11px", "text_baseline": "middle", "x_offset": 6}
    plot.text([none] * len(unknown), unknown, ["no estimate"] * len(unknown), **words)
    return plot


def ratio_forest(table: pd.DataFrame, measure: str = "Hazard ratio") -> figure:
    """A `forest` of each row's ``hazard_ratio``, on a log scale."""
    ends = table[["lower", "upper"]].clip(1 / _WIDEST_RATIO, _WIDEST_RATIO)
    reach = pd.concat([ends["lower"], ends["upper"], table["hazard_ratio"], pd.Series([0.5, 2])])
    limits = reach.min() / 1.1, reach.max() * 1.1
    table, label = table.assign(value=table["hazard_ratio"]), f"{measure}, with 95% limits"
    plot = forest(table, label, measure, 1, x_axis_type="log", x_range=limits)
    doublings = np.arange(-10, 11, 1 if limits[1] / limits[0] < 300 else 2)
    plot.xaxis.ticker = plot.xgrid.ticker = FixedTicker(ticks=list(2.0**doublings))
    plot.xaxis.major_label_overrides = {2.0**n: f"{2.0**n:.3g}" for n in doublings.tolist()}
    return plot


def pooled_last(rows: pd.DataFrame) -> pd.DataFrame:
    """Each ``study`` as a square that grows with its precision, and the last row as a diamond."""
    errors = rows["se"].iloc[:-1]
    sizes, markers = 4 + 7 * (errors.min() / errors).fillna(0), ["square"] * len(errors)
    return rows.assign(name=rows["study"], size=[*sizes, 16], marker=[*markers, "diamond"])

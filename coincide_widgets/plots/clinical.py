"""Figures of what groups are made of, and of what goes with them."""

import numpy as np
import pandas as pd
from bokeh.models import ColumnDataSource, Range1d
from bokeh.plotting import figure
from bokeh.transform import jitter

from ..core.clinical import Associations, Composition, GroupDifferences
from ..core.clinical.association.explain import SIGNIFICANT
from ..core.data.palette import colours_of
from ..core.numerics.profiles import evenly_spaced
from .style import INK, add_hover, add_legend, colour_bar, rows_figure, short_labels, value_colour

_MOST_DOTS = 300


def make_up(result: Composition) -> figure:
    """Each group as a bar, split by the shares of its patients' clinical values."""
    counts, shares = result.counts, result.shares
    rows = short_labels(f"{name} ({n:,})" for name, n in counts.sum(axis=1).items())
    height = max(56 + 26 * len(rows), 30 + 17 * len(result.levels))
    plot = rows_figure(rows, "Share of the group's patients (%)", x_range=(0, 100), height=height)
    right = 100 * shares.cumsum(axis=1)
    legends = short_labels(result.levels)
    for code, level in enumerate(result.levels):
        data = {
            "row": rows,
            "group": list(counts.index),
            "value": [level] * len(rows),
            "left": (right[level] - 100 * shares[level]).to_numpy(),
            "right": right[level].to_numpy(),
            "patients": counts[level].to_numpy(),
            "share": shares[level].to_numpy(),
            "cell": [f"{result.categories.index(name)} {code}" for name in counts.index],
        }
        bars = {"fill_color": value_colour(code), "line_color": "white", "line_alpha": 0.5}
        plot.hbar("row", 0.78, "right", "left", source=data, legend_label=legends[code], **bars)
    add_hover(plot, {"Group": "@group", "Value": "@value", "Patients": "@patients (@share{0%})"})
    add_legend(plot, "right")
    return plot


def association_heatmap(result: Associations, top: int = 20) -> figure:
    """The strongest features × groups, coloured by effect. A dot marks an FDR under 5%."""
    cells = result.strongest(top)
    highest = cells.loc[cells.groupby("feature")["effect"].idxmax()].set_index("feature")["group"]
    features = sorted(cells["feature"].unique(), key=lambda row: result.groups.index(highest[row]))
    tips = {"Effect": "@effect{+0.00}", "FDR": "@fdr", "Patients": "@patients"}
    plot, source = _heatmap(cells, features, list(result.groups), ("effect", -1, 1), tips)
    marked = pd.DataFrame(source.data)[cells["fdr"].to_numpy() < SIGNIFICANT]
    plot.scatter(list(marked["column"]), list(marked["row"]), size=5, color="#222222")
    return plot


def group_differences(result: GroupDifferences, top: int = 20) -> figure:
    """The features that differ most × groups, coloured by mean percentile within studies."""
    shown = 100 * result.percentiles.head(top).rename_axis(columns="group")
    cells = shown.melt(value_name="percentile", ignore_index=False).dropna().reset_index()
    tips = {"Mean percentile": "@percentile{0}"}
    return _heatmap(cells, list(shown.index), list(shown.columns), ("percentile", 0, 100), tips)[0]


def _heatmap(
    cells: pd.DataFrame,
    features: list[str],
    groups: list[str],
    scale: tuple[str, float, float],
    tips: dict[str, str],
) -> tuple[figure, ColumnDataSource]:
    rows, columns = (dict(zip(n, short_labels(n), strict=True)) for n in (features, groups))
    placed = cells.assign(row=cells["feature"].map(rows), column=cells["group"].map(columns))
    source = ColumnDataSource({name: values.tolist() for name, values in placed.items()})
    tilted = sum(map(len, columns.values())) > 36
    height = max(40 + 18 * len(rows), 130) + 50 * tilted
    layout = {"x_range": list(columns.values()), "x_axis_location": "above", "height": height}
    plot = rows_figure(list(rows.values()), "", 18, **layout)
    field, low, high = scale
    fill = {"field": field, "transform": colour_bar(plot, field.capitalize(), low, high)}
    tiles = plot.rect("column", "row", 0.97, 0.92, source=source, fill_color=fill, line_color=None)
    plot.xaxis.update(major_tick_line_color=None, axis_line_color=None)
    plot.xaxis.major_label_orientation = 0.8 * tilted
    add_hover(plot, {"Feature": "@feature", "Group": "@group"} | tips, tiles)
    return plot, source


def feature_by_group(result: Associations, feature: str) -> figure:
    """One feature in each group: bars for yes or no, else boxes. Studies are pooled."""
    table = result.values(feature)
    grouped = table.groupby("group", observed=True)["value"]
    sizes = grouped.size()
    rows = short_labels(f"{name} ({n:,})" for name, n in sizes.items())
    colours = list(sizes.index.astype(str).map(colours_of(result.categories)))
    data = {"row": rows, "colour": colours}
    if table["value"].dtype == bool:
        data |= {"share": (100 * grouped.mean()).tolist(), "patients": grouped.sum().tolist()}
        plot = rows_figure(rows, "Share of patients (%)", 30, x_range=Range1d(0, 100))
        plot.hbar("row", 0.7, "share", source=ColumnDataSource(data), color="colour")
        add_hover(plot, {"Patients": "@patients (@share{0}%)"})
        return plot

    plot = rows_figure(rows, "Value", 40)
    for row, tint, (_, values) in zip(rows, colours, grouped, strict=True):
        # Evenly spaced order statistics stand for a large group, and keep its extremes.
        dots = np.sort(values)[evenly_spaced(len(values), _MOST_DOTS)]
        source = ColumnDataSource({"value": dots, "row": [row] * len(dots)})
        spread = jitter("row", 0.5, range=plot.y_range)
        plot.scatter(
            "value", spread, source=source, size=3.5, color=tint, alpha=0.45, line_color=None
        )
    quantiles = {"low": 0.05, "first": 0.25, "median": 0.5, "third": 0.75, "high": 0.95}
    source = ColumnDataSource(
        data | {name: grouped.quantile(q).tolist() for name, q in quantiles.items()}
    )
    for start, end in (("low", "first"), ("third", "high")):
        plot.segment(start, "row", end, "row", source=source, color=INK)
    boxes = plot.hbar("row", 0.66, "third", "first", source=source, color="colour", fill_alpha=0.15)
    plot.hbar("row", 0.66, "median", "median", source=source, color="colour", line_width=3)
    tips = {"Median": "@median", "Quartiles": "@first to @third", "5% to 95%": "@low to @high"}
    add_hover(plot, tips, boxes)
    return plot

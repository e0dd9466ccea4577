"""Figures of a map's sweep, of new samples on it, and of its match with another map."""

from typing import Literal

import numpy as np
import pandas as pd
from bokeh.layouts import column, row
from bokeh.models import (
    CategoricalColorMapper,
    ColumnDataSource,
    HoverTool,
    LayoutDOM,
    NumeralTickFormatter,
    Title,
)
from bokeh.plotting import figure

from ..core.maps import Atlas, Depletion, Matching, Placement, Sweep
from .live.atlas import cancer_map
from .style import FONT, INK, add_hover, add_legend, base_figure, colour, value_colour

_SCORES = {
    "pnmi": "pNMI (higher is better)",
    "enmi": "eNMI (lower is better)",
    "cnmi": "cNMI (higher is better)",
}
_METHODS = {"map": "map cluster", "nearest": "nearest patient", "forest": "random forest"}
_FADED = 0.12


def sweep_scores(sweep: Sweep) -> LayoutDOM:
    """Each score's mean and SD by share of genes, a line for each number of components."""
    table = sweep.table
    shares, counts = sorted(set(table["gene_share"])), sorted(set(table["components"]))
    dodge = (np.searchsorted(counts, table["components"]) - (len(counts) - 1) / 2) / len(counts)
    table = table.assign(
        setting=table.index, x=np.searchsorted(shares, table["gene_share"]) + 0.5 * dodge
    )
    plots = []
    for score in (score for score in _SCORES if table[score].notna().any()):
        plot = base_figure(height=130, x_range=(-0.5, len(shares) - 0.5), min_border_left=50)
        _title(plot, _SCORES[score])
        plot.xaxis.ticker = list(range(len(shares)))
        plot.xaxis.major_label_overrides = {i: f"{s * 100:g}%" for i, s in enumerate(shares)}
        plot.yaxis.ticker.desired_num_ticks = 3
        mean, spread = table[score], table[f"{score}_sd"].fillna(0)
        scored = table.assign(y=mean, low=mean - spread, high=mean + spread)
        items = []
        for code, count in enumerate(counts):
            source = ColumnDataSource(scored[scored["components"] == count])
            plot.line("x", "y", source=ColumnDataSource(dict(source.data)), color=colour(code))
            plot.segment("x", "low", "x", "high", source=source, color=colour(code))
            dots = plot.scatter("x", "y", source=source, size=9, color=colour(code))
            items.append((f"{count} components" if count else "no PCA", [dots]))
        tips = {"Genes": "@genes", "Components": "@components", "Score": "@y{0.00}"}
        add_hover(plot, tips | {"Clusters": "@clusters{0.0}"}, *(dots for _, (dots,) in items))
        plots.append(plot)
    plots[-1].xaxis.axis_label = "Share of the genes"
    plots[-1].height += 55
    add_legend(plots[-1], "below", items)
    return column(*plots, sizing_mode="stretch_width")


def placed_samples(atlas: Atlas, placement: Placement, sample: str | None = None) -> figure:
    """New samples on the faded map. Lines join a chosen ``sample`` to its nearest patients."""
    plot = _faded_map(atlas, np.full(len(atlas.codes), 0.2), height=360)
    table = placement.table.dropna(subset="x")
    if sample in set(table["sample"]):
        own = placement.neighbours[placement.neighbours["sample"] == sample]
        rows = atlas.studies.index.get_indexer(pd.MultiIndex.from_frame(own[["study", "patient"]]))
        x, y = table.loc[table["sample"] == sample, ["x", "y"]].to_numpy()[0]
        ends_x, ends_y = atlas.coordinates[rows].T
        plot.segment(np.full(len(rows), x), np.full(len(rows), y), ends_x, ends_y, color=INK)
        plot.scatter([x], [y], size=22, fill_color=None, line_color=INK, line_width=2)
    table = table[["sample", "x", "y", "confidence", "outside"]].assign(
        cluster=table["cluster"].astype(str),
        fill=np.array([value_colour(c) for c in table["cluster"].cat.codes], object),  # even none
    )
    size = float(np.clip(170 / np.sqrt(len(table) or 1), 8, 16))
    inside, outside = (ColumnDataSource(table[table["outside"] == flag]) for flag in (False, True))
    marks = [
        plot.scatter("x", "y", source=inside, marker="diamond", size=size, fill_color="fill"),
        plot.scatter("x", "y", source=outside, marker="x", size=0.8 * size, line_width=2),
    ]
    marks[0].glyph.line_color, marks[1].glyph.line_color = INK, "#D55E00"
    tips = {"New sample": "@sample", "Cluster": "@cluster", "Confidence": "@confidence{0%}"}
    add_hover(plot, tips, *marks, limit=3)
    kinds = zip(("new sample", "outside: fits no cluster"), marks, strict=True)
    add_legend(
        plot, "below", [(name, [mark]) for name, mark in kinds if len(mark.data_source.data["x"])]
    )
    labels = plot.select_one({"type": ColumnDataSource, "name": "labels"})
    plot.renderers = sorted(plot.renderers, key=lambda renderer: renderer.data_source is labels)
    return plot


def depletion_curve(result: Depletion) -> figure:
    """How many removed patients return to their cluster, by how many of it were left."""
    plot = base_figure(
        f"Patients of {result.cluster} left on the map", "Return to it", y_range=(-0.04, 1.04)
    )
    plot.yaxis.formatter = NumeralTickFormatter(format="0%")
    means, items = result.table.sort_values("left"), []
    for code, (name, label) in enumerate(_METHODS.items()):
        runs = result.runs
        plot.scatter(runs["left"], runs[name], size=6, color=colour(code), alpha=0.5)
        dash = ("solid", "dotted", "dashed")[code]
        line = plot.line(
            means["left"], means[name], color=colour(code), line_width=2, line_dash=dash
        )
        items.append((label, [line]))
    add_legend(plot, "below", items)
    return plot


def matched_maps(
    matching: Matching, cluster: str | None = None, side: Literal["first", "second"] = "first"
) -> LayoutDOM:
    """The two maps side by side, the second's clusters in the colours of their best matches.

    A ``cluster`` of one ``side`` is lit, and so are its matches.
    """
    atlases = {"first": matching.first, "second": matching.second}
    pairs = matching.table.sort_values(side, key=lambda names: names != cluster, kind="stable")
    plots = []
    for name, atlas in atlases.items():
        lit = [cluster] if name == side else pairs.loc[pairs[side] == cluster, name]
        alpha = np.where(atlas.labels.isin(lit), 1, 1 if cluster is None else _FADED)
        plot = _faded_map(atlas, alpha, height=290)
        points = plot.select_one({"type": ColumnDataSource, "name": "points"})
        points.data["choice"] = [f"{name} {label}" for label in atlas.labels]
        if name == "second":
            best = pairs.drop_duplicates("second").set_index("second")["first"]
            codes = pd.Index(matching.first.names).get_indexer(best.reindex(atlas.names))
            mapper = plot.select_one(CategoricalColorMapper)
            mapper.palette = [value_colour(code) for code in codes]
        studies = atlas.studies.names
        _title(plot, f"{name.title()}: {studies[0] if len(studies) == 1 else 'several studies'}")
        plot.update(outline_line_color=INK, outline_line_alpha=0.3)
        plots.append(plot)
    return row(*plots, sizing_mode="stretch_width", spacing=8)


def _faded_map(atlas: Atlas, alpha: np.ndarray, height: int) -> figure:
    plot = cancer_map(atlas)
    plot.height = height
    plot.toolbar.active_drag = None
    plot.tools = list(plot.select(HoverTool))
    points = plot.select_one({"type": ColumnDataSource, "name": "points"})
    points.data["alpha"] = alpha
    dots = next(renderer for renderer in plot.renderers if renderer.data_source is points)
    dots.glyph.fill_alpha = "alpha"
    dots.nonselection_glyph = None
    return plot


def _title(plot: figure, words: str) -> None:
    plot.title = Title(text=words, text_font=FONT, text_font_size="12px", text_font_style="normal")

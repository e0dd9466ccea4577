"""Figures of consensus clustering, of subtypes' stability, and of the paper's simulations."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from bokeh.layouts import column, row
from bokeh.models import Column, Range1d
from bokeh.plotting import figure

from ..core.errors import InputError
from ..core.numerics.profiles import evenly_spaced
from ..core.simulate import SCENARIOS
from ..core.subtypes import Consensus, Evidence, Subtypes
from ..core.subtypes.network.consensus import AMBIGUOUS
from .style import DIVERGING, INK, add_hover, base_figure, colour, colour_bar

_MOST_PIXELS = 300


def consensus_heatmap(consensus: Consensus, k: int) -> figure:
    """How often each two patients were clustered together, ordered by cluster."""
    matrix = consensus.matrix(k).to_numpy()
    labels = consensus.labels(k).to_numpy()[consensus.resampled]
    same = labels[:, None] == labels
    order = np.lexsort((-(matrix * same).sum(axis=1), labels))
    count = len(order)
    shown = order[evenly_spaced(count, _MOST_PIXELS)]

    plot = base_figure("Cluster", x_range=(0, count), y_range=(0, count), height=340)
    plot.update(sizing_mode="fixed", width=390)
    mapper = colour_bar(plot, "Clustered together (%)", 0, 100, ("#F2F5F8", DIVERGING[0]))
    image = np.round(100 * matrix[np.ix_(shown[::-1], shown)]).astype(np.uint8)
    plot.image([image], x=0, y=0, dw=count, dh=count, color_mapper=mapper)
    sizes = np.bincount(labels)[1:]
    ends = np.cumsum(sizes)
    starts, middles = ends - sizes, (ends - sizes / 2).tolist()
    plot.quad(starts, ends, count - starts, count - ends, fill_color=None, line_color=colour(1))
    for axis, ticks in (plot.xaxis, middles), (plot.yaxis, [count - x for x in middles]):
        axis.ticker = ticks
        axis.major_label_overrides = {tick: str(number) for number, tick in enumerate(ticks, 1)}
    return plot


def consensus_cdf(consensus: Consensus, k: int | None = None) -> figure:
    """The distribution of consensus at each k, with ``k`` marked. Flat means clear clusters."""
    plot = base_figure("Consensus", "Share of pairs", x_range=(0, 1), y_range=(0, 1.02), height=220)
    plot.quad(*AMBIGUOUS, 1.02, 0, color=INK, fill_alpha=0.08, line_color=None)
    grid, lines = np.linspace(0, 1, 101), []
    for each in consensus.scores.index:
        matrix = consensus.matrix(each).to_numpy()
        pairs = np.sort(matrix[np.triu_indices(len(matrix), 1)])
        share = np.searchsorted(pairs, grid, side="right") / len(pairs)
        look = {"color": colour(0), "width": 3} if each == k else {"color": INK, "alpha": 0.55}
        source = pd.DataFrame({"consensus": grid, "share": share, "k": each})
        lines.append(plot.line("consensus", "share", source=source, **look))
    add_hover(plot, {"k": "@k"}, *lines)
    return plot


def pac(consensus: Consensus, k: int | None = None) -> figure:
    """The proportion of ambiguous clustering at each k, with ``k`` marked. Lower is clearer."""
    scores = consensus.scores.reset_index()
    scores["colour"] = np.where(scores["k"] == k, colour(0), INK)
    scores["choice"] = scores["k"].astype(str)
    top = 1.15 * max(scores["pac"].max(), 0.05)
    plot = base_figure("k", "PAC", y_range=(-0.06 * top, top), height=220)
    plot.line("k", "pac", source=scores[["k", "pac"]], color=INK)
    dots = plot.scatter("k", "pac", source=scores, size=10, color="colour")
    add_hover(plot, {"k": "@k", "PAC": "@pac{0.000}"}, dots)
    plot.xaxis.ticker = scores["k"].tolist()
    return plot


def separation(subtypes: Subtypes) -> figure:
    """The deepest valley between each level's subtypes, and the range of unimodal simulations."""
    table = subtypes.separation.reset_index()
    filled = {"separate": 1, "partly separate": 0.4, "continuum": 0}
    source = table.assign(filled=table["structure"].map(filled))
    needed, span = table["needed"].max(), (0.4, len(table) + 0.6)
    low = min(table[["separation", "null_low"]].min(axis=None), 0)
    high = table[["separation", "needed"]].max(axis=None)
    room = 0.15 * (high - low)
    plot = base_figure("Subtypes", "Depth of the valley (z)", x_range=span, height=220)
    if np.isfinite(room):
        plot.y_range = Range1d(low - room / 3, high + room)
    plot.xaxis.ticker = table["level"].tolist()
    plot.xaxis.major_label_overrides = {
        row.level: f"{row.subtypes}{' (shown)' * (row.level == subtypes.level)}"
        for row in table.itertuples()
    }
    plot.xgrid.visible = False
    plot.vbar("level", 0.5, "null_high", "null_low", source=source, color=INK, alpha=0.25)
    plot.hspan(y=[needed], color=INK, line_dash="dashed")
    words = {"text_color": INK, "text_font_size": "10px", "x_offset": 4, "y_offset": -2}
    plot.text([span[0]], [needed], ["deeper than chance"], **words)
    dots = plot.scatter(
        "level", "separation", source=source, size=10, color=colour(0), fill_alpha="filled"
    )
    tips = {"Level": "@level", "Structure": "@structure", "p": "@null_p{%.2g}"}
    add_hover(plot, tips, dots, formatters={"@null_p": "printf"})
    return plot


def stability(evidence: Evidence, colours: Mapping[str, str] | None = None) -> figure:
    """Each subtype's overlap with its match when one study is left out: a dot a study.

    Give ``subtypes.colours`` to colour the dots as the subtypes are elsewhere.
    """
    table = evidence.leave_one_out
    if table.empty:
        raise InputError("Leaving a study out needs a subtype and more studies.")
    dots = table.melt(var_name="subtype", value_name="jaccard", ignore_index=False).reset_index()
    dots["colour"] = [(colours or {}).get(name, INK) for name in dots["subtype"]]
    offsets = np.tile(np.linspace(-0.25, 0.25, len(table)), table.shape[1])
    source = dots.to_dict("list") | {"y": list(zip(dots["subtype"], offsets, strict=True))}
    plot = base_figure(
        "Patients shared with the subtype found without that study (Jaccard index)",
        x_range=(-0.02, 1.02),
        y_range=table.columns[::-1].tolist(),
        height=60 + 34 * table.shape[1],
    )
    plot.scatter("jaccard", "y", source=source, size=8, color="colour", fill_alpha=0.6)
    add_hover(plot, {"Without": "@left_out", "Jaccard": "@jaccard{0.00}"})
    return plot


def scenario_rates(rates: pd.DataFrame, threshold: float = 0.3) -> Column:
    """True and false positive rates of edges by noise, from `cw.subtypes.scenario_rates`."""
    rates = rates[np.isclose(rates["threshold"], threshold)]
    if rates.empty:
        raise InputError(f"The table has no rates at a threshold of {threshold:g}.")
    panels: list[figure] = []
    for number, part in rates.groupby("scenario"):
        title = f"Scenario {number}: {SCENARIOS[number].description}"
        plot = base_figure("Simulated noise (SD)", title=title, y_range=(-0.05, 1.05), height=170)
        plot.title.update(text_font_size="11px", text_font_style="normal")
        for rate, code, dash in ("tpr", 0, "solid"), ("fpr", 5, "dashed"):
            look = {"color": colour(code), "line_dash": dash, "width": 2}
            legend = {} if panels else {"legend_label": rate.upper()}
            plot.line("noise", rate, source=part, **look, **legend)
        if not panels:
            plot.legend.update(
                location="center_left", border_line_color=None, background_fill_alpha=0
            )
        panels.append(plot)
    pairs = [row(panels[i : i + 2], sizing_mode="stretch_width") for i in range(0, len(panels), 2)]
    return column(pairs, sizing_mode="stretch_width")

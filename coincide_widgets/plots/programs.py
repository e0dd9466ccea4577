"""Figures of gene programs."""

import numpy as np
import pandas as pd
from bokeh.models import BoxAnnotation
from bokeh.plotting import figure

from .forest import pooled_last, ratio_forest
from .style import DIVERGING, INK, add_hover, base_figure, colour_bar

_LIMIT = 1.5  # SDs


def group_means(means: pd.DataFrame) -> figure:
    """Programs × groups of mean scores, as a heatmap."""
    cells = means.round(2).stack().rename_axis(["program", "group"]).reset_index(name="mean")
    plot = base_figure(
        x_range=list(means.index),
        y_range=list(means.columns[::-1]),
        x_axis_location="above",
        height=max(40 + 20 * means.shape[1], 130),
    )
    fill = {"field": "mean", "transform": colour_bar(plot, "Mean score", -_LIMIT, _LIMIT)}
    plot.rect("program", "group", 1, 1, source=cells, fill_color=fill, line_color=None)
    add_hover(plot, {"Program": "@program", "Subtype": "@group", "Mean score": "@mean{0.00}"})
    plot.axis.axis_line_color = plot.axis.major_tick_line_color = None
    return plot


def score_histogram(scores: pd.Series, chosen: tuple[float, float]) -> figure:
    """One program's scores, with a range of them shaded."""
    counts, edges = np.histogram(
        scores.dropna(), bins=int(np.clip(np.sqrt(scores.count()), 10, 40))
    )
    plot = base_figure(f"{scores.name}, in SDs from the mean of the study", "Patients", height=170)
    plot.quad(left=edges[:-1], right=edges[1:], top=counts, bottom=0, color=INK, line_color=None)
    left, right = chosen
    plot.add_layout(BoxAnnotation(left=left, right=right, fill_color=DIVERGING[-1], fill_alpha=0.2))
    plot.y_range.start = 0
    return plot


def ratios_by_study(ratios: pd.DataFrame) -> figure:
    """One program's rows of `Programs.hazard_ratios`, the pooled one last."""
    spans = np.log(ratios["upper"] / ratios["lower"])  # in proportion to the standard errors
    return ratio_forest(pooled_last(ratios.assign(se=spans)), "Hazard ratio per SD")

"""Figures of outcomes: hazard ratios, restricted means, p across thresholds and ROC curves."""

import numpy as np
import pandas as pd
from bokeh.models import BasicTickFormatter, ColumnDataSource, Span
from bokeh.plotting import figure

from ..core.clinical import Cox, Response, Survival, ThresholdScan
from ..core.clinical.response.by_group import FITTED, HELD_OUT, TREATMENT
from ..core.data.palette import colours_of
from ..core.errors import InputError
from .forest import forest, pooled_last, ratio_forest
from .style import INK, add_hover, add_legend, base_figure, colour

_SMALLEST_P = 1e-300


def hazard_ratios(model: Cox) -> figure:
    """A forest plot of the groups' and covariates' pooled hazard ratios, with 95% limits."""
    colours, names, tints = colours_of(model.categories), [], []
    for row in model.hazard_ratios.itertuples():
        of_group = row.variable == "group"
        plain = of_group or row.variable.lower() in row.level.lower()
        name = row.level if plain else f"{row.variable} {row.level}"
        names.append(f"{name} vs {row.against}" if row.against else name)
        tints.append(colours[row.level] if of_group else INK)
    return ratio_forest(model.hazard_ratios.assign(name=names, colour=tints))


def hazard_ratios_by_study(model: Cox, group: str) -> figure:
    """One group's hazard ratio against the reference in each study, and pooled."""
    pooled = model.hazard_ratios.query("variable == 'group'")
    if group not in set(pooled["level"]):
        raise InputError(f"Choose a group other than the reference: {', '.join(pooled['level'])}.")
    studies = model.by_study[model.by_study["group"] == group]
    parts = studies, pooled[pooled["level"] == group].assign(study="Pooled")
    table = pooled_last(pd.concat([part for part in parts if len(part)], ignore_index=True))
    return ratio_forest(table.assign(colour=colours_of(model.categories)[group]))


def restricted_means(result: Survival, months: float | None = None) -> figure:
    """Each group's mean months free of the event, up to a time, with 95% limits."""
    table = result.restricted_means(months).dropna()
    if table.empty:
        raise InputError(result.explanation or "No group has enough patients at risk for a mean.")
    tints = [colours_of(result.categories)[name] for name in table.index]
    label = f"Mean months without the event, of the first {table['months'].iloc[0]:.3g}"
    look = {"name": table.index, "colour": tints, "marker": "circle"}
    return forest(table.assign(value=table["mean"], **look), label, "Months")


def threshold_p_values(scan: ThresholdScan, threshold: float | None = None) -> figure:
    """The log-rank p at each threshold, with a line at 0.05 and a mark at ``threshold``."""
    table = scan.summary().reset_index()
    table["height"] = -np.log10(table["p_value"].clip(_SMALLEST_P))
    top = 1.12 * np.nanmax([2, *table["height"]])
    limits = {"x_range": (table["threshold"].min(), table["threshold"].max()), "y_range": (0, top)}
    plot = base_figure("Threshold", "−log₁₀ p", height=180, **limits)
    plot.yaxis.formatter = BasicTickFormatter(use_scientific=False)
    source = ColumnDataSource({name: values.to_numpy() for name, values in table.items()})
    plot.step("threshold", "height", source=source, mode="center", color=colour(0), line_width=2)
    points = plot.scatter("threshold", "height", source=source, size=4, alpha=0)
    plot.add_layout(Span(location=-np.log10(0.05), line_color=INK, line_dash="dashed"))
    if threshold is not None:
        plot.add_layout(Span(location=threshold, dimension="height", line_color=INK, line_width=2))
    tips = {"Threshold": "@threshold{0.000}", "Groups": "@groups", "p": "@p_value"}
    add_hover(plot, tips | {"Allowing for the search": "@adjusted_p"}, points)
    return plot


def roc(result: Response) -> figure:
    """ROC curves of the fitted model, of each study left out, and without the groups."""
    unit = {"x_range": (0, 1), "y_range": (0, 1.01)}
    plot = base_figure("False positive rate", "True positive rate", height=280, **unit)
    plot.line([0, 1], [0, 1], color=INK, line_dash="dotted")
    looks = {
        FITTED: (result.auc, colour(0), "solid"),
        HELD_OUT: (result.held_out_auc, colour(1), "dashed"),
        TREATMENT: (result.treatment_auc, INK, "solid"),
    }
    for name, curve in result.roc.groupby("model", sort=False):
        area, tint, dash = looks[name]
        x, y = (np.append(0, curve[f"{kind}_positive_rate"]) for kind in ("false", "true"))
        label = f"{'without the groups' if name == TREATMENT else name}: AUC {area:.2f}"
        plot.line(x, y, color=tint, line_width=2, line_dash=dash, legend_label=label)
    add_legend(plot, "right")
    return plot

"""Kaplan–Meier curves and cumulative incidence."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..core.clinical import CompetingRisks, Survival
from ..core.clinical.survival.competing import CAUSES
from ..core.clinical.survival.curves import follow_up_in_words
from ..core.data.palette import colours_of
from ..core.errors import InputError
from ..core.prepare.headings import endpoint_label, endpoint_title
from ..core.prepare.text import some
from .columns import MANY
from .lettering import p_phrase
from .over_time import Chart, last_month
from .page import COLUMN, FULL_WIDTH
from .sheet import Palette, Place, Sheet, Size
from .tracks import Families

_MOST_BANDS = 3
_MOST_MARKED = 600  # patients; the marks of more would only thicken the lines


def kaplan_meier(
    survival: Survival,
    *,
    bands: bool | None = None,
    families: Families = None,
    palette: Palette = None,
    ax: Place = None,
    figsize: Size = None,
    caption: bool = True,
) -> Figure:
    """The curves of `Subtypes.survival`, with their test, medians and numbers at risk.

    In a low panel the medians and then the small print give way, so that the curves keep half of
    the height. Over ten curves are drawn in panels of up to eight.

    Parameters
    ----------
    bands
        Shade the 95% limits; by default, of up to three curves.
    families
        What puts curves in one panel: the subtypes, or a family's name for each group.
    """
    if not isinstance(survival, Survival):
        raise InputError('kaplan_meier draws a survival result, such as subtypes.survival("os").')
    if not survival.groups:
        raise InputError(survival.explanation)
    curves, start = survival.curves, survival.landmark or 0
    inches = FULL_WIDTH if len(survival.groups) > MANY else COLUMN
    sheet = Sheet(ax, figsize, inches, simulated=survival.collection.simulated, palette=palette)
    sheet.caption(caption, *survival.caveats, survival.explanation)
    colours, marked = sheet.tint(colours_of(survival.categories)), survival.patients <= _MOST_MARKED
    last = max(float(curves["time"].max()), start + 1)
    end = survival.horizon or last_month(survival.at_risk, last, survival.patients)

    def draw(plot: Axes, name: str) -> None:
        own = curves[curves["group"] == name]
        shaded = len(survival.groups) <= _MOST_BANDS if bands is None else bands
        _steps(plot, own, "survival", (start, 1), colours[name], shaded)
        if marked:
            lost = own[own["censored"] > 0]
            plot.plot(lost["time"], lost["survival"], "|", color=colours[name], ms=3, mew=0.5)

    title, adjusted = endpoint_title(survival.endpoint), ", adjusted" * survival.adjusted
    tests = [f"Log-rank {p_phrase(survival.p_value)}"] * bool(survival.df)
    table, note = _medians(survival)
    chart = Chart(
        sheet,
        title + f" from {start:g} months" * bool(start),
        tests + [str(survival.search)] * bool(survival.search),
        [title + adjusted, "Event-free" + adjusted, "Adjusted" if adjusted else ""],
        table,
        note,
        colours,
        survival.at_risk,
        draw,
        (start, end),
    )
    small_print = [survival.who(), *_methods(survival), "Ticks mark censoring." * marked]
    small_print += [f"The few followed past {end:g} months are not drawn."] * (end < last)
    chart.lay_out(families, small_print * caption)
    return sheet.figure


def cumulative_incidence(
    risks: CompetingRisks,
    *,
    bands: bool | None = None,
    families: Families = None,
    palette: Palette = None,
    ax: Place = None,
    figsize: Size = None,
    caption: bool = True,
) -> Figure:
    """Each group's risk of the event and, dashed, of the competing one; as `kaplan_meier`."""
    if not isinstance(risks, CompetingRisks):
        raise InputError("cumulative_incidence draws the result of cw.clinical.competing_risks.")
    model, curves, summary = risks.cause, risks.curves, risks.summary()
    inches, start = FULL_WIDTH if len(risks.groups) > MANY else COLUMN, model.landmark or 0
    sheet = Sheet(ax, figsize, inches, simulated=model.simulated, palette=palette)
    sheet.caption(True, "Solid, the event; dashed, the competing event.")
    colours, last = sheet.tint(colours_of(model.categories)), max(curves["time"].max(), start + 1)
    end = model.horizon or last_month(risks.at_risk, last, int(summary["patients"].sum()))

    def draw(plot: Axes, name: str) -> None:
        event, other = (curves[(curves["group"] == name) & (curves["cause"] == c)] for c in CAUSES)
        shaded = len(risks.groups) <= _MOST_BANDS if bands is None else bands
        _steps(plot, event, "incidence", (start, 0), colours[name], shaded)
        line = np.append(start, other["time"]), np.append(0, other["incidence"])
        plot.step(*line, where="post", color=colours[name], lw=0.7, ls=(0, (3, 1.5)))

    counts = {"patients": "n", "events": "Events", "competing_events": "Competing"}
    table = summary[list(counts)].rename(columns=counts).map("{:,}".format)
    table["Risk, % (95% CI)"] = [
        "–" if np.isnan(shares[0]) else "{:.0f} ({:.0f}–{:.0f})".format(*shares)
        for shares in 100 * summary[["incidence", "lower", "upper"]].to_numpy()
    ]
    highest = curves["incidence"][curves["time"] <= end].max()
    chart = Chart(
        sheet,
        f"Cumulative incidence ({endpoint_label(model.endpoint)})",
        [f"Cause-specific {p_phrase(model.p_value)}"],
        ["Cumulative incidence", "Incidence"],
        table,
        f"Risks are by {risks.months:g} months.",
        colours,
        risks.at_risk,
        draw,
        (start, end),
        top=0.5 if highest < 0.45 else 1,
    )
    adjusted = f", adjusted for {some(model.covariates, 8)}" * bool(model.covariates)
    small_print = [risks.who(), *risks.notes, f"The test is of the Cox model{adjusted}."]
    small_print += [follow_up_in_words(model.median_follow_up), *model.notes]
    chart.lay_out(families, small_print * caption)
    return sheet.figure


def _steps(
    plot: Axes,
    curve: pd.DataFrame,
    value: str,
    origin: tuple[float, int],
    colour: str,
    shaded: bool,
) -> None:
    time = np.append(origin[0], curve["time"])
    share, lower, upper = (np.append(origin[1], curve[name]) for name in (value, "lower", "upper"))
    if shaded:
        plot.fill_between(time, lower, upper, step="post", color=colour, alpha=0.15, lw=0)
    plot.step(time, share, where="post", color=colour, lw=1.1, label=curve["group"].iloc[0])


def _medians(survival: Survival) -> tuple[pd.DataFrame, str]:
    def months(value: float) -> str:
        return "NR" if np.isnan(value) else f"{value:.0f}" if value >= 10 else f"{value:.1f}"

    rows = survival.summary().loc[list(survival.groups)]
    medians = [
        f"{months(row.median)}{'*' * row.few_at_risk} ({months(row.lower)}–{months(row.upper)})"
        if np.isfinite(row.median)
        else "NR"
        for row in rows.itertuples()
    ]
    counts = {"n": rows["patients"], "Events": rows["events"]}
    if survival.stratified:
        counts["Studies"] = (survival.patients_by_study > 0).sum(axis=1)
    note = "Medians are months" + "; NR, not reached" * any("NR" in cell for cell in medians)
    note += "; *, reached with few at risk" * bool(rows["few_at_risk"].any())
    table = pd.DataFrame(counts).map("{:,}".format)
    return table.assign(**{"Median (95% CI)": medians}), f"{note}."


def _methods(survival: Survival) -> list[str]:
    sentences = [
        f"From {some(survival.studies, 16)}.",
        follow_up_in_words(survival.median_follow_up),
    ]
    if survival.mix == survival.studies:
        sentences.append("Curves are adjusted to one mix of studies.")
    elif survival.mix:
        sentences.append(f"Curves are adjusted to the mix of {some(survival.mix, 16)}.")
    elif survival.stratified:
        sentences.append("Curves are pooled without adjustment.")
    if survival.test and (survival.stratified or survival.test != "log-rank"):
        sentences.append(
            f"{survival.test.capitalize()} test{', stratified by study' * survival.stratified}."
        )
    if survival.horizon:
        sentences.append(f"Censored at {survival.horizon:g} months.")
    return [*sentences, *survival.notes]

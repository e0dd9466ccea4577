"""Forest plots: of hazard and odds ratios, and of the gain in concordance."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from matplotlib.figure import Figure

from ..core.clinical import (
    AddedValue,
    CompetingRisks,
    Cox,
    Interaction,
    PeriodHazards,
    Response,
    Survival,
)
from ..core.clinical.design import GROUP
from ..core.clinical.survival.curves import follow_up_in_words
from ..core.clinical.survival.interaction import EVERYONE
from ..core.data.notes import of_kind
from ..core.data.palette import colours_of
from ..core.errors import InputError
from ..core.prepare.headings import endpoint_title
from ..core.prepare.text import as_list, count, some
from .columns import MANY
from .intervals import Row, draw_table
from .lettering import INK, p_phrase, p_value, percentage
from .sheet import Labels, Palette, Place, Sheet, Size
from .tracks import Families, families_of

Modelled: TypeAlias = (
    Cox | Response | Survival | Interaction | PeriodHazards | CompetingRisks | AddedValue
)

_WIDTH = 5.5  # inches


def forest(
    model: Modelled,
    *,
    by_study: bool | str | Sequence[str] = False,
    families: Families = None,
    labels: Labels = None,
    palette: Palette = None,
    ax: Place = None,
    figsize: Size = None,
    caption: bool = True,
) -> Figure:
    """A model's ratios with their patients, events, 95% limits and p-values.

    It also draws an interaction by subgroup, hazard ratios by period or by cause, and added value.
    A group's hazard ratio comes with a tick for each study's own, and with their I².
    ``by_study`` gives each study a row instead: for all groups, or for those named.
    ``families`` is as in `kaplan_meier`.
    """
    if not isinstance(model, Modelled):
        raise InputError('forest draws a model, such as subtypes.survival("os").cox(["age"]).')
    model = model.cox() if isinstance(model, Survival) else model
    if by_study is not False and not isinstance(model, Cox):
        raise InputError("Only a Cox model has ratios by study. Leave by_study out.")
    if isinstance(model, Cox | Response):
        base = model
    else:
        base = model.cause if isinstance(model, CompetingRisks) else model.model
    sheet = Sheet(ax, figsize, _WIDTH, simulated=base.simulated, palette=palette)
    family = families_of(families) if len(base.categories) > MANY else {}
    style = _Style(sheet.tint(colours_of(base.categories)), labels or {}, family)
    title = style.title(base)
    measure = "Odds ratio" if isinstance(base, Response) else "Hazard ratio"
    words = [style.about(base), style.test(base)]
    match model:
        case Cox() if by_study is not False:
            rows = list(style.studies(model, by_study))
            words.append("I² is the heterogeneity between studies." * model.stratified)
        case Cox():
            rows = list(style.terms(model, ticks=model.stratified))
            spread = "Ticks are each study's own ratio, and I² is their heterogeneity."
            words += [spread * any(len(row.studies) for row in rows), model.drift_in_words()]
        case Response():
            rows = list(style.terms(model))
        case Interaction():
            rows = list(style.subgroups(model))
            title += f"; interaction {p_phrase(model.p_value)}"
            words = [style.about(base, model), model.verdict(), *model.notes]
        case PeriodHazards():
            rows = list(style.periods(model))
            words[1] = "n is those at risk in the period. Change: the test of one ratio throughout."
        case CompetingRisks():
            rows, title = list(style.causes(model)), f"{title}: cause-specific hazards"
            words[1:] = of_kind(model.notes, "studies left out")
        case AddedValue():
            rows, measure = list(style.gains(model)), "Gain in C-index"
            words[1] = model.headline()
    searched = [] if isinstance(model, Cox) else of_kind(base.notes, "search")
    sheet.caption(caption, *words, *(note for note in base.notes if note not in searched))
    draw_table(sheet, rows, title, measure, ratios=not isinstance(model, AddedValue))
    return sheet.figure


@dataclass
class _Style:
    """Results as rows and words, with the user's colours, labels and families."""

    colours: Mapping[str, str]
    labels: Mapping[str, str]
    family: Mapping[str, str]

    def name(self, column: str) -> str:
        return self.labels.get(column, column)

    def title(self, model: Cox | Response) -> str:
        if isinstance(model, Response):
            return f"Odds of {self.name(model.column)} = {model.positive}"
        return endpoint_title(model.endpoint) + model.span

    def about(self, model: Cox | Response, used: Interaction | None = None) -> str:
        others = model.covariates if isinstance(model, Cox) else model.treatments
        adjusted = f", adjusted for {some(map(self.name, others), 8)}" if others else ""
        followed = (
            f" {follow_up_in_words(model.median_follow_up)}" if isinstance(model, Cox) else ""
        )
        return (
            f"{'Cox' if isinstance(model, Cox) else 'Logistic'} model of "
            f"{count((used or model).patients, 'patient')} from {some((used or model).studies, 16)}"
            f"{', stratified by study' * model.stratified}{adjusted}.{followed}"
        )

    def test(self, model: Cox | Response) -> str:
        return f"{model.test.capitalize()} test of the groups: {p_phrase(model.p_value)}."

    def terms(self, model: Cox | Response, *, ticks: bool = False) -> Iterator[Row]:
        ratios = model.hazard_ratios if isinstance(model, Cox) else model.odds_ratios
        estimates = {(row["variable"], row["level"]): row for _, row in ratios.iterrows()}
        kind, counts = "HR" if isinstance(model, Cox) else "OR", model.counts
        grouped = counts["variable"] == GROUP
        heads = counts["level"].map(lambda level: self.family.get(level, ""))
        heads = heads.where(grouped, counts["variable"].map(self.name))
        for (_, head), levels in counts.groupby([counts["variable"], heads], sort=False):
            linear = len(levels) == 1 and not grouped[levels.index[0]]
            if head and not linear:
                yield Row(head)
            for level in levels.itertuples():
                estimate = estimates.get((level.variable, level.level))
                colour = self.colours[level.level] if level.variable == GROUP else INK
                row = _row(level.level, _counts(level), estimate, colour, kind)
                if linear:
                    row.name, row.bold = f"{head}, {level.level}", True
                if ticks and level.variable == GROUP and estimate is not None:
                    assert isinstance(model, Cox)
                    own = model.by_study
                    row.studies = own["hazard_ratio"][own["group"] == level.level].dropna().tolist()
                    row.cells["I²"] = percentage(model.heterogeneity["i2"][level.level])
                yield row

    def studies(self, model: Cox, wanted: bool | str | Sequence[str]) -> Iterator[Row]:
        pooled = model.hazard_ratios.query("variable == @GROUP").set_index("level")
        counts = model.counts.query("variable == @GROUP").set_index("level")
        groups = list(pooled.index) if wanted is True else as_list(wanted)
        if not groups or not set(groups) <= set(pooled.index):
            raise InputError(f"Choose groups other than the reference: {some(pooled.index, 12)}.")
        for group in groups:
            colour, own = self.colours[group], model.by_study
            own = own[own["group"] == group]
            yield Row(f"{group} vs {model.reference}")
            for _, study in own.iterrows():
                row = _row(study["study"], _counts(study), study, colour)
                row.size = 2 + 3.5 * own["se"].min() / study["se"]
                yield row
            row = _row("Pooled", _counts(counts.loc[group]), pooled.loc[group], colour)
            row.marker, row.size = "D", 4
            if model.stratified and (i2 := percentage(model.heterogeneity["i2"][group])):
                row.cells["I²"] = f"{i2} ({p_phrase(model.heterogeneity['p'][group])})"
            yield row

    def subgroups(self, result: Interaction) -> Iterator[Row]:
        """Only all groups together get a p-value: a subgroup's own invites the wrong comparison."""
        for arm, own in result.table.groupby("arm", sort=False):
            yield Row(f"{self.name(result.treatment)}: {arm} vs {result.control} (control)")
            for at, each in own.iterrows():
                whole = at == own.index[-1]
                cells = {
                    "Events/n": f"{each['events']:,}/{each['patients']:,}",
                    "In controls": f"{each['control_events']:,}/{each['control_patients']:,}",
                }
                row = _row(each[GROUP], cells, each, INK if whole else self.colours[each[GROUP]])
                row.cells.pop("p")
                row.name, row.marker = (EVERYONE, "D") if whole else (row.name, "s")
                yield row

    def periods(self, result: PeriodHazards) -> Iterator[Row]:
        for (variable, level), own in result.table.groupby(["variable", "level"], sort=False):
            grouped, against = variable == GROUP, own["against"].iloc[0]
            prefix = "" if grouped else f"{self.name(variable)}{' ' if against else ', '}"
            change = own["p_change"].iloc[0]
            test = "" if np.isnan(change) else f" (change: {p_phrase(change)})"
            yield Row(f"{prefix}{level}{f' vs {against}' * bool(against)}{test}")
            for _, each in own.iterrows():
                name = each["period"].capitalize()
                yield _row(name, _counts(each), each, self.colours[level] if grouped else INK)

    def causes(self, result: CompetingRisks) -> Iterator[Row]:
        for name, model in (("The event", result.cause), ("Competing event", result.competing)):
            yield Row(f"{name} (groups: {p_phrase(model.p_value)})")
            yield from self.terms(model)

    def gains(self, result: AddedValue) -> Iterator[Row]:
        table = result.summary()
        for at, each in table.iterrows():
            values = each["gain"], each["lower"], each["upper"]
            cells = _counts(each) | {
                "C without": f"{each['c_without']:.3f}",
                "C with": f"{each['c_with']:.3f}",
                "Gain (95% CI)": "{:z.3f} ({:z.3f} to {:z.3f})".format(*values).replace("-", "−"),
            }
            known = {key: "–" if "nan" in cell else cell for key, cell in cells.items()}
            yield Row(each["study"], known, values, marker="D" if at == len(table) - 1 else "s")


def _counts(counted: Any) -> dict[str, str]:
    return {"n": f"{counted.patients:,}", "Events": f"{counted.events:,}"}


def _row(name: str, cells: dict[str, str], estimate: Any, colour: str, kind: str = "HR") -> Row:
    """``estimate`` has the ratio, its limits and p; it is None for a baseline."""
    heading = f"{kind} (95% CI)"
    if estimate is None:
        return Row(name, cells | {heading: "reference"}, (1, 1, 1), colour)
    ratio = estimate.get("hazard_ratio", estimate.get("odds_ratio"))
    values = ratio, estimate["lower"], estimate["upper"]
    digits = 3 if 0 < values[2] - values[1] < 0.03 else 2
    words = [">999" if v > 999 else f"{v:.{digits if v < 10 else 0}f}" for v in values]
    interval = "no estimate" if np.isnan(ratio) else "{} ({}–{})".format(*words)
    return Row(name, cells | {heading: interval, "p": p_value(estimate["p"])}, values, colour)

"""Survival and response of one grouping, and the questions that follow from its Cox model."""

from functools import partial

import numpy as np
import pandas as pd

from ... import figures as in_print
from ...analysis import answers
from ...analysis.programs import found_programs
from ...analysis.sharing import large_cells
from ...core import clinical
from ...core.clinical.columns import as_levels, variables
from ...core.clinical.covariates import Covariate
from ...core.clinical.groups import Groups, tally
from ...core.clinical.levels import good_outcomes, relevel
from ...core.clinical.survival.curves import follow_up_in_words
from ...core.errors import InputError
from ...core.prepare.headings import endpoint_label
from ...core.prepare.text import listed
from ...core.subtypes import Subtypes
from ...plots import outcomes as figures
from ...plots.live import kaplan_meier
from ...plots.style import p_text
from ..render.page import Page
from ..state.workbench import Workbench
from . import further_outcomes as further
from .clinical import choose_groups

_MOST_OUTCOME_VALUES = 6
_MOST_LEVELS = 24
_POOL, _POOLED_FOR, _YES = "Pool with", "Pool with: endpoint", "Counts as yes"


def draw(page: Page) -> None:
    kind, groups = choose_groups(page)
    columns = {} if page.offline else page.cached(variables, page.studies)
    with page.section():
        endpoints, subtypes = _endpoints(page), page.subtypes if kind == "subtypes" else None
        state = page.reading("horizon", *["subtypes", "discovery"] * bool(subtypes))
        curves = answers.curves(state, None if subtypes else groups, endpoints)
        if len(endpoints) > 1 and curves.groups:
            printed = partial(in_print.kaplan_meier, curves, families=subtypes)
            page.figure(kaplan_meier(curves), "pooled_survival", printed=printed)
            page.note(curves.headline())
        covariates: tuple[str, ...] = ()
        with page.section():
            model = _hazards(page, curves, columns, subtypes)
            covariates = model.covariates
            if not page.offline:
                further.draw(page, curves, model, columns)
        if curves.df:
            with page.section("Restricted mean survival"):
                _restricted_means(page, curves, covariates)
        if subtypes:
            with page.section("Across all thresholds"):
                _thresholds(page, subtypes, endpoints)
    if not page.offline:
        with page.section("Response"):
            _response(page, groups, columns)


def _endpoints(page: Page) -> list[str]:
    """The header's endpoint, then those that stand in for it in the studies that lack it."""
    endpoint = page.endpoint
    lacking = [study for study in page.studies if endpoint not in study.outcomes]
    others = {name: name.upper() for study in lacking for name in study.outcomes}
    if page.offline or not others:
        return [endpoint]

    def tick(app: Workbench, names: list[str]) -> None:
        app.set_input(page.tab, _POOL, names)
        app.set_input(page.tab, _POOLED_FOR, endpoint)

    ticked = page.picked(_POOL) if page.picked(_POOLED_FOR) in (None, endpoint) else None
    label = f"In studies without {endpoint_label(endpoint)}, use"
    return [endpoint, *page.choices(_POOL, others, ticked or (), label=label, on_change=tick)]


def _levels(page: Page, key: str, columns: dict[str, pd.Series]) -> dict[str, dict]:
    """Controls that merge and drop these columns' levels, and the changes chosen."""
    few = {name: column for name, column in columns.items() if column.nunique() <= _MOST_LEVELS}
    if not few or not page.check(key, label="Merge or drop levels"):
        return {}
    levels = {}
    for name, column in few.items():
        shown = as_levels(relevel(column, None, among=np.arange(0))[0]).cat.categories
        changes: dict[str, str | None] = dict.fromkeys(
            page.choices(f"{key}: drop {name}", list(shown), label=f"Drop from {name}")
        )
        # Each finished merge brings a control for another.
        for number in range(len(shown)):
            rest = [level for level in shown if level not in changes]
            if len(rest) < 2:
                break
            label = "Also merge" if number else f"Merge in {name}"
            merged = page.choices(f"{key}: merge {name} {number + 1}", rest, label=label)
            if len(merged) < 2:
                break
            changes |= dict.fromkeys(merged, " or ".join(merged))
        levels[name] = changes
    return levels


def _hazards(
    page: Page, curves: clinical.Survival, columns: dict[str, pd.Series], subtypes: Subtypes | None
) -> clinical.Cox:
    if curves.explanation:
        raise InputError(curves.explanation)
    reference = page.choice("Reference", [("", "Automatic"), *curves.groups, *curves.apart])
    programs = found_programs(page.reading())
    scores = {} if programs is None else dict(programs.scores.add_prefix("program ").items())
    chosen = page.choices("Adjust for", [*columns, *scores]) if columns or scores else []
    levels = _levels(page, "Levels", {name: columns[name] for name in chosen if name in columns})
    covariates = [name if name in columns else Covariate(name, scores[name]) for name in chosen]
    model = answers.cox(
        page.reading(), curves, covariates, levels=levels, reference=reference or None
    )
    allowing = f", allowing for {listed(model.covariates)}" if covariates else ""
    # The p that allows for the levels tried decides, as it does under the curves.
    p = np.nanmax([model.p_value, curves.search.p_value if curves.search and not covariates else 0])
    if np.isfinite(model.p_value):
        page.answer(f"{answers.survival_in_words(p, 'the groups')}{allowing}.")
    claim = "Groups add to the covariates" if covariates else "Groups differ"
    page.facts(
        {
            claim: p_text(model.p_value),
            f"Cox model of {endpoint_label(model.endpoint)}{model.span}": tally(
                model.patients, model.events, len(model.studies)
            ),
        }
    )
    page.figure(
        figures.hazard_ratios(model),
        "hazard_ratios",
        printed=lambda: in_print.forest(model, families=subtypes),
    )
    page.table(model.summary(), "hazard_ratio_table")
    method = f"{'Stratified by study; ' * model.stratified}{model.test} test."
    followed = follow_up_in_words(model.median_follow_up)
    page.note(method[0].upper() + method[1:], followed, *model.notes)
    if model.stratified:
        with page.section(f"Study by study, against {model.reference}"):
            _by_study(page, model)
    with page.section("Proportional hazards"):
        drift = model.proportional_hazards
        if words := model.drift_in_words():
            page.warn(words)
        elif drift["p"].notna().any():
            page.text("There is no sign that the effects change with time.")
        page.table(drift, "proportional_hazards")
    return model


def _by_study(page: Page, model: clinical.Cox) -> None:
    asked = bool(page.picked("Group") or page.picked("Show the table"))
    if not page.offline and not page.check("By study", asked, label="Fit each study"):
        return
    table = model.by_study.drop(columns=["coefficient", "se"])
    page.text(model.heterogeneity_in_words())
    if page.offline:
        page.table(large_cells(table), "hazard_ratios_by_study_table")
        page.note("Only ratios with five events on each side are given.")
        return
    group = page.choice("Group", model.hazard_ratios.query("variable == 'group'")["level"].tolist())
    page.figure(
        figures.hazard_ratios_by_study(model, group),
        "hazard_ratios_by_study",
        printed=lambda: in_print.forest(model, by_study=group),
    )
    if page.check("Show the table"):
        page.table(table, "hazard_ratios_by_study_table")


def _restricted_means(page: Page, curves: clinical.Survival, covariates: tuple[str, ...]) -> None:
    page.figure(figures.restricted_means(curves), "restricted_means")
    means = page.cached(curves.restricted_means).drop(columns="se")
    means = means.assign(adjusted_for="study" if curves.adjusted else "nothing")
    page.table(means.reset_index(), "restricted_mean_table")
    if covariates:
        page.warn(f"Unlike the hazard ratios, these do not allow for {listed(covariates)}.")
    source = "curves adjusted to one mix of studies" if curves.adjusted else "curves"
    mix = f" ({', '.join(curves.mix)})" if curves.mix and curves.mix != curves.studies else ""
    page.note(
        f"The areas under the {source}{mix}. The horizon sets the time, as far as enough patients "
        "are at risk; a group with too few has no mean."
    )


def _thresholds(page: Page, subtypes: Subtypes, endpoints: list[str]) -> None:
    scan = page.reading("discovery", "horizon").threshold_scan(endpoints)
    if not scan.distinct:
        raise InputError(scan.headline())
    page.text(answers.search_in_words(scan, subtypes))
    page.figure(figures.threshold_p_values(scan, subtypes.threshold), "p_across_thresholds")
    page.note(
        "A p-value found by moving the threshold is exploratory: quote the one that allows for the "
        "groupings tried. The dashed line is p = 0.05, and the upright one the present threshold."
    )


def _response(page: Page, groups: Groups, columns: dict[str, pd.Series]) -> None:
    outcomes = [
        name for name, values in columns.items() if values.nunique() <= _MOST_OUTCOME_VALUES
    ]
    if not outcomes:
        raise InputError("No clinical column has few enough values to be a yes-or-no outcome.")
    outcome = page.choice("Outcome", [("", "Choose a column"), *outcomes])
    if not outcome:
        raise InputError("Choose a yes-or-no outcome, such as complete response, to predict.")
    values = list(as_levels(columns[outcome]).cat.categories)
    usual = good_outcomes(values) or (values[-1:] if len(values) == 2 else values[:1])
    ticked = [value for value in page.picked(_YES) or () if value in values] or usual
    positive = page.choices(_YES, values, ticked, on_change=lambda *_: None)
    others = [name for name in columns if name != outcome]
    treatments = page.choices("Treatments", others, label="Adjust for")
    levels = _levels(page, "Treatment levels", {name: columns[name] for name in treatments})
    model = page.cached(
        clinical.response,
        page.studies,
        groups,
        outcome,
        treatments=treatments,
        levels=levels,
        positive=positive,
    )
    page.text(model.headline())
    page.figure(figures.roc(model), "roc")
    page.note("Patients are ranked only against others of their own study.")
    page.table(model.summary(), "odds_ratios")
    page.table(model.by_study, "response_by_study")

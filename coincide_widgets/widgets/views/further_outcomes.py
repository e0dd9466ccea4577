"""Under Outcomes: effects that change with time, competing risks, added value and treatment."""

import re
from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd

from ... import figures
from ...core import clinical
from ...core.clinical.survival.interaction import MOST_ARMS
from ...core.clinical.survival.periods import usual_cut
from ...core.errors import InputError
from ..render.page import Page

_SIZE = (4.7, None)  # inches, which the view has room for
_TREATMENT = re.compile(r"treat|therap|chemo|drug|regimen|(?<![a-z])arm", re.IGNORECASE)


def draw(
    page: Page, curves: clinical.Survival, model: clinical.Cox, columns: dict[str, pd.Series]
) -> None:
    # It follows the test of proportional hazards, whose failure opens it.
    with page.section():
        if page.check(
            "By period", bool(model.drift_in_words()), label="Ratios by period, and landmark curves"
        ):
            _by_period(page, curves, model)
    if model.followed.competing.any():
        with page.section("Competing risks"):
            _competing(page, model)
    with page.section("Added value"):
        _added_value(page, model)
    with page.section("Treatment by group"):
        _interaction(page, model, columns)


def _forest(page: Page, result: Any, name: str, description: str) -> None:
    page.text(result.headline())
    page.picture(partial(figures.forest, result, figsize=_SIZE), name, description)


def _details(page: Page, result: Any, name: str) -> None:
    if page.check(f"{name}: details", label="Show the table and methods"):
        table = result.summary()
        page.table(table.reset_index(drop=table.index.name is None), f"{name}_table")
        page.copyable(result.methods(), "Copy methods")


def _by_period(page: Page, curves: clinical.Survival, model: clinical.Cox) -> None:
    cut = page.number("Cut at", usual_cut(model), (0, 1200, 1), label="Cut at month")
    result = page.cached(clinical.hazards_by_period, model, cut)
    _forest(page, result, "hazards_by_period", "Hazard ratios by period")
    late = page.cached(
        clinical.survival,
        page.studies,
        curves.labels,
        curves.asked_for,
        horizon=curves.horizon,
        landmark=cut,
    )
    if late.groups:
        drawing = partial(
            figures.kaplan_meier, replace(late, caveats=curves.caveats), figsize=_SIZE
        )
        page.picture(drawing, "landmark_curves", f"Survival from month {cut:g}")
    page.note("A cut that was chosen by looking at the curves makes these p-values too small.")
    _details(page, result, "hazards_by_period")


def _competing(page: Page, model: clinical.Cox) -> None:
    result = page.cached(clinical.competing_risks, model)
    drawing = partial(figures.cumulative_incidence, result, figsize=_SIZE)
    page.picture(drawing, "cumulative_incidence", "Cumulative incidence of each cause")
    _forest(page, result, "cause_specific_hazards", "Hazard ratios for each cause")
    _details(page, result, "competing_risks")


def _added_value(page: Page, model: clinical.Cox) -> None:
    if not model.covariates:
        page.note("Choose covariates under “Adjust for” to see what the groups add to them.")
    work = partial(clinical.added_value, model, seed=page.seed)
    label = f"Predict left-out {'studies' if model.stratified else 'patients'}"
    if result := page.run("Added value", work, label=label):
        _forest(page, result, "added_value", "The gain in concordance")
        _details(page, result, "added_value")


def _interaction(page: Page, model: clinical.Cox, columns: dict[str, pd.Series]) -> None:
    few = [name for name, values in columns.items() if values.nunique() <= MOST_ARMS]
    if not few:
        raise InputError(f"No clinical column has 2 to {MOST_ARMS} values, as a treatment would.")
    likely = sorted(few, key=lambda name: not _TREATMENT.search(name))
    column = page.choice("Treatment", [("", "Choose a column"), *likely])
    if not column:
        raise InputError("Choose a treatment, to test whether its effect differs between groups.")
    result = page.cached(clinical.interaction, model, column)
    _forest(page, result, "interaction", f"The effect of {column} in each group")
    page.note("Unless patients were randomised, arms may differ in more than treatment.")
    _details(page, result, "interaction")

"""Hazard ratios of groups, from Cox regression stratified by study."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd

from ...data.collection import Collection, Studies, with_groups
from ...data.notes import of_kind
from ...errors import InputError
from ...numerics.effects import pool
from ...prepare.headings import endpoint_label
from ...prepare.text import count, listed
from ...runtime.progress import stage
from ..chi_square import score_test
from ..covariates import Covariates, as_covariates
from ..design import Design, design
from ..fitting import Fit, added_by_groups, cautions
from ..groups import Groups, tally
from ..levels import Levels
from .comparison import SurvivalComparison
from .curves import follow_up_in_words
from .followup import (
    MIN_PATIENTS,
    Endpoints,
    FollowUp,
    chosen_endpoints,
    endpoints_used,
    follow_up,
    pooling_notes,
    run_starts,
)
from .hazards import (
    LIBRARIES,
    CoxModel,
    drift_scores,
    fit_hazards,
    hazard_table,
    residuals_at,
    training_data,
    whole_model_tests,
)

ALL_TERMS = "all terms"
SIGNIFICANT = 0.05
# A level with fewer events cannot show how its effect changes, and would raise false alarms.
EVENTS_FOR_DRIFT = 10
_TEST_COLUMNS = ["statistic", "df", "p"]


class Recipe(NamedTuple):
    """The arguments of `cox`, with which the same model is fitted to other follow-up."""

    studies: Collection
    groups: Groups
    endpoints: tuple[str, ...]
    covariates: tuple[str, ...]
    levels: Levels | None
    horizon: float | None
    landmark: float | None
    reference: str | None
    study: str | None
    min_patients: int
    ties: str


@dataclass(frozen=True, repr=False, eq=False)
class Cox(SurvivalComparison):
    """A Cox model of groups and covariates, with a baseline hazard for each study.

    Attributes
    ----------
    statistic, df, p_value
        The likelihood-ratio test of what the groups add to the covariates, on the same patients.
    test
        ``"likelihood-ratio"``, or ``"permutation"`` if a group was too small for its p-value.
    patients, events, studies, endpoints
        What the model used; ``endpoints`` has each study's.
    reference
        The group to which the others are compared.
    notes
        Who and what was left out, and which ratios could not be estimated.
    """

    covariates: tuple[str, ...]
    ties: str
    reference: str
    log_likelihood: float
    recipe: Recipe
    design: Design
    fit: Fit[CoxModel]

    @property
    def library(self) -> str:
        return LIBRARIES[self.ties]

    @property
    def simulated(self) -> bool:
        return self.collection.simulated

    @property
    def fitted(self) -> CoxModel:
        """lifelines' ``CoxPHFitter``, fitted to `data`; with Breslow's ties, statsmodels' fit."""
        return self.fit.model

    @property
    def data(self) -> pd.DataFrame:
        """``months``, ``event``, ``study`` and ``entry`` if needed, and the terms, by sample."""
        terms = self.design.frame.loc[:, self.fit.used]
        data = training_data(self.followed, terms, self.collection.names)
        data.index = self.collection.index[self.followed.rows].to_flat_index()
        return data if self.stratified else data.drop(columns="study")

    @property
    def hazard_ratios(self) -> pd.DataFrame:
        """One row a group or covariate term, with 95% limits and p-value."""
        return self._pooled.copy()

    @property
    def counts(self) -> pd.DataFrame:
        """``patients`` and ``events`` by ``variable`` and ``level``, each baseline first."""
        return self.design.counts(self.followed.event)

    @property
    def by_study(self) -> pd.DataFrame:
        """The groups' hazard ratios from the same model in each study; NaN where it has none.

        These models are fitted when they are first asked for.
        """
        return self._by_study.copy()

    @property
    def heterogeneity(self) -> pd.DataFrame:
        """By group: how far the ``studies`` with a ratio disagree, by Cochran's ``q`` and ``p``.

        ``i2`` is the share of the variation that lies between studies, and ``tau2`` its variance.
        """
        groups = pd.Index(self.design.terms["level"][self.design.of_groups], name="group")
        table = self._by_study.set_index(["study", "group"])
        effects, errors = (
            table[c].unstack().reindex(columns=groups) for c in ("coefficient", "se")
        )
        pooled = pool(effects.to_numpy(), errors.to_numpy() ** 2)
        columns = {"studies": pooled.studies, "q": np.where(pooled.studies > 1, pooled.q, np.nan)}
        columns |= {"i2": pooled.i2, "tau2": pooled.tau2, "p": pooled.heterogeneity_p}
        return pd.DataFrame(columns, groups)

    @property
    def tests(self) -> pd.DataFrame:
        """The large-sample likelihood-ratio, Wald and score tests of the model against no terms."""
        tests = whole_model_tests(self.followed, self.design.frame, self.fit, self.ties)
        return pd.DataFrame([test[:3] for test in tests.values()], list(tests), _TEST_COLUMNS)

    @property
    def proportional_hazards(self) -> pd.DataFrame:
        """Whether each variable's effect drifts with time, as R's ``cox.zph`` tests it.

        Levels with under ten events are not tested.
        With a small p, the hazard ratio is only an average: see `hazards_by_period`.
        """
        return self._drift.copy()

    def drift_in_words(self) -> str:
        """Which effects change with time; empty if there is no sign that any does."""
        table = self._drift
        drifting = table[(table["p"] < SIGNIFICANT) & (table["variable"] != ALL_TERMS)]
        if drifting.empty:
            return ""
        named = ", ".join(f"{row.variable} (p = {row.p:.2g})" for row in drifting.itertuples())
        return (
            f"Proportional hazards fail for {named}, so the ratios are averages over time. "
            "Ratios by period, and restricted means, do not assume a steady effect."
        )

    def heterogeneity_in_words(self) -> str:
        """How far the studies disagree about each group; empty if no two give it a ratio."""
        table = self.heterogeneity.dropna() if self.stratified else pd.DataFrame()
        parts = [f"{row.Index} {row.i2:.0%} (p = {row.p:.2g})" for row in table.itertuples()]
        return f"Heterogeneity between studies, as I²: {', '.join(parts)}." if parts else ""

    def headline(self) -> str:
        used = tally(self.patients, self.events, len(self.studies))
        claim = f"add to {', '.join(self.covariates)}" if self.covariates else "differ"
        sentences = [
            f"Cox model of {endpoint_label(self.endpoint)}{self.span}: {used}.",
            f"{self.test.capitalize()} p that the groups {claim}: {self.p_value:.2g}.",
            follow_up_in_words(self.median_follow_up),
            self.drift_in_words(),
            self.heterogeneity_in_words(),
        ]
        return " ".join([*filter(None, sentences), *self.notes])

    def methods(self) -> str:
        adjusted = f", adjusted for {listed(self.covariates)}" if self.covariates else ""
        sentences = [
            f"Hazard ratios against {self.reference} came from a Cox model of "
            f"{count(self.patients, 'patient')} with {count(self.events, 'event')}"
            f"{', stratified by study' * self.stratified}{adjusted} ({self.library}; "
            f"{self.ties.capitalize()}'s method for ties), and the groups were tested by a "
            f"{self.test} test.",
            *self._follow_up_methods(),
            "Patients who lacked a covariate were left out."
            * bool(of_kind(self.notes, "patients left out")),
            "Proportional hazards were checked by the score test on Schoenfeld residuals"
            f"{', and heterogeneity between studies by I²' * self.stratified}.",
        ]
        return " ".join(filter(None, sentences))

    def summary(self) -> pd.DataFrame:
        return self.hazard_ratios.drop(columns=["coefficient", "se"])

    @cached_property
    def _pooled(self) -> pd.DataFrame:
        return hazard_table(self.followed, self.design.matrix, self.design.terms, self.fit)

    @cached_property
    def _by_study(self) -> pd.DataFrame:
        model, names, tables = self.design, self.collection.names, []
        with stage("Fitting each study") as advance:
            for start, stop in pairwise([*run_starts(self.followed.study), self.patients]):
                own, frame = self.followed.take(slice(start, stop)), model.frame[start:stop]
                fit = fit_hazards(own, frame, names, self.ties) if self.stratified else self.fit
                table = hazard_table(own, frame.to_numpy(), model.terms, fit)[model.of_groups]
                member = model.matrix[start:stop, model.of_groups].astype(int)
                counts = {"study": names[own.study[0]], "group": table["level"]}
                counts |= {"patients": member.sum(axis=0), "events": own.event @ member}
                baseline = ~member.any(axis=1)
                counts |= {"reference_patients": baseline.sum()}
                counts |= {"reference_events": own.event[baseline].sum()}
                tables.append(pd.DataFrame(counts).join(table.drop(columns=model.terms.columns)))
                advance(stop / self.patients)
        return pd.concat(tables).query("patients > 0").reset_index(drop=True)

    @cached_property
    def _drift(self) -> pd.DataFrame:
        patients, model, names = self.followed, self.design, self.collection.names
        fit = self.fit
        if self.ties != "efron":
            fit = fit_hazards(patients, model.frame, names, "efron")
        score, covariance = drift_scores(patients, model.frame, fit)
        variable, events = model.terms["variable"].to_numpy(), model.matrix[patients.event]
        at_baseline = [(~events[:, variable == name].any(axis=1)).sum() for name in variable]
        fewest = np.minimum(events.sum(axis=0), at_baseline)
        fewest = np.where(model.terms["against"] != "", fewest, self.events)
        testable = (~fit.runaway & (fewest >= EVENTS_FOR_DRIFT))[fit.used]
        parts = {name: (variable == name)[fit.used] & testable for name in variable}
        parts |= {ALL_TERMS: testable} if len(parts) > 1 else {}
        rows = [
            (name, *score_test(score[own], covariance[np.ix_(own, own)])[:3])
            for name, own in parts.items()
        ]
        return pd.DataFrame(rows, columns=["variable", *_TEST_COLUMNS])


def cox(
    studies: Studies,
    groups: Groups,
    endpoint: Endpoints = None,
    *,
    study_key: str | None = None,
    covariates: Covariates = (),
    levels: Levels | None = None,
    horizon: float | None = None,
    landmark: float | None = None,
    reference: str | None = None,
    study: str | None = None,
    min_patients: int = MIN_PATIENTS,
    ties: str = "efron",
) -> Cox:
    """Fit hazard ratios of groups, and test what they add to covariates.

    Parameters
    ----------
    groups, endpoint, horizon, landmark, study, min_patients
        As in `survival`.
    covariates
        Clinical columns, such as ``["stage", "age"]``. Stages and grades enter as main stages
        against the lowest, other numbers linearly, and other text against its commonest level.
        Patients who lack one are left out and counted. A named Series along
        ``studies.index``, such as a program's scores, serves as a column.
    levels
        New names for a covariate's levels: ``{"stage": {"I": "early", "II": "early", "IV": None}}``
        merges two and leaves out the patients of a third.
    reference
        The baseline group; by default the first of those with events in the most studies.
    ties
        ``"efron"`` or ``"breslow"``.

    Examples
    --------
    >>> import coincide_widgets as cw
    >>> model = cw.clinical.cox(cw.demo(), "true_subtype", "os", covariates=["age"])
    >>> model.hazard_ratios["variable"].unique().tolist(), model.p_value < 0.001
    (['group', 'age'], True)
    """
    if ties not in LIBRARIES:
        raise InputError(f"There is no rule {ties!r} for ties. Choose 'efron' or 'breslow'.")
    studies, groups = with_groups(studies, study_key, groups)
    endpoints = chosen_endpoints(studies, endpoint)
    recipe = Recipe(
        studies,
        groups,
        endpoints,
        as_covariates(covariates),
        levels,
        horizon,
        landmark or None,
        reference,
        study,
        min_patients,
        ties,
    )
    return fit_cox(recipe, follow_up(studies, endpoints, horizon, study, landmark))


def need_model(model: Cox) -> Cox:
    if not isinstance(model, Cox):
        raise InputError('Give a Cox model, such as subtypes.survival("os").cox(["age"]).')
    return model


def fit_cox(recipe: Recipe, followed: FollowUp) -> Cox:
    studies, endpoints, ties = recipe.studies, recipe.endpoints, recipe.ties
    names, label = studies.names, "/".join(endpoints)
    model = design(
        studies,
        recipe.groups,
        followed.rows,
        event=followed.event,
        covariates=recipe.covariates,
        levels=recipe.levels,
        reference=recipe.reference,
        min_patients=recipe.min_patients,
    )
    patients = followed.take(model.keep)
    events = int(patients.event.sum())
    if not events:
        raise InputError(
            f"None of these patients had an event of {endpoint_label(label)}. Try a longer horizon."
        )
    full = fit_hazards(patients, model.frame, names, ties)
    others = model.frame.loc[:, ~model.of_groups]
    reduced = fit_hazards(patients, others, names, ties)
    residuals = residuals_at(patients, others.to_numpy(), reduced.coefficients)
    added = added_by_groups(full, reduced, residuals, model.group, "covariate")
    used = endpoints_used(studies, endpoints, patients)
    return Cox(
        collection=studies,
        asked_for=endpoints,
        endpoints=used,
        study=recipe.study,
        horizon=recipe.horizon,
        landmark=recipe.landmark,
        covariates=recipe.covariates,
        ties=ties,
        categories=model.categories,
        reference=model.reference,
        statistic=added.statistic,
        df=added.df,
        p_value=added.p_value,
        test="permutation" if added.shuffled else "likelihood-ratio",
        log_likelihood=full.log_likelihood,
        notes=(*model.notes, *cautions(full, model.terms, events), *pooling_notes(used)),
        recipe=recipe,
        followed=patients,
        design=model,
        fit=full,
    )

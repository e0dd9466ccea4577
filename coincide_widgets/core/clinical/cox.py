"""Hazard ratios of groups, from Cox regression stratified by study."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..collection import Collection
from ..errors import InputError
from ..result import Result
from .design import Design, design
from .fitting import Fit, cautions, maximise, ratio_table, ratios, standardised
from .followup import MIN_PATIENTS, FollowUp, follow_up
from .groups import Groups, tally
from .logrank import chi_square, score_test, whitener
from .partial import PartialLikelihood

_TEST_COLUMNS = ["statistic", "df", "p"]


@dataclass(frozen=True, repr=False, eq=False)
class Cox(Result):
    """A Cox model of groups and covariates, with a baseline hazard for each study.

    Attributes
    ----------
    statistic, df, p_value
        The likelihood-ratio test of what the groups add to the covariates, on the same patients.
    patients, events, studies
        What the model used.
    reference
        The group to which the others are compared.
    notes
        Who and what was left out, and which ratios could not be estimated.
    """

    endpoint: str
    horizon: float | None
    covariates: tuple[str, ...]
    ties: str
    categories: tuple[str, ...]
    reference: str
    patients: int
    events: int
    studies: tuple[str, ...]
    statistic: float
    df: int
    p_value: float
    log_likelihood: float
    notes: tuple[str, ...]
    tables: dict[str, pd.DataFrame]

    @property
    def hazard_ratios(self) -> pd.DataFrame:
        """One row a group or covariate term, with Wald's 95% limits and p-value."""
        return self.tables["pooled"].copy()

    @property
    def by_study(self) -> pd.DataFrame:
        """The groups' hazard ratios from the same model in each study; NaN where it has none."""
        return self.tables["by_study"].copy()

    @property
    def tests(self) -> pd.DataFrame:
        """The likelihood-ratio, Wald and score tests of the whole model against no terms."""
        return self.tables["tests"].copy()

    @property
    def proportional_hazards(self) -> pd.DataFrame:
        """Whether each variable's effect drifts with time, as R's ``cox.zph`` tests it.

        With a small p, the hazard ratio is only an average: see `Survival.restricted_means`.
        """
        return self.tables["proportional_hazards"].copy()

    def headline(self) -> str:
        span = f" to {self.horizon:g} months" if self.horizon else ""
        used = tally(self.patients, self.events, len(self.studies))
        claim = f"add to {', '.join(self.covariates)}" if self.covariates else "differ"
        test = f"Likelihood-ratio p that the groups {claim}: {self.p_value:.2g}."
        return " ".join([f"Cox model of {self.endpoint}{span}: {used}.", test, *self.notes])

    def summary(self) -> pd.DataFrame:
        return self.hazard_ratios.drop(columns=["coefficient", "se"])


def cox(
    studies: Collection,
    groups: Groups,
    endpoint: str = "os",
    *,
    covariates: Sequence[str] = (),
    horizon: float | None = None,
    reference: str | None = None,
    study: str | None = None,
    min_patients: int = MIN_PATIENTS,
    ties: str = "efron",
) -> Cox:
    """Fit hazard ratios of groups, pooled and per study, and test what they add to covariates.

    Parameters
    ----------
    groups, endpoint, horizon, study, min_patients
        As in `survival`.
    covariates
        Clinical columns, such as ``["stage", "age"]``. Numbers enter linearly; text enters as a
        factor against its commonest level. Patients who lack one are left out and counted.
    reference
        The baseline group; by default the first of those with events in the most studies.
    ties
        ``"efron"`` or ``"breslow"``.
    """
    if ties not in ("efron", "breslow"):
        raise InputError(f"There is no rule {ties!r} for ties. Choose 'efron' or 'breslow'.")
    covariates = (covariates,) if isinstance(covariates, str) else tuple(covariates)
    followed = follow_up(studies, endpoint, horizon, study)
    model = design(
        studies, groups, followed.rows, followed.event, covariates, reference, min_patients
    )
    patients = followed.take(model.keep)
    events = int(patients.event.sum())
    if not events:
        raise InputError(
            f"None of these patients had an event of {endpoint}. Try a longer horizon."
        )
    likelihood = PartialLikelihood(patients, ties)
    full = maximise(likelihood, model.matrix)
    added = full.against(maximise(likelihood, model.matrix[:, ~model.of_groups]))
    if not added.df:
        raise InputError(
            "The groups cannot be told apart from the studies or the covariates. Choose groups "
            "that share a study, and leave out a covariate that repeats them."
        )
    tests = {
        "likelihood ratio": full.against(maximise(likelihood, model.matrix[:, :0])),
        "Wald": chi_square(full.wald, full.rank),
        "score": chi_square(full.score, full.rank),
    }
    names = studies.names
    return Cox(
        endpoint=endpoint,
        horizon=horizon,
        covariates=covariates,
        ties=ties,
        categories=model.categories,
        reference=model.reference,
        patients=len(patients),
        events=events,
        studies=tuple(names[code] for code in np.unique(patients.study)),
        statistic=added.statistic,
        df=added.df,
        p_value=added.p_value,
        log_likelihood=full.log_likelihood,
        notes=(*model.notes, *cautions(full, model.terms, events)),
        tables={
            "pooled": ratio_table(model.terms, ratios(full), "hazard_ratio"),
            "by_study": _by_study(patients, model, likelihood.strata, names, ties),
            "tests": pd.DataFrame(tests.values(), list(tests), _TEST_COLUMNS),
            "proportional_hazards": _drift(likelihood, model, full),
        },
    )


def _by_study(
    patients: FollowUp, model: Design, strata: list[slice], names: list[str], ties: str
) -> pd.DataFrame:
    terms = model.terms[model.of_groups]
    values, labels = [], []
    for stratum in strata:
        own = patients.take(stratum)
        table = np.full((len(terms), 6), np.nan)
        if own.event.any():
            table = ratios(maximise(PartialLikelihood(own, ties), model.matrix[stratum]))
        values.append(table[: len(terms)])
        member = model.matrix[stratum, : len(terms)]
        sizes = zip(terms["level"], member.sum(axis=0), own.event @ member, strict=True)
        labels += [(names[own.study[0]], name, int(n), int(events)) for name, n, events in sizes]
    described = pd.DataFrame(labels, columns=["study", "group", "patients", "events"])
    table = ratio_table(described, np.vstack(values), "hazard_ratio")
    return table[table["patients"] > 0].reset_index(drop=True)


def _drift(likelihood: PartialLikelihood, model: Design, fit: Fit) -> pd.DataFrame:
    """Grambsch and Therneau's score test of terms that grow with time."""
    matrix, spread = standardised(model.matrix)
    clock, coefficients = likelihood.event_clock(), fit.coefficients * spread
    information = likelihood(matrix, coefficients)[2]
    _, score, cross = likelihood(matrix, coefficients, clock)
    explained = cross @ whitener(information)
    covariance = likelihood(matrix, coefficients, clock**2)[2] - explained @ explained.T
    variable = model.terms["variable"].to_numpy()
    parts = [(name, variable == name) for name in dict.fromkeys(variable)]
    if len(parts) > 1:
        parts.append(("all terms", np.ones(len(variable), dtype=bool)))
    rows = []
    for name, own in parts:
        finite = own & ~fit.runaway
        rows.append((name, *score_test(score[finite], covariance[np.ix_(finite, finite)])))
    return pd.DataFrame(rows, columns=["variable", *_TEST_COLUMNS])

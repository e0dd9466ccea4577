"""Cox's model stratified by study, as lifelines fits it, and the tests that go with it."""

from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, TypeAlias

import numpy as np
import pandas as pd
from scipy.special import gammaln

from ...errors import InputError
from ..chi_square import ChiSquare, Residuals, chi_square, score_test, whitener
from ..fitting import Fit, fit_terms, ratio_table
from .followup import FollowUp
from .logrank import martingale_residuals

if TYPE_CHECKING:
    from lifelines import CoxPHFitter
    from statsmodels.duration.hazard_regression import PHReg, PHRegResults

CoxModel: TypeAlias = "CoxPHFitter | PHRegResults"

# lifelines has only Efron's rule for ties.
LIBRARIES = {"efron": "lifelines", "breslow": "statsmodels"}
# Tried in turn, because lifelines' full steps overshoot a large effect in a small group.
STEP_SIZES = (1.0, 0.2, 0.03)
# At the best fit each term's residuals sum to nothing: less than this, in standard deviations.
CONVERGED = 0.02


def training_data(patients: FollowUp, terms: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    """The patients as the libraries take them: ``months``, ``event``, ``study`` and the terms.

    Where some entered late there is also ``entry``, which is -1 for the others.
    """
    study = np.array(names, dtype=object)[patients.study]
    outcome = {"months": patients.time, "event": patients.event, "study": study}
    outcome |= {"entry": patients.entry.clip(-1)} if patients.delayed else {}
    return pd.DataFrame(outcome).join(terms.reset_index(drop=True))


def fit_hazards(
    patients: FollowUp, terms: pd.DataFrame, names: list[str], ties: str
) -> Fit[CoxModel]:
    sets = patients.risk_sets
    # Those who left before their study's first event are never compared with anybody.
    compared = sets.cumulate(sets.sums(np.ones(len(patients))) > sets.deaths) > 0

    def fitter(used: np.ndarray) -> tuple[CoxModel, np.ndarray, np.ndarray, float]:
        model = _by_lifelines(patients, terms.loc[:, used], names)
        if ties == "breslow":
            # statsmodels' plain Newton steps overshoot a strong effect; a trust region does not.
            result = _by_statsmodels(patients, terms.loc[:, used], ties).fit(
                start_params=model.params_.to_numpy(),
                method="minimize",
                min_method="trust-exact",
                gtol=1e-8,
            )
            return result, result.params, result.bse, result.llf
        return model, model.params_, model.standard_errors_, model.log_likelihood_

    null = null_log_likelihood(patients, ties)
    return fit_terms(terms.to_numpy(), patients.study, compared, null, fitter)


def _by_lifelines(patients: FollowUp, terms: pd.DataFrame, names: list[str]) -> "CoxPHFitter":
    from lifelines import CoxPHFitter
    from lifelines.exceptions import ConvergenceError

    data = training_data(patients, terms, names)
    strata = "study" if data["study"].nunique() > 1 else None
    data = data if strata else data.drop(columns="study")
    entry = "entry" if patients.delayed else None
    for step in STEP_SIZES:
        model = CoxPHFitter(strata=strata)
        options = {"step_size": step, "precision": 1e-10, "max_steps": 100}
        with suppress(ConvergenceError, np.linalg.LinAlgError):
            model.fit(data, "months", "event", entry_col=entry, fit_options=options)
            matrix, risk = _standardised(terms, model.params_.to_numpy())
            score, _ = _derivatives(patients, matrix, risk, np.ones(patients.event.sum()))
            if (np.abs(score) < CONVERGED).all():
                return model
    raise InputError(
        "The Cox model does not converge, as when a covariate gives away the order of the events. "
        "Leave out a covariate, or join groups."
    )


def _by_statsmodels(patients: FollowUp, terms: pd.DataFrame, ties: str) -> "PHReg":
    from statsmodels.duration.hazard_regression import PHReg

    terms = terms.reset_index(drop=True)
    # statsmodels has a patient at risk at her time of entry, and not only after it.
    entry = np.nextafter(patients.entry, np.inf).clip(0) if patients.delayed else None
    return PHReg(patients.time, terms, patients.event, entry, strata=patients.study, ties=ties)


def null_log_likelihood(patients: FollowUp, ties: str) -> float:
    """That of these patients with no terms."""
    at_risk, deaths = patients.risk_sets.sums(np.ones(len(patients))), patients.risk_sets.deaths
    if ties == "breslow":
        return -float(deaths @ np.log(at_risk))
    return float((gammaln(at_risk - deaths + 1) - gammaln(at_risk + 1)).sum())


def residuals_at(patients: FollowUp, matrix: np.ndarray, coefficients: np.ndarray) -> Residuals:
    predictor = (matrix - matrix.mean(axis=0)) @ coefficients
    return martingale_residuals(patients, np.exp(predictor.clip(-10, 10)))


def hazard_table(
    patients: FollowUp, matrix: np.ndarray, terms: pd.DataFrame, fit: Fit
) -> pd.DataFrame:
    return ratio_table(fit, terms, matrix, partial(residuals_at, patients, matrix), "hazard_ratio")


def whole_model_tests(
    patients: FollowUp, terms: pd.DataFrame, fit: Fit[CoxModel], ties: str
) -> dict[str, ChiSquare]:
    """The likelihood-ratio, Wald and score tests against no terms."""
    used = terms.loc[:, fit.used]
    spread = used.std().to_numpy()
    model = _by_statsmodels(patients, (used - used.mean()) / spread, ties)
    zero, best = np.zeros(fit.rank), fit.coefficients[fit.used] * spread
    wald = np.nan if fit.runaway.any() else best @ -model.hessian(best) @ best
    return {
        "likelihood ratio": fit.against(null_log_likelihood(patients, ties), 0),
        "Wald": chi_square(wald, fit.rank),
        "score": score_test(model.score(zero), -model.hessian(zero)),
    }


def drift_scores(
    patients: FollowUp, terms: pd.DataFrame, fit: Fit[CoxModel]
) -> tuple[np.ndarray, np.ndarray]:
    """Grambsch and Therneau's score for each used term growing with time, and its covariance.

    lifelines' test takes the residuals' variance to be the same at every event, which fails when
    groups differ between studies, and it has no joint test of several levels.
    """
    matrix, risk = _standardised(terms.loc[:, fit.used], fit.coefficients[fit.used])
    clock = _event_clock(patients)
    (_, plain), (score, cross), (_, squared) = (
        _derivatives(patients, matrix, risk, clock**k) for k in range(3)
    )
    explained = cross @ whitener(plain)
    return score, squared - explained @ explained.T


def _standardised(terms: pd.DataFrame, coefficients: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The terms in standard deviations, and each patient's relative risk."""
    centred = (terms - terms.mean()).to_numpy()
    return centred / terms.std().to_numpy(), np.exp((centred @ coefficients).clip(-50, 50))


def _event_clock(patients: FollowUp) -> np.ndarray:
    """Each event's time as one minus the pooled survival just before it, centred."""
    times, moment = np.unique(patients.time, return_inverse=True)
    survival = np.cumprod(1 - np.bincount(moment, patients.event) / patients.at_risk(times))
    clock = 1 - np.append(1, survival)[moment[patients.event]]
    return clock - clock.mean()


def _derivatives(
    patients: FollowUp, matrix: np.ndarray, risk: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Weighted sums over events: of Schoenfeld's residuals, and of the covariance at risk."""
    sets, deaths = patients.risk_sets, patients.risk_sets.deaths
    first, tie = np.cumsum(deaths) - deaths, np.repeat(np.arange(len(deaths)), deaths)
    gone = (np.arange(len(tie)) - first[tie]) / deaths[tie]  # Efron's share of the tied patients
    loads = np.column_stack([risk, matrix * risk[:, None]])
    tied = np.add.reduceat(loads[patients.event], first)
    sums = sets.sums(loads)[tie] - gone[:, None] * tied[tie]
    steps, means = weights / sums[:, 0], sums[:, 1:] / sums[:, :1]
    hazard = sets.cumulate(np.bincount(tie, steps))
    hazard[patients.event] -= np.bincount(tie, steps * gone)[tie]
    score = weights @ (matrix[patients.event] - means)
    return score, (matrix.T * (risk * hazard)) @ matrix - (means.T * weights) @ means

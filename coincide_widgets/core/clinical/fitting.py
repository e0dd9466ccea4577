"""What the Cox and logistic models share: which terms can be estimated, and their ratios."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np
import pandas as pd
from scipy.special import ndtr

from ..data.notes import Note
from ..errors import InputError
from ..runtime.quiet import quietly
from .chi_square import ChiSquare, Residuals, allow_for_small_groups, chi_square, whitener

Model = TypeVar("Model", covariant=True)

Z95 = 1.959963984540054
# With more studies than this, several are left out at a time.
MOST_FOLDS = 12
# A log ratio whose error over the term's range is beyond this was on its way to infinity.
RUNAWAY_ERROR = 50.0


@dataclass(frozen=True)
class Fit(Generic[Model]):
    """A library's model of the ``used`` terms; the others have a coefficient of 0.

    ``aliased`` terms repeat the strata or other terms; ``runaway`` ones have no finite best.
    """

    model: Model | None
    used: np.ndarray
    coefficients: np.ndarray
    errors: np.ndarray
    aliased: np.ndarray
    runaway: np.ndarray
    log_likelihood: float

    @property
    def rank(self) -> int:
        return int(self.used.sum())

    def against(self, log_likelihood: float, rank: int) -> ChiSquare:
        """The likelihood-ratio test against a model of the same patients with fewer terms."""
        return chi_square(2 * (self.log_likelihood - log_likelihood), self.rank - rank)


def added_by_groups(
    full: Fit, reduced: Fit, residuals: Residuals, group: np.ndarray, other: str
) -> ChiSquare:
    """The test of what the groups add to the ``other`` terms, whose model has ``residuals``."""
    if full.rank <= reduced.rank:
        raise InputError(
            f"The groups cannot be told apart from the studies or the {other}s. Choose groups "
            f"that share a study, and leave out a {other} that repeats them."
        )
    return allow_for_small_groups(
        full.against(reduced.log_likelihood, reduced.rank), residuals, group
    )


def fit_terms(
    matrix: np.ndarray,
    stratum: np.ndarray,
    informative: np.ndarray,
    null_log_likelihood: float,
    fitter: Callable[[np.ndarray], tuple[Model, np.ndarray, np.ndarray, float]],
) -> Fit[Model]:
    """Fit the terms that vary apart from each other among a stratum's ``informative`` patients.

    Given those terms, ``fitter`` returns the model, coefficients, errors and log-likelihood.
    """
    used, aliased = _independent(matrix[informative], stratum[informative])
    coefficients, errors = np.zeros((2, matrix.shape[1]))
    model, log_likelihood = None, null_log_likelihood
    if used.any():
        with quietly():
            model, coefficients[used], errors[used], log_likelihood = fitter(used)
    runaway = ~(errors * np.ptp(matrix, axis=0) < RUNAWAY_ERROR) & ~aliased
    return Fit(model, used, coefficients, errors, aliased, runaway, float(log_likelihood))


def _independent(matrix: np.ndarray, stratum: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A largest set of independent terms, and the terms that have no estimate of their own."""
    used = np.zeros(matrix.shape[1], dtype=bool)
    if not matrix.size:
        return used, ~used
    frame = pd.DataFrame(matrix / np.where(np.ptp(matrix, axis=0) > 0, matrix.std(axis=0), 1))
    within = (frame - frame.groupby(stratum).transform("mean")).to_numpy()
    products = within.T @ within
    for term in range(len(used)):
        used[term] = True
        used[term] = whitener(products[np.ix_(used, used)]).shape[1] == used.sum()
    whitening = whitener(products)
    return used, np.diag(whitening @ whitening.T @ products) < 1 - 1e-6


def ratio_table(
    fit: Fit,
    terms: pd.DataFrame,
    matrix: np.ndarray,
    residuals: Callable[[np.ndarray], Residuals],
    name: str,
) -> pd.DataFrame:
    """The terms with their ratio, limits, p, log ratio and its error; NaN with no estimate.

    ``residuals`` gives those of the model at any coefficients. For a level with few events,
    Wald's error is widened until it claims no more than the permutation test does.
    """
    known = ~fit.aliased & ~fit.runaway
    estimate, error = (np.where(known, part, np.nan) for part in (fit.coefficients, fit.errors))
    variable, is_level = terms["variable"].to_numpy(), (terms["against"] != "").to_numpy()
    for term in np.flatnonzero(is_level & (np.abs(estimate) > Z95 * error)):
        chosen = matrix[:, term] > 0
        among = chosen | ~matrix[:, variable == variable[term]].any(axis=1)
        without = np.where(np.arange(len(known)) == term, 0, fit.coefficients)
        z, small = residuals(without).deviate(chosen, among)
        if small and np.isfinite(z):
            error[term] = max(error[term], abs(estimate[term]) / max(z, 1))
    values = wald_columns(name, estimate, error)
    return terms.reset_index(drop=True).assign(**values, coefficient=estimate, se=error)


def wald_columns(name: str, estimate: np.ndarray, error: np.ndarray) -> dict[str, np.ndarray]:
    """From log ratios and their errors: the ratios, their 95% limits and p-values."""
    with np.errstate(over="ignore"):
        ratio, lower, upper = np.exp([estimate, estimate - Z95 * error, estimate + Z95 * error])
    return {name: ratio, "lower": lower, "upper": upper, "p": 2 * ndtr(-np.abs(estimate / error))}


def cautions(
    fit: Fit, terms: pd.DataFrame, events: int, among: np.ndarray | bool = True
) -> list[Note]:
    """Why some terms have no estimate, and whether there are too few events for the rest."""
    labels = terms["variable"] + (" " + terms["level"]).where(terms["against"] != "", "")
    reasons = {
        "it cannot be told apart from study or from another term": fit.aliased,
        "one side has only events or none; the test of the groups still holds": fit.runaway,
    }
    notes = [
        Note(f"No ratio for {', '.join(names)}: {reason}.", "no ratio", terms=names)
        for reason, flagged in reasons.items()
        if (names := list(labels[flagged & among]))
    ]
    if events < 5 * fit.rank:
        words = f"With {events} events for {fit.rank} terms, these estimates are unreliable."
        notes.append(Note(words, "few events", events=events, terms=fit.rank))
    return notes

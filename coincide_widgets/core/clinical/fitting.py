"""Newton's method for stratified likelihoods, which says what the data cannot determine."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtr

from .curves import Z95
from .logrank import ChiSquare, chi_square, whitener

# The log-likelihood, score and information of a matrix's coefficients.
Likelihood = Callable[[np.ndarray, np.ndarray], tuple[float, np.ndarray, np.ndarray]]

MAX_STEPS = 40
# No step moves a patient's log odds or hazard further than this, so nothing overflows.
LONGEST_STEP = 5.0


class Fit(NamedTuple):
    """``aliased`` terms repeat the strata or other terms; ``runaway`` ones have no finite best."""

    coefficients: np.ndarray
    errors: np.ndarray
    aliased: np.ndarray
    runaway: np.ndarray
    log_likelihood: float
    rank: int
    wald: float
    score: float

    def against(self, smaller: "Fit") -> ChiSquare:
        """The likelihood-ratio test against a model of the same patients with fewer terms."""
        gain = self.log_likelihood - smaller.log_likelihood
        return chi_square(2 * gain, self.rank - smaller.rank)


def standardised(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Columns of mean 0 and spread 1, and the spread that each had."""
    spread = np.where(np.ptp(matrix, axis=0) > 0, matrix.std(axis=0), 1)
    return (matrix - matrix.mean(axis=0)) / spread, spread


def maximise(likelihood: Likelihood, matrix: np.ndarray) -> Fit:
    scaled, spread = standardised(matrix)
    value, score, information = likelihood(scaled, np.zeros(len(spread)))
    # Working along the information's own axes drops the directions in which it has none.
    axes = whitener(information)
    aliased = np.diag(axes @ axes.T @ information) < 1 - 1e-6
    basis = scaled @ axes
    position, score, information = np.zeros(axes.shape[1]), score @ axes, np.eye(axes.shape[1])
    score_statistic = float(score @ score)
    covariance: np.ndarray = information
    for _ in range(MAX_STEPS):
        step = covariance @ score
        if score @ step < 1e-10 * (1 + abs(value) * 1e-3):
            break
        step /= max(1.0, np.abs(basis @ step).max() / LONGEST_STEP)
        for _ in range(20):
            tried = likelihood(basis, position + step)
            if tried[0] >= value - 1e-9:
                break
            step /= 2
        else:
            break
        position, (value, score, information) = position + step, tried
        covariance = np.linalg.inv(information + 1e-13 * np.eye(len(position)))
    # Near a true maximum the next step is nothing; toward an infinite one it never shrinks.
    runaway = np.abs(axes @ covariance @ score) * np.ptp(scaled, axis=0) > 0.01
    variance = np.einsum("ij,jk,ik->i", axes, covariance, axes)
    runaway |= variance > 1e6
    return Fit(
        coefficients=axes @ position / spread,
        errors=np.sqrt(np.abs(variance)) / spread,
        aliased=aliased,
        runaway=runaway & ~aliased,
        log_likelihood=value,
        rank=len(position),
        wald=np.nan if runaway.any() else float(position @ information @ position),
        score=score_statistic,
    )


def ratios(fit: Fit) -> np.ndarray:
    """Terms × (ratio, lower, upper, p, log ratio, its error); NaN where there is no estimate."""
    known = ~fit.aliased & ~fit.runaway
    estimate, error = (np.where(known, part, np.nan) for part in (fit.coefficients, fit.errors))
    with np.errstate(over="ignore"):
        limits = np.exp([estimate, estimate - Z95 * error, estimate + Z95 * error])
    return np.column_stack([*limits, 2 * ndtr(-np.abs(estimate / error)), estimate, error])


def ratio_table(terms: pd.DataFrame, values: np.ndarray, name: str) -> pd.DataFrame:
    columns = [name, "lower", "upper", "p", "coefficient", "se"]
    return terms.reset_index(drop=True).join(pd.DataFrame(values, columns=columns))


def cautions(fit: Fit, terms: pd.DataFrame, events: int) -> list[str]:
    """Why some terms have no estimate, and whether there are too few events for the rest."""
    labels = terms["variable"] + (" " + terms["level"]).where(terms["against"] != "", "")
    reasons = {
        "it cannot be told apart from study or from another term": fit.aliased,
        "one side has only events or none; the likelihood-ratio test still holds": fit.runaway,
    }
    notes = [
        f"No ratio for {', '.join(labels[flagged])}: {reason}."
        for reason, flagged in reasons.items()
        if flagged.any()
    ]
    if events < 5 * fit.rank:
        notes.append(f"With {events} events for {fit.rank} terms, these estimates are unreliable.")
    return notes

"""Logistic regression with an intercept for each study, and ROC curves within studies."""

import numpy as np
from scipy import sparse
from scipy.special import expit, logit

ROC_POINTS = 201


class ProfileLikelihood:
    """The logistic likelihood with the strata's intercepts maximised out; a `fitting.Likelihood`.

    Every stratum needs both outcomes. Cost does not grow with the number of strata.
    """

    def __init__(self, outcome: np.ndarray, stratum: np.ndarray) -> None:
        self.outcome = outcome
        self.stratum = np.unique(stratum, return_inverse=True)[1]
        self.sums = sparse.csr_array(
            (np.ones(len(outcome)), (self.stratum, np.arange(len(outcome))))
        )
        self.positives = np.bincount(self.stratum, outcome)
        self.intercepts = logit(self.positives / np.bincount(self.stratum))

    def __call__(
        self, matrix: np.ndarray, coefficients: np.ndarray
    ) -> tuple[float, np.ndarray, np.ndarray]:
        predictor, reach = matrix @ coefficients, 2.0
        for _ in range(200):
            log_odds = predictor + self.intercepts[self.stratum]
            chance = expit(log_odds)
            weight = chance * (1 - chance)
            totals = self.sums @ weight + 1e-300
            shortfall = self.positives - self.sums @ chance
            if np.abs(shortfall).max() < 1e-10:
                break
            # A shrinking limit keeps Newton's steps from swinging to and fro.
            self.intercepts = self.intercepts + np.clip(shortfall / totals, -reach, reach)
            reach *= 0.97
        centred = matrix - (self.sums @ (matrix * weight[:, None]) / totals[:, None])[self.stratum]
        value = -np.logaddexp(0, np.where(self.outcome, -log_odds, log_odds)).sum()
        return float(value), (self.outcome - chance) @ centred, (centred.T * weight) @ centred


def roc(score: np.ndarray, outcome: np.ndarray) -> tuple[float, np.ndarray]:
    """The area under the ROC curve, and its height at evenly spaced false positive rates."""
    # Equal patients must tie, whatever rounding their scores met.
    _, level = np.unique(-score.round(9), return_inverse=True)
    false, true = (
        np.append(0, np.cumsum(np.bincount(level, side))) / side.sum()
        for side in (~outcome, outcome)
    )
    return float(np.trapezoid(true, false)), np.interp(np.linspace(0, 1, ROC_POINTS), false, true)

"""Logistic regression with an intercept for each study, as statsmodels fits it, and ROC curves."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy.special import expit, logit, xlogy

from ..chi_square import Residuals
from ..fitting import Fit, fit_terms

if TYPE_CHECKING:
    from statsmodels.genmod.generalized_linear_model import GLMResults

ROC_POINTS = 201
# Steps that take a separated term well past RUNAWAY_ERROR.
MAX_STEPS = 25


def fit_odds(outcome: np.ndarray, terms: pd.DataFrame, stratum: np.ndarray) -> Fit["GLMResults"]:
    """Every stratum, given by name, needs both outcomes."""
    from statsmodels.genmod.families import Binomial
    from statsmodels.genmod.generalized_linear_model import GLM

    codes, names = pd.factorize(stratum)
    intercepts = pd.DataFrame(np.eye(len(names))[codes], terms.index, "intercept " + names)

    def fitter(used: np.ndarray) -> tuple["GLMResults", np.ndarray, np.ndarray, float]:
        model = GLM(outcome * 1.0, terms.loc[:, used].join(intercepts), Binomial())
        result = model.fit(maxiter=MAX_STEPS)
        coefficients, errors = (part.iloc[: used.sum()] for part in (result.params, result.bse))
        return result, coefficients, errors, -result.deviance / 2

    rate = _rates(outcome, codes)[codes]
    null = (xlogy(outcome, rate) + xlogy(~outcome, 1 - rate)).sum()  # of the intercepts alone
    return fit_terms(terms.to_numpy(), codes, np.ones(len(codes), dtype=bool), null, fitter)


def residuals_at(
    outcome: np.ndarray, matrix: np.ndarray, stratum: np.ndarray, coefficients: np.ndarray
) -> Residuals:
    """Outcomes less their chances, with each stratum's log odds centred on its own rate."""
    codes, predictor = pd.factorize(stratum)[0], matrix @ coefficients
    offsets = logit(_rates(outcome, codes)) - _rates(predictor, codes)
    return Residuals(outcome - expit(predictor + offsets[codes]), codes, 1.0)


def roc(score: np.ndarray, outcome: np.ndarray) -> tuple[float, np.ndarray]:
    """The area under the ROC curve, and its height at evenly spaced false positive rates."""
    from sklearn.metrics import auc, roc_curve

    # Equal patients must tie, whatever rounding their scores met.
    false, true, _ = roc_curve(outcome, score.round(9))
    return float(auc(false, true)), np.interp(np.linspace(0, 1, ROC_POINTS), false, true)


def _rates(values: np.ndarray, codes: np.ndarray) -> np.ndarray:
    return np.bincount(codes, values) / np.bincount(codes)

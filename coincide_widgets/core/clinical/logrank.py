"""The log-rank test, stratified by study."""

from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc

from .followup import FollowUp


class ChiSquare(NamedTuple):
    statistic: float
    df: int
    p_value: float


UNTESTED = ChiSquare(np.nan, 0, np.nan)


def chi_square(statistic: float, df: int) -> ChiSquare:
    statistic = max(float(statistic), 0.0)
    return ChiSquare(statistic, int(df), float(chdtrc(df, statistic))) if df > 0 else UNTESTED


def whitener(covariance: np.ndarray) -> np.ndarray:
    """Columns that make scores of this covariance independent, one a degree of freedom."""
    spread, axes = np.linalg.eigh(covariance)
    real = spread > 1e-9 * max(spread.max(initial=0), 1e-3)
    return axes[:, real] / np.sqrt(spread[real])


def score_test(score: np.ndarray, covariance: np.ndarray) -> ChiSquare:
    independent = score @ whitener(covariance)
    return chi_square(independent @ independent, len(independent))


def log_rank(patients: FollowUp, group: np.ndarray, groups: int) -> tuple[ChiSquare, np.ndarray]:
    """The test, and the events that each group would have if groups did not matter."""
    if not patients.event.any():
        return UNTESTED, np.zeros(groups)
    start, stop, deaths = patients.risk_sets()
    before = np.zeros((groups, len(patients) + 1), dtype=np.int32)
    before[group, np.arange(1, len(patients) + 1)] = 1
    np.cumsum(before, axis=1, out=before)
    at_risk = stop - start
    share = (before.take(stop, axis=1) - before.take(start, axis=1)) / at_risk
    expected = share @ deaths
    weighted = share * (deaths * (at_risk - deaths) / np.maximum(at_risk - 1, 1))
    covariance = np.diag(weighted.sum(axis=1)) - weighted @ share.T
    observed = np.bincount(group, patients.event, groups)
    return score_test(observed - expected, covariance), expected

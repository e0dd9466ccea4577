"""Survival at every threshold, and one p-value that allows for having looked at them all."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import chdtrc

from ...data.collection import Studies, as_collection
from ...data.result import Result
from ...errors import InputError
from ...prepare.headings import endpoint_label
from ...prepare.text import count
from ...runtime.progress import stage
from ..chi_square import whitener
from .followup import (
    MIN_PATIENTS,
    Endpoints,
    FollowUp,
    chosen_endpoints,
    drop_sparse,
    follow_up,
    run_starts,
)
from .logrank import log_rank, martingale_residuals

PERMUTATIONS_AT_ONCE = 100


class Search(NamedTuple):
    """One grouping's log-rank p-value, adjusted for all the groupings that were ``tried``."""

    p_value: float
    tried: int
    permutations: int

    @property
    def p_text(self) -> str:
        """A bound, where no permutation did as well."""
        sign = "≤" if self.p_value <= 1 / (self.permutations + 1) else "="
        return "p > 0.99" if self.p_value > 0.99 else f"p {sign} {self.p_value:.2g}"

    def __str__(self) -> str:
        return f"{self.p_text}, allowing for {count(self.tried, 'grouping')} tried"

    def methods(self) -> str:
        return (
            f"The log-rank p-value was adjusted for the {count(self.tried, 'grouping')} that the "
            "thresholds give, by Westfall and Young's single-step minimum-p procedure "
            f"({self.permutations:,} permutations of the log-rank scores within studies)."
        )


@dataclass(frozen=True, repr=False, eq=False)
class ThresholdScan(Result):
    """The stratified log-rank test of each grouping in a series.

    Attributes
    ----------
    p_values
        One a state, equal to that of `survival`; NaN where there is no test.
    adjusted_p_values
        For each state, the chance that some state would look as good, if survival were unrelated
        to the groups. It is never below 1 / (permutations + 1). Quote that of the state shown.
    p_value
        That of the groups at the `best` threshold. It says nothing of any others.
    """

    endpoint: str
    horizon: float | None
    thresholds: np.ndarray
    p_values: np.ndarray
    adjusted_p_values: np.ndarray
    groups: np.ndarray
    patients: np.ndarray
    distinct: int
    p_value: float
    permutations: int
    seed: int

    @property
    def p_text(self) -> str:
        """`p_value` in words."""
        return Search(self.p_value, self.distinct, self.permutations).p_text

    @property
    def best(self) -> float:
        """The first threshold with the smallest p-value; NaN if none has a test."""
        return float(self.thresholds[np.nanargmin(self.p_values)]) if self.distinct else np.nan

    def at(self, threshold: float) -> Search | None:
        """The adjusted p-value of the groups at this threshold, if they have a test."""
        p = float(self.adjusted_p_values[np.abs(self.thresholds - threshold).argmin()])
        return None if np.isnan(p) else Search(p, self.distinct, self.permutations)

    def headline(self) -> str:
        if not self.distinct:
            label = endpoint_label(self.endpoint)
            return f"No threshold gives two groups whose {label} can be compared."
        return (
            f"The groups differ most at {self.best:g}: p = {np.nanmin(self.p_values):.2g} alone, "
            f"and {self.at(self.best)}."
        )

    def methods(self) -> str:
        search = Search(self.p_value, self.distinct, self.permutations)
        return search.methods() if self.distinct else ""

    def summary(self) -> pd.DataFrame:
        columns = {"groups": self.groups, "patients": self.patients, "p_value": self.p_values}
        columns["adjusted_p"] = self.adjusted_p_values
        return pd.DataFrame(columns, index=pd.Index(self.thresholds, name="threshold"))


def survival_across_thresholds(
    studies: Studies,
    codes: np.ndarray,
    endpoint: Endpoints = None,
    *,
    study_key: str | None = None,
    horizon: float | None = None,
    study: str | None = None,
    seed: int = 0,
    thresholds: Sequence[float] | np.ndarray | None = None,
    min_patients: int = MIN_PATIENTS,
    permutations: int = 999,
) -> ThresholdScan:
    """Test survival in every state of the slider, and adjust each p-value for the search.

    The correction is Westfall and Young's minimum p: patients' log-rank scores are permuted
    within studies, and each permutation is tested in all states.

    Parameters
    ----------
    codes
        States × samples: each sample's group as an integer, -1 where it is unassigned.
    thresholds
        A label for each state; by default its position.
    endpoint, horizon, study, min_patients
        As in `survival`.
    """
    studies, codes = as_collection(studies, study_key), np.asarray(codes)
    if codes.ndim != 2 or codes.shape[1] != len(studies.index) or codes.dtype.kind not in "iu":
        raise InputError(
            f"The codes have shape {codes.shape}. Give integers, one row a state and one column "
            f"for each of the {len(studies.index)} samples."
        )
    endpoints = chosen_endpoints(studies, endpoint)
    followed = follow_up(studies, endpoints, horizon, study)
    seen: dict[bytes, tuple[float, int, int, int]] = {}
    testable: list[np.ndarray] = []
    rows = []
    for state in codes.take(followed.rows, axis=1):
        key = state.tobytes()
        if key not in seen:
            keep, group, kept, _ = drop_sparse(state.astype(np.intp), min_patients)
            test, _ = log_rank(followed.take(keep), group, len(kept))
            seen[key] = (test.p_value, len(kept), len(group), len(testable) if test.df else -1)
            if test.df:
                testable.append(np.full(len(state), -1, dtype=np.int16))
                testable[-1][keep] = group
        rows.append(seen[key])
    p_values, groups, patients, place = np.array(rows).reshape(-1, 4).T
    permuted = np.empty(0)
    if testable:
        permuted = _minimum_p_test(followed, np.array(testable), permutations, seed)
    adjusted = np.maximum(np.append(permuted, np.nan)[place.astype(int)], p_values)
    return ThresholdScan(
        endpoint="/".join(endpoints),
        horizon=horizon,
        thresholds=np.arange(len(codes)) if thresholds is None else np.array(thresholds),
        p_values=p_values,
        adjusted_p_values=adjusted,
        groups=groups.astype(int),
        patients=patients.astype(int),
        distinct=len(testable),
        p_value=float(adjusted[np.nanargmin(p_values)]) if testable else np.nan,
        permutations=permutations,
        seed=seed,
    )


def _minimum_p_test(
    followed: FollowUp, states: np.ndarray, permutations: int, seed: int
) -> np.ndarray:
    ever = states.max(axis=0) >= 0
    patients, states = followed.take(ever), states[:, ever]
    scores = martingale_residuals(patients).values

    # Patients who share a study and a group in every state act as one cell: only its sum matters.
    order = np.lexsort((*states, patients.study))
    first = run_starts(patients.study[order], *states[:, order])
    study = patients.study[order[first]]
    sizes = np.diff(first, append=len(order))
    study_sizes = np.bincount(patients.study)
    variance = np.bincount(patients.study, scores**2) / np.maximum(study_sizes - 1, 1)
    parts = [_contrasts(state, study, sizes, variance) for state in states[:, order[first]]]
    contrasts = np.hstack(parts)
    df = np.array([part.shape[1] for part in parts])
    by_state = sparse.csr_array(np.eye(len(df)).repeat(df, axis=0))

    def p_values(arranged: np.ndarray) -> np.ndarray:
        independent = np.add.reduceat(arranged, first, axis=1) @ contrasts
        return np.where(df > 0, chdtrc(np.maximum(df, 1), independent**2 @ by_state), 1)

    observed = p_values(scores[None, order])[0]
    rng, as_good = np.random.default_rng(seed), np.zeros(len(states))
    with stage("Testing survival across thresholds") as advance:
        for done in range(0, permutations, PERMUTATIONS_AT_ONCE):
            arranged = np.tile(scores, (min(PERMUTATIONS_AT_ONCE, permutations - done), 1))
            for block in np.split(arranged, np.cumsum(study_sizes)[:-1], axis=1):
                rng.permuted(block, axis=1, out=block)
            smallest = p_values(arranged).min(axis=1, keepdims=True)
            as_good += (smallest <= observed * (1 + 1e-9)).sum(axis=0)
            advance(done / permutations)
    return (as_good + 1) / (permutations + 1)


def _contrasts(
    group: np.ndarray, study: np.ndarray, sizes: np.ndarray, variance: np.ndarray
) -> np.ndarray:
    """Cells × degrees of freedom: what turns the cells' sums into independent standard scores."""
    member = (group[:, None] == np.arange(group.max() + 1)).astype(float)
    counts = np.zeros((len(variance), member.shape[1]))
    np.add.at(counts, study, member * sizes[:, None])
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    centred = (member - shares[study]) * (group >= 0)[:, None]
    return centred @ whitener((centred.T * (sizes * variance[study])) @ centred)

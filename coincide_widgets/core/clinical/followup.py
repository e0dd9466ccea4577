"""The patients who enter a survival analysis, as sorted arrays."""

from dataclasses import dataclass, replace
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from ..collection import Collection
from ..errors import InputError

MIN_PATIENTS = 5


@dataclass(frozen=True)
class FollowUp:
    """Patients sorted by study, then time. ``rows`` are their places in the collection's index."""

    rows: np.ndarray
    study: np.ndarray
    time: np.ndarray
    event: np.ndarray
    time_rank: np.ndarray  # orders patients by time across studies

    def __len__(self) -> int:
        return len(self.rows)

    def take(self, keep: np.ndarray | slice) -> "FollowUp":
        return FollowUp(*(values[keep] for values in vars(self).values()))

    def risk_sets(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For each event time of each study: the slice of patients at risk, and the events."""
        first = run_starts(self.study, self.time)
        deaths = np.add.reduceat(self.event, first, dtype=np.intp)
        start = first[deaths > 0]
        stop = np.cumsum(np.bincount(self.study))[self.study[start]]
        return start, stop, deaths[deaths > 0]

    def cumulate(self, start: np.ndarray, steps: np.ndarray) -> np.ndarray:
        """For each patient, the sum of ``steps`` over the risk sets that she was in."""
        total = np.cumsum(np.bincount(start + 1, steps, len(self) + 1))
        sizes = np.bincount(self.study)
        return total[1:] - total[(np.cumsum(sizes) - sizes)[self.study]]


def run_starts(*keys: np.ndarray) -> np.ndarray:
    """Where each run of equal keys begins."""
    new = np.zeros(len(keys[0]), dtype=bool)
    new[:1] = True
    for key in keys:
        new[1:] |= key[1:] != key[:-1]
    return np.flatnonzero(new)


# Aligning and sorting cost more than a whole test, and a slider asks for hundreds of tests.
_sorted: WeakKeyDictionary[Collection, dict[tuple[str, str | None], FollowUp]] = WeakKeyDictionary()


def follow_up(
    studies: Collection, endpoint: str, horizon: float | None = None, study: str | None = None
) -> FollowUp:
    """The patients with this endpoint, each once, censored at ``horizon`` months."""
    known = _sorted.setdefault(studies, {})
    if (endpoint, study) not in known:
        outcome = studies.outcome(endpoint)
        if study is not None:
            # Alone, a study also has the patients who are pooled through another one.
            own = studies[study].outcomes.get(endpoint)
            outcome = outcome.iloc[:0] if own is None else pd.concat({study: own})
        rows = studies.index.get_indexer(outcome.index)
        time, event = outcome["time"].to_numpy(float), outcome["event"].to_numpy(bool)
        source, rank = studies.study_codes[rows], np.unique(time, return_inverse=True)[1]
        order = np.lexsort((time, source))
        known[endpoint, study] = FollowUp(rows, source, time, event, rank).take(order)
    patients = known[endpoint, study]
    if horizon is None:
        return patients
    if not horizon > 0:
        raise InputError(f"The horizon is {horizon}. Give a number of months above zero, or None.")
    within = patients.time <= horizon
    return replace(patients, time=np.minimum(patients.time, horizon), event=patients.event & within)


def drop_sparse(
    codes: np.ndarray, min_patients: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Who stays, their groups renumbered from 0, the codes that stay and those too sparse to."""
    sizes = np.bincount(codes + 1, minlength=1)
    sizes[0] = 0
    enough = sizes >= max(min_patients, 1)
    keep = enough[codes + 1]
    renumbered = (np.cumsum(enough) - 1)[codes[keep] + 1]
    return keep, renumbered, np.flatnonzero(enough) - 1, np.flatnonzero(~enough & (sizes > 0)) - 1

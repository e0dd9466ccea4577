"""The patients who enter a survival analysis, as sorted arrays."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple, TypeAlias
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from ...data.collection import Collection
from ...data.notes import Note
from ...data.study import Study
from ...errors import InputError
from ...prepare.headings import endpoint_label
from ...prepare.text import as_list, some

Endpoints: TypeAlias = str | Sequence[str] | None

MIN_PATIENTS = 5


class RiskSets(NamedTuple):
    """One set for each event time of each study. A patient is in ``first`` to ``stop``."""

    first: np.ndarray
    stop: np.ndarray
    deaths: np.ndarray  # by set
    study: np.ndarray  # by set

    def counts(self, group: np.ndarray, groups: int) -> np.ndarray:
        """Groups × sets: the patients at risk."""
        width = len(self.deaths) + 1
        joining, leaving = (
            np.bincount(group * width + at, None, groups * width) for at in self[:2]
        )
        return (joining - leaving).reshape(groups, width).cumsum(axis=1)[:, :-1]

    def sums(self, values: np.ndarray) -> np.ndarray:
        """For each set, the sum of its patients' values, which may be rows."""
        starts = run_starts(self.study)
        ever = self.stop > self.first
        late = ever & ~np.isin(self.first, starts)
        # Summed from each study's end, so that a few large risks cannot swamp the later sets.
        sums = np.zeros((len(self.deaths), *values.shape[1:]))
        np.add.at(sums, self.stop[ever] - 1, values[ever])
        np.subtract.at(sums, self.first[late] - 1, values[late])
        for ends in pairwise([*starts, None]):
            backwards = sums[slice(*ends)][::-1]
            np.cumsum(backwards, axis=0, out=backwards)
        return sums

    def cumulate(self, steps: np.ndarray) -> np.ndarray:
        """For each patient, the sum of ``steps`` over the sets that she was in."""
        total = np.append(0, np.cumsum(steps))
        return total[self.stop] - total[self.first]


@dataclass(frozen=True)
class FollowUp:
    """Patients sorted by study, then time. ``rows`` are their places in the collection's index.

    A patient is at risk after ``entry``, which is -inf unless it was delayed, and up to ``time``.
    """

    rows: np.ndarray
    study: np.ndarray
    time: np.ndarray
    event: np.ndarray
    competing: np.ndarray
    entry: np.ndarray
    time_rank: np.ndarray  # orders patients by time across studies

    def __len__(self) -> int:
        return len(self.rows)

    def take(self, keep: np.ndarray | slice) -> "FollowUp":
        return FollowUp(*(getattr(self, field.name)[keep] for field in fields(self)))

    @property
    def delayed(self) -> int:
        """How many entered late."""
        return int(np.count_nonzero(self.entry > 0))

    def within(self, start: float | None, end: float | None) -> tuple["FollowUp", np.ndarray]:
        """Those at risk between these months, censored at the end; and which they are."""
        start, end = start or -np.inf, end or np.inf
        keep, seen = (self.time > start) & (self.entry < end), self.time <= end
        censored = {"event": self.event & seen, "competing": self.competing & seen}
        return replace(self, time=np.minimum(self.time, end), **censored).take(keep), keep

    def at_risk(self, times: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
        """The number, or the weight, of the patients at risk at each time, whatever their study."""
        weights = np.ones(len(self), dtype=int) if weights is None else weights

        def lasting(months: np.ndarray) -> np.ndarray:
            order = np.argsort(months, kind="stable")
            later = np.append(np.cumsum(weights[order][::-1])[::-1], 0)
            return later[np.searchsorted(months[order], times)]

        return lasting(self.time) - (lasting(self.entry) if self.delayed else 0)

    @cached_property
    def risk_sets(self) -> RiskSets:
        starts = run_starts(self.study, self.time)
        deaths = np.add.reduceat(self.event, starts, dtype=np.intp)
        starts, deaths = starts[deaths > 0], deaths[deaths > 0]
        study, time = self.study[starts], self.time[starts]
        stop = np.cumsum(np.bincount(starts, minlength=len(self)))
        first = np.searchsorted(study, self.study)
        for code in np.unique(self.study[self.entry > 0]):
            own = self.study == code
            first[own] += np.searchsorted(time[study == code], self.entry[own], side="right")
        return RiskSets(first, stop, deaths, study)


def run_starts(*keys: np.ndarray) -> np.ndarray:
    """Where each run of equal keys begins."""
    new = np.zeros(len(keys[0]), dtype=bool)
    new[:1] = True
    for key in keys:
        new[1:] |= key[1:] != key[:-1]
    return np.flatnonzero(new)


def chosen_endpoints(studies: Collection, endpoint: Endpoints) -> tuple[str, ...]:
    """The endpoints to pool, in order of preference; by default os, or the commonest."""
    known = dict.fromkeys(name for study in studies for name in study.outcomes)
    if not known:
        raise InputError("No study has an endpoint. Add times and events to the clinical tables.")
    if endpoint is None:
        return ("os" if "os" in known else studies.endpoints[0],)
    chosen = tuple(dict.fromkeys(map(str, as_list(endpoint))))
    unknown = [name for name in chosen if name not in known]
    if unknown or not chosen:
        wanted = repr(unknown[0]) if unknown else "[]"
        raise InputError(f"No study has the endpoint {wanted}. Choose from {some(known, 12)}.")
    return chosen


def endpoints_used(
    studies: Collection, endpoints: tuple[str, ...], patients: FollowUp
) -> dict[str, str]:
    """By name of these patients' studies, the endpoint that each gave."""
    pooled = (studies.studies[code] for code in np.flatnonzero(np.bincount(patients.study)))
    # A study with none has follow-up through its patients' samples in another study.
    return {study.name: _first_held(study, endpoints) or "/".join(endpoints) for study in pooled}


def endpoints_in_words(used: dict[str, str]) -> str:
    """Which studies gave which endpoint; empty if all gave the same."""
    where = {kind: some((s for s in used if used[s] == kind), 16) for kind in used.values()}
    parts = [f"{endpoint_label(kind)} in {studies}" for kind, studies in where.items()]
    return "; ".join(parts) if len(parts) > 1 else ""


def pooling_notes(used: dict[str, str]) -> list[Note]:
    pooled, kinds = endpoints_in_words(used), list(dict.fromkeys(used.values()))
    return [Note(f"Pooled {pooled}.", "endpoints pooled", endpoints=kinds)] if pooled else []


def _first_held(study: Study, endpoints: tuple[str, ...]) -> str:
    return next((name for name in endpoints if name in study.outcomes), "")


def _outcome(studies: Collection, endpoints: tuple[str, ...], only: str | None) -> pd.DataFrame:
    held = {s: _first_held(s, endpoints) for s in (studies if only is None else [studies[only]])}
    parts = {study.name: study.outcomes[name] for study, name in held.items() if name}
    if not parts:
        return studies.outcome(endpoints[0]).iloc[:0]
    stacked = pd.concat(parts)
    if only is None:
        return studies.once_a_patient(stacked)
    # Alone, a study also has the patients who are pooled through another one.
    return stacked[studies.once_in_study[studies.index.get_indexer(stacked.index)]]


# Aligning and sorting cost more than a whole test, and a slider asks for hundreds of tests.
_sorted: WeakKeyDictionary[Collection, dict[tuple, FollowUp]] = WeakKeyDictionary()


def follow_up(
    studies: Collection,
    endpoints: tuple[str, ...],
    horizon: float | None = None,
    study: str | None = None,
    landmark: float | None = None,
) -> FollowUp:
    """The patients, each once, with their study's first endpoint from landmark to horizon."""
    known = _sorted.setdefault(studies, {})
    if (endpoints, study) not in known:
        known[endpoints, study] = _in_order(studies, _outcome(studies, endpoints, study))
    if horizon is not None and not horizon > 0:
        raise InputError(f"The horizon is {horizon}. Give a number of months above zero, or None.")
    if landmark is not None and not 0 <= landmark < (horizon or np.inf):
        raise InputError(f"The landmark is {landmark}. Give months between 0 and the horizon.")
    patients = known[endpoints, study]
    return patients.within(landmark, horizon)[0] if horizon or landmark else patients


def _in_order(studies: Collection, outcome: pd.DataFrame) -> FollowUp:
    rows = studies.index.get_indexer(outcome.index)
    time, event = outcome["time"].to_numpy(float), outcome["event"].to_numpy(bool)
    competing, entry = outcome.reindex(columns=["competing", "entry"]).to_numpy(float).T
    entry = np.where(entry > 0, entry, -np.inf)
    source, rank = studies.study_codes[rows], np.unique(time, return_inverse=True)[1]
    order = np.lexsort((time, source))
    patients = FollowUp(rows, source, time, event, competing > 0, entry, rank)
    return patients.take(order[(entry < time)[order]])


def left_out(
    studies: Collection, endpoints: tuple[str, ...], study: str | None, followed: FollowUp
) -> dict[str, int]:
    """The samples that are not among the ``followed``, by reason."""
    codes, name = studies.study_codes, endpoint_label("/".join(endpoints))
    scope = np.ones(len(codes), bool) if study is None else codes == studies.names.index(study)
    absent = scope & (studies.counted if study is None else studies.once_in_study)
    uncounted = scope & ~absent
    whole = follow_up(studies, endpoints, study=study)
    absent[whole.rows] = False
    lacking = absent & np.array([not _first_held(each, endpoints) for each in studies])[codes]
    without = some(studies.names[code] for code in np.unique(codes[lacking]))
    reasons = {
        "repeated or set aside": uncounted.sum(),
        f"in {without} (no {name})": lacking.sum(),
        "with no follow-up": (absent & ~lacking).sum(),
        "not at risk in this period": len(whole) - len(followed),
    }
    return {reason: int(number) for reason, number in reasons.items() if number}


def span_of(landmark: float | None, horizon: float | None) -> str:
    """Such as `` from 12 to 60 months``; empty for all of follow-up."""
    ends = [f" {word} {at:g}" for word, at in (("from", landmark), ("to", horizon)) if at]
    return "".join(ends) + " months" * bool(ends)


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

"""What the log-rank test and the Cox model share: whom they compare, and over what time."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...data.collection import Collection
from ...data.result import Result
from ...prepare.text import count
from ...runtime.quiet import quietly
from .curves import median_time
from .followup import FollowUp, endpoints_in_words, follow_up, span_of


@dataclass(frozen=True, repr=False, eq=False)
class SurvivalComparison(Result):
    """A test of groups on the ``followed`` patients. `Survival` and `Cox` describe the fields."""

    collection: Collection
    asked_for: tuple[str, ...]  # the endpoints, in order of preference
    endpoints: dict[str, str]
    study: str | None
    horizon: float | None
    landmark: float | None
    followed: FollowUp
    categories: tuple[str, ...]
    statistic: float
    df: int
    p_value: float
    test: str
    notes: tuple[str, ...]

    @property
    def endpoint(self) -> str:
        """Such as ``"os"``, or ``"rfs/dmfs"`` where endpoints were pooled."""
        return "/".join(self.asked_for)

    @property
    def span(self) -> str:
        """Such as `` to 60 months``; empty for all of follow-up."""
        return span_of(self.landmark, self.horizon)

    @property
    def studies(self) -> tuple[str, ...]:
        return tuple(self.endpoints)

    @property
    def stratified(self) -> bool:
        return len(self.endpoints) > 1

    @property
    def patients(self) -> int:
        return len(self.followed)

    @property
    def events(self) -> int:
        return int(self.followed.event.sum())

    @cached_property
    def median_follow_up(self) -> float:
        """In months, by reverse Kaplan–Meier and whatever the horizon; NaN if it is not reached."""
        return self._follow_up_of(self.followed)

    def _follow_up_of(self, patients: FollowUp) -> float:
        """From the origin. Censoring is the event, and any event censors."""
        from lifelines import KaplanMeierFitter

        if not len(patients):
            return np.nan
        whole = follow_up(self.collection, self.asked_for, study=self.study)
        own = whole.take(np.isin(whole.rows, patients.rows))
        with quietly():
            fitted = KaplanMeierFitter().fit(own.time, ~(own.event | own.competing))
        return median_time(fitted.timeline, fitted.survival_function_.to_numpy().ravel())

    def _follow_up_methods(self) -> list[str]:
        """What was done to follow-up before any analysis."""
        pooled, late = endpoints_in_words(self.endpoints), self.followed.delayed
        steps = [f"Endpoints were pooled: {pooled}."] if pooled else []
        if self.landmark:
            steps.append(f"Only patients still at risk at {self.landmark:g} months were analysed.")
        if self.horizon:
            steps.append(f"Follow-up was censored at {self.horizon:g} months.")
        if late:
            steps.append(f"Risk sets allowed for the delayed entry of {count(late, 'patient')}.")
        return steps

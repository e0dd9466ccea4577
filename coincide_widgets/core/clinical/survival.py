"""Survival of groups of patients across studies: curves and the stratified log-rank test."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..collection import Collection
from ..errors import InputError
from ..prepare.text import count
from ..result import Result
from .adjustment import adjust, no_adjustment
from .cox import Cox, cox
from .curves import Z95, Curve, confidence_band, kaplan_meier, median_time, restricted_mean
from .followup import MIN_PATIENTS, FollowUp, drop_sparse, follow_up
from .groups import Groups, group_codes, tally
from .logrank import log_rank


@dataclass(frozen=True, repr=False, eq=False)
class Survival(Result):
    """Kaplan–Meier curves by group, with the log-rank test stratified by study.

    Attributes
    ----------
    groups, left_out
        The groups that have a curve, and those with fewer than ``min_patients``.
    studies
        The names of the studies that were pooled.
    statistic, df, p_value
        The test. The p-value is NaN when `explanation` says why there is none.
    adjusted
        Whether the curves are weighted toward one mix of studies.
    notes
        What a reader of the curves should know.
    """

    collection: Collection
    codes: np.ndarray
    categories: tuple[str, ...]
    endpoint: str
    horizon: float | None
    study: str | None
    min_patients: int
    bands: str
    adjusted: bool
    groups: tuple[str, ...]
    left_out: tuple[str, ...]
    studies: tuple[str, ...]
    patients: int
    events: int
    statistic: float
    df: int
    p_value: float
    expected: np.ndarray
    explanation: str
    notes: tuple[str, ...]
    steps: np.ndarray  # the fields of `Curve` × the times of all groups
    step_counts: np.ndarray

    @property
    def labels(self) -> pd.Series:
        """The group of each sample, missing where it has none."""
        groups = pd.Categorical.from_codes(self.codes, self.categories)
        return pd.Series(groups, index=self.collection.index)

    @property
    def curves(self) -> pd.DataFrame:
        """One row a group and distinct time; counts are of patients, whatever their weights.

        ``group`` keeps all categories, so its code gives the colour. Curves start at (0, 1).
        """
        curve = Curve(*self.steps)
        lower, upper = confidence_band(curve.survival, curve.variance, self.bands)
        codes = np.array([self.categories.index(name) for name in self.groups], dtype=int)
        return pd.DataFrame(
            {
                "group": pd.Categorical.from_codes(codes.repeat(self.step_counts), self.categories),
                "time": curve.time,
                "survival": curve.survival,
                "lower": lower,
                "upper": upper,
                "at_risk": curve.at_risk.astype(int),
                "events": curve.events.astype(int),
                "censored": curve.censored.astype(int),
            }
        )

    def at_risk(self, times: Sequence[float] | np.ndarray) -> pd.DataFrame:
        """Groups × times: the patients still followed at each of these months."""
        rows = [np.append(c.at_risk, 0)[np.searchsorted(c.time, times)] for c in self._curves()]
        return self._by_group(np.array(rows, dtype=int), list(times))

    def at(self, months: float) -> pd.DataFrame:
        """Each group's survival at one time, with 95% limits; NaN after its follow-up ends."""
        rows = []
        for curve in self._curves():
            place = np.searchsorted(curve.time, months, side="right")
            share, variance = (
                np.append(1, curve.survival)[place],
                np.append(0, curve.variance)[place],
            )
            known = months <= curve.time[-1] or share == 0
            band = confidence_band(share, variance, self.bands)
            rows.append([share, *band] if known else [np.nan] * 3)
        return self._by_group(np.array(rows, dtype=float), ["survival", "lower", "upper"])

    @property
    def medians(self) -> pd.DataFrame:
        """Median survival in months, with 95% limits; NaN where it is not reached."""
        rows = []
        for curve in self._curves():
            lower, upper = confidence_band(curve.survival, curve.variance, self.bands)
            upper[curve.survival == 0] = np.nan
            rows.append([median_time(curve.time, line) for line in (curve.survival, lower, upper)])
        return self._by_group(np.array(rows), ["median", "lower", "upper"])

    def restricted_means(self, months: float | None = None) -> pd.DataFrame:
        """The mean time free of the event within the first ``months``, with 95% limits.

        It needs no proportional hazards. By default ``months`` is the longest time for which
        every group has a tenth of its patients followed or has none left alive, or the horizon.
        """
        curves = self._curves()
        open_ended = [curve for curve in curves if curve.survival[-1] > 0]
        longest = min((curve.time[-1] for curve in open_ended), default=np.inf)
        if months is None:
            reliable = [c.time[c.at_risk >= c.at_risk[0] / 10][-1] for c in open_ended]
            usual = min(reliable, default=self.steps[0].max(initial=0))
            months = self.horizon if self.horizon and self.horizon <= longest else usual
        elif not 0 < months <= longest:
            raise InputError(
                f"A restricted mean at {months} months needs every group followed that long. "
                f"Choose a time above 0 and up to {longest:.4g} months."
            )
        rows = [restricted_mean(c.time, c.survival, c.variance, months) for c in curves]
        table = self._by_group(np.array(rows), ["mean", "se"])
        margin = Z95 * table["se"]
        lower, upper = (table["mean"] - margin).clip(0), (table["mean"] + margin).clip(0, months)
        return table.assign(lower=lower, upper=upper, months=float(months))

    def cox(self, covariates: Sequence[str] = (), *, reference: str | None = None) -> Cox:
        """Hazard ratios of the same groups, endpoint and horizon; see `cox`."""
        return cox(
            self.collection,
            self.labels,
            self.endpoint,
            covariates=covariates,
            horizon=self.horizon,
            reference=reference,
            study=self.study,
            min_patients=self.min_patients,
        )

    def headline(self) -> str:
        if not self.groups:
            return self.explanation
        span = f" to {self.horizon:g} months" if self.horizon else ""
        stratified = "stratified " if len(self.studies) > 1 else ""
        sentences = [
            f"{self.endpoint}{span}: {tally(self.patients, self.events, len(self.studies))}.",
            self.explanation or f"The {stratified}log-rank p is {self.p_value:.2g}.",
            *(["Curves are adjusted to one mix of studies."] if self.adjusted else []),
        ]
        return " ".join([*sentences, *self.notes])

    def summary(self) -> pd.DataFrame:
        rows = [(curve.at_risk[0], curve.events.sum()) for curve in self._curves()]
        counts = self._by_group(np.array(rows, dtype=int), ["patients", "events"])
        return counts.assign(expected=self.expected).join(self.medians)

    def _curves(self) -> list[Curve]:
        parts = np.split(self.steps, np.cumsum(self.step_counts), axis=1)[:-1]
        return [Curve(*part) for part in parts]

    def _by_group(self, rows: np.ndarray, columns: list) -> pd.DataFrame:
        index = pd.Index(self.groups, name="group")
        return pd.DataFrame(rows.reshape(len(index), len(columns)), index=index, columns=columns)


def survival(
    studies: Collection,
    groups: Groups,
    endpoint: str = "os",
    *,
    horizon: float | None = None,
    adjusted: bool = True,
    study: str | None = None,
    min_patients: int = MIN_PATIENTS,
    bands: str | None = None,
) -> Survival:
    """Compare the survival of groups, within studies, counting each patient once.

    Parameters
    ----------
    studies
        Those that have ``endpoint`` are pooled.
    groups
        Labels by (study, sample) such as ``subtypes.labels``, a clinical column's name, or a
        selection to compare with the rest.
    endpoint
        One of ``studies.endpoints``.
    horizon
        Censor everybody at this many months: 60 gives five-year survival.
    adjusted
        Weight the curves toward one mix of studies, so that a group does not look better for
        coming from a study with better outcomes. The test is stratified either way.
    study
        Use this study alone, with the patients that it shares with others.
    min_patients
        Leave out groups with fewer patients; the result names them.
    bands
        The scale of the 95% bands: ``"log"`` as in R, or ``"log-log"`` as in lifelines. By
        default plain curves take R's, and adjusted ones log-log, which covers them better.
    """
    if bands not in (None, "log", "log-log"):
        raise InputError(f"There are no {bands!r} bands. Choose 'log' or 'log-log'.")
    codes, names = group_codes(studies, groups, repeats=True)
    followed = follow_up(studies, endpoint, horizon, study)
    keep, group, kept, sparse = drop_sparse(codes[followed.rows], min_patients)
    patients = followed.take(keep)
    pooled = np.flatnonzero(np.bincount(patients.study))
    shown, left_out = (tuple(names[code] for code in part) for part in (kept, sparse))
    test, expected = log_rank(patients, group, len(kept))

    adjustment = no_adjustment(len(patients), len(kept))
    adjusted = adjusted and len(pooled) > 1 and len(kept) > 1
    if adjusted:
        adjustment = adjust(patients, group, len(kept))
        adjusted = len(set(adjustment.block)) < len(kept)
    curves = kaplan_meier(patients, group, adjustment) if len(kept) else []

    notes = []
    if left_out:
        notes.append(f"Left out, with under {min_patients} patients: {', '.join(left_out)}.")
    if adjusted and adjustment.block.any():
        main = np.bincount(adjustment.block[group]).argmax()
        apart = ", ".join(np.array(shown)[adjustment.block != main])
        notes.append(f"Not comparable with the other groups, for lack of a shared study: {apart}.")
    untested = _why_untested(followed, patients, len(kept), endpoint, min_patients)
    return Survival(
        collection=studies,
        codes=codes.astype(np.int32),
        categories=names,
        endpoint=endpoint,
        horizon=horizon,
        study=study,
        min_patients=min_patients,
        bands=bands or ("log-log" if adjusted else "log"),
        adjusted=adjusted,
        groups=shown,
        left_out=left_out,
        studies=tuple(studies.studies[code].name for code in pooled),
        patients=len(patients),
        events=int(patients.event.sum()),
        statistic=test.statistic,
        df=test.df,
        p_value=test.p_value,
        expected=expected,
        explanation="" if test.df else untested,
        notes=tuple(notes),
        steps=np.hstack([np.empty((len(Curve._fields), 0)), *map(np.array, curves)]),
        step_counts=np.array([len(curve.time) for curve in curves], dtype=int),
    )


def _why_untested(
    followed: FollowUp, patients: FollowUp, groups: int, endpoint: str, min_patients: int
) -> str:
    if not len(followed):
        return f"No patient here has the endpoint {endpoint}. Choose another study or endpoint."
    if groups == 0:
        return (
            f"No group has {count(max(min_patients, 1), 'patient')} with the endpoint "
            f"{endpoint}. Choose larger groups or another endpoint."
        )
    if groups == 1:
        return (
            f"Only one group has enough patients with {endpoint}, so there is nothing to compare."
        )
    if not patients.event.any():
        return "No patient had an event, so there is no test. Try a longer horizon."
    return (
        "No study follows two of these groups through an event, so a difference between "
        "groups cannot be told from one between studies."
    )

"""Survival curves of groups of patients, and what is read off them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ...data.notes import Note
from ...data.palette import carried_colours
from ...errors import InputError
from ...numerics.profiles import overlap
from ...prepare.headings import endpoint_label, endpoint_title
from ...prepare.text import count, some
from ..covariates import Covariates
from ..fitting import Z95
from ..groups import tally
from ..levels import Levels
from .comparison import SurvivalComparison
from .cox import Cox, cox
from .curves import (
    FEW_EVENTS,
    Curve,
    as_fitter,
    confidence_band,
    follow_up_in_words,
    known_until,
    median_time,
    restricted_mean,
)
from .followup import FollowUp
from .thresholds import Search

if TYPE_CHECKING:
    from lifelines import KaplanMeierFitter

# An area rests little on the end of its curve, so only this share of it needs enough at risk.
KNOWN_SHARE = 2 / 3


@dataclass(frozen=True, repr=False, eq=False)
class Survival(SurvivalComparison):
    """Kaplan–Meier curves by group, with the log-rank test stratified by study.

    Attributes
    ----------
    groups, left_out, apart
        The groups that have a curve; those with fewer than ``min_patients``; and those that are
        tested but have no adjusted curve, because no study holds them with all the others.
    studies, endpoints, studies_without
        The studies that were pooled, the endpoint of each, and the studies that lack it.
    patients, events, unassigned
        What was pooled, and how many more patients have the endpoint but no group.
    excluded
        All other samples, by the reason that they were left out.
    statistic, df, p_value
        The test. The p-value is NaN when `explanation` says why there is none.
    test
        ``"log-rank"``, or ``"permutation log-rank"`` if a group was too small for its p-value.
    adjusted, mix
        Whether the curves are weighted toward one mix of studies, and the studies of that mix.
    notes
        What a reader of the curves should know.
    search, caveats
        In an analysis: the p-value that allows for the levels tried, and doubts about the groups.
    """

    codes: np.ndarray
    min_patients: int
    bands: str
    mix: tuple[str, ...]
    mix_until: float  # the months for which the mix has enough patients at risk
    groups: tuple[str, ...]
    left_out: tuple[str, ...]
    apart: tuple[str, ...]
    studies_without: tuple[str, ...]
    unassigned: int
    excluded: dict[str, int]
    tallies: np.ndarray  # patients, events and expected events × `groups`, then `apart`
    explanation: str
    _curves: tuple[Curve, ...]
    search: Search | None = None
    caveats: tuple[str, ...] = ()

    @property
    def adjusted(self) -> bool:
        return bool(self.mix)

    @property
    def expected(self) -> np.ndarray:
        """The events that each of `groups` would have if groups did not matter."""
        return self.tallies[2, : len(self.groups)]

    @property
    def fitted(self) -> dict[str, "KaplanMeierFitter"]:
        """Each curve as lifelines' fitter. For an adjusted curve, take the bands from `curves`."""
        return {name: as_fitter(c, name) for name, c in zip(self.groups, self._curves, strict=True)}

    @cached_property
    def _known_until(self) -> list[float]:
        return [min(known_until(curve), self.mix_until) for curve in self._curves]

    @property
    def labels(self) -> pd.Series:
        """The group of each sample, missing where it has none."""
        groups = pd.Categorical.from_codes(self.codes, self.categories)
        labels = pd.Series(groups, index=self.collection.index)
        labels.attrs["colours"] = carried_colours(self.categories)
        return labels

    @property
    def patients_by_study(self) -> pd.DataFrame:
        """Groups × studies: the patients behind each curve."""
        followed, names = self.followed, self.collection.names
        shape = len(self.categories), len(names)
        counts = overlap(self.codes[followed.rows], followed.study, shape)[1:, 1:]
        table = pd.DataFrame(counts, pd.Index(self.categories, name="group"), names)
        return table.loc[list(self.groups), list(self.studies)]

    @property
    def curves(self) -> pd.DataFrame:
        """One row a group and distinct time; counts are of patients, whatever their weights.

        ``group`` keeps all categories. Curves start from 1, at time 0 or at the landmark.
        """
        curve = Curve(*np.hstack([np.empty((len(Curve._fields), 0)), *map(np.array, self._curves)]))
        bands = (confidence_band(own, self.bands) for own in self._curves)
        lower, upper = np.hstack([np.empty((2, 0)), *bands])
        codes = np.array([self.categories.index(name) for name in self.groups], dtype=int)
        lengths = [len(own.time) for own in self._curves]
        return pd.DataFrame(
            {
                "group": pd.Categorical.from_codes(codes.repeat(lengths), self.categories),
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
        """Groups × times: the patients at risk at each of these months."""
        rows = [self._members(name).at_risk(np.asarray(times)) for name in self.groups]
        return self._by_group(np.array(rows, dtype=int), list(times))

    def at(self, months: float) -> pd.DataFrame:
        """Each group's survival at one time, with 95% limits; NaN where too few are at risk."""
        rows = []
        for curve, until in zip(self._curves, self._known_until, strict=True):
            place = np.searchsorted(curve.time, months, side="right")
            lines = curve.survival, *confidence_band(curve, self.bands)
            rows.append([np.append(1, y)[place] if months <= until else np.nan for y in lines])
        return self._by_group(np.array(rows, dtype=float), ["survival", "lower", "upper"])

    @property
    def medians(self) -> pd.DataFrame:
        """Median survival in months, with 95% limits; NaN where a line never falls to one half.

        In `summary`, ``few_at_risk`` marks a median that rests on too few patients to be trusted.
        """
        rows = []
        for curve in self._curves:
            lower, upper = confidence_band(curve, self.bands)
            upper[curve.survival == 0] = np.nan
            rows.append([median_time(curve.time, y) for y in (curve.survival, lower, upper)])
        return self._by_group(np.array(rows), ["median", "lower", "upper"])

    def restricted_means(self, months: float | None = None) -> pd.DataFrame:
        """The mean time free of the event within the first ``months``, with 95% limits.

        It needs no proportional hazards. By default ``months`` is the longest time for which the
        groups have enough patients at risk, up to the horizon. A group with too few has NaN.
        """
        curves, untils = self._curves, self._known_until
        longest = min((c.time[-1] for c in curves if c.survival[-1] > 0), default=np.inf)
        if months is None:
            last = max((curve.time[-1] for curve in curves), default=0)
            months = min([self.horizon or last, *(until for until in untils if until > 0)])
            if months != self.horizon and months > 1:  # whole, so that it is no patient's own time
                months = np.floor(months) if months in untils else np.ceil(months)
        elif not 0 < months <= longest:
            raise InputError(
                f"A restricted mean at {months} months needs every group followed that long. "
                f"Choose a time above 0 and up to {longest:.4g} months."
            )
        rows = [
            restricted_mean(curve, months) if KNOWN_SHARE * months <= until else (np.nan, np.nan)
            for curve, until in zip(curves, untils, strict=True)
        ]
        table = self._by_group(np.array(rows), ["mean", "se"])
        margin = Z95 * table["se"]
        lower, upper = (table["mean"] - margin).clip(0), (table["mean"] + margin).clip(0, months)
        for at, curve in enumerate(curves):
            if curve.events.sum() < FEW_EVENTS:
                floor = confidence_band(curve, self.bands)[0][curve.time < months]
                widths = np.diff(curve.time[: len(floor)], prepend=0, append=months)
                exact = 0.025 ** (1 / curve.at_risk[0])  # until the first patient leaves
                lower.iloc[at] = np.minimum(lower.iloc[at], widths @ np.append(exact, floor))
        return table.assign(lower=lower, upper=upper, months=float(months))

    def cox(
        self,
        covariates: Covariates = (),
        *,
        levels: Levels | None = None,
        reference: str | None = None,
    ) -> Cox:
        """Hazard ratios of the same groups, endpoint and horizon; see `cox`."""
        model = cox(
            self.collection,
            self.labels,
            self.asked_for,
            covariates=covariates,
            levels=levels,
            horizon=self.horizon,
            landmark=self.landmark,
            reference=reference,
            study=self.study,
            min_patients=self.min_patients,
        )
        searched = [Note(f"Log-rank {self.search}.", "search")] if self.search else []
        return replace(model, notes=(*model.notes, *searched, *self.caveats))

    @property
    def table(self) -> pd.DataFrame:
        """`summary` to export: each row also says how its median was made, and has the test."""
        searched = {"p_allowing_for_levels": self.search.p_value} if self.search else {}
        return self.summary().assign(
            adjusted=self.adjusted,
            median_for_studies=", ".join(self.mix or self.studies),
            test=("stratified " if self.stratified and self.test else "") + self.test,
            stratified_logrank_p=self.p_value,
            **searched,
            note=" ".join([*self.notes, *self.caveats]),
        )

    def who(self) -> str:
        """Who is pooled and who is left out, for a caption."""
        out = [f"{number:,} {reason}" for reason, number in self.excluded.items()]
        left_out = f" Left out: {'; '.join(out)}." if out else ""
        apart = f" No curve for {some(self.apart, 8)}, which no study holds with all the others."
        apart = apart if self.apart else ""
        return f"{tally(self.patients, self.events, len(self.studies))}.{left_out}{apart}"

    def headline(self) -> str:
        if not self.groups:
            return self.explanation
        stratified = "stratified " if self.stratified else ""
        sentences = [
            f"{endpoint_label(self.endpoint)}{self.span}: {self.who()}",
            self.explanation or f"The {stratified}{self.test} p is {self.p_value:.2g}.",
            *([f"That is {self.search}."] if self.search else []),
        ]
        if self.mix == self.studies:
            sentences.append("Curves are adjusted to one mix of studies.")
        elif self.mix:
            holding = count(len(self.mix), "study that holds", "studies that hold")
            sentences.append(f"Curves are adjusted to the {holding} every group: {some(self.mix)}.")
        return " ".join(
            [*sentences, follow_up_in_words(self.median_follow_up), *self.notes, *self.caveats]
        )

    def methods(self) -> str:
        if not self.groups:
            return ""
        curves = "Kaplan–Meier curves" if len(self.groups) > 1 else "one Kaplan–Meier curve"
        if self.adjusted:
            curves += " weighted toward one mix of studies"
        if self.adjusted and self.mix != self.studies:
            curves += f" (those that hold every group drawn: {', '.join(self.mix)})"
        test = f", and compared by a {self.test} test{' stratified by study' * self.stratified}"
        test = test if self.df else "; no test was possible"
        sentences = [
            f"{endpoint_title(self.endpoint)} of {count(self.patients, 'patient')} "
            f"({count(self.events, 'event')}; {', '.join(self.studies)}) was estimated by {curves} "
            f"with {self.bands} 95% confidence bands{test}.",
            *self._follow_up_methods(),
            "Competing events were censored." * bool(self.followed.competing.any()),
            f"Groups of under {self.min_patients} patients were left out "
            f"({', '.join(self.left_out)})." * bool(self.left_out),
            f"No curve was drawn for {', '.join(self.apart)}, which no study holds with all the "
            "others." * bool(self.apart),
            self.search.methods() if self.search else "",
            "Median follow-up was estimated by the reverse Kaplan–Meier method, in lifelines.",
        ]
        return " ".join(filter(None, sentences))

    def summary(self) -> pd.DataFrame:
        index = pd.Index([*self.groups, *self.apart], name="group")
        counts = pd.DataFrame(self.tallies.T, index, ["patients", "events", "expected"])
        table = counts.astype({"patients": int, "events": int}).join(self.medians)
        return table.assign(
            few_at_risk=table["median"] > [*self._known_until, *[np.inf] * len(self.apart)],
            median_follow_up=[self._follow_up_of(self._members(name)) for name in index],
        )

    def _members(self, name: str) -> FollowUp:
        return self.followed.take(self.codes[self.followed.rows] == self.categories.index(name))

    def _by_group(self, rows: np.ndarray, columns: list) -> pd.DataFrame:
        index = pd.Index(self.groups, name="group")
        return pd.DataFrame(rows.reshape(len(index), len(columns)), index=index, columns=columns)

"""What each group is made of, by any clinical column."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from ..collection import Collection
from ..errors import InputError
from ..prepare.text import count, some
from ..result import Result
from .columns import as_levels, tidy
from .groups import Groups, clinical_column, group_codes
from .logrank import UNTESTED, ChiSquare, score_test

MOST_NUMBERS, MOST_LEVELS = 8, 24
MOST_CELLS = 1500
OTHER = "other values"


@dataclass(frozen=True, repr=False, eq=False)
class MakeUp(Result):
    """Patients by group and clinical value.

    Attributes
    ----------
    statistic, df, p_value
        The Cochran–Mantel–Haenszel test of any association within studies.
    """

    column: str
    categories: tuple[str, ...]
    levels: tuple[str, ...]
    group_codes: np.ndarray
    level_codes: np.ndarray
    statistic: float
    df: int
    p_value: float
    notes: tuple[str, ...]

    @property
    def counts(self) -> pd.DataFrame:
        """Groups × values, without the groups that are empty."""
        table = _cross(self.group_codes, self.level_codes, len(self.categories), len(self.levels))
        labels = pd.Index(self.categories, name="group"), pd.Index(self.levels, name=self.column)
        return pd.DataFrame(table, *labels)[table.any(axis=1)]

    @property
    def shares(self) -> pd.DataFrame:
        """`counts` as shares of each group's patients who have a value."""
        counts = self.counts
        return counts.div(counts.sum(axis=1), axis=0)

    def members(self, value: str, group: str | None = None) -> np.ndarray:
        """The selection of the samples with this value, perhaps within one group."""
        if value not in self.levels or group not in (None, *self.categories):
            raise InputError(
                f"Choose a value from {some(self.levels, 12)}, and a group, if any, from "
                f"{some(self.categories, 12)}."
            )
        chosen = self.level_codes == self.levels.index(value)
        return (
            chosen if group is None else chosen & (self.group_codes == self.categories.index(group))
        )

    def headline(self) -> str:
        patients = count(int(self.counts.to_numpy().sum()), "patient")
        test = [f"Within studies, p = {self.p_value:.2g}."] if self.df else []
        return " ".join([f"{patients} by group and {self.column}.", *test, *self.notes])

    def summary(self) -> pd.DataFrame:
        return self.counts


def make_up(studies: Collection, groups: Groups, column: str) -> MakeUp:
    """Count each group's patients by a clinical column, or by ``"study"``.

    A measurement with over eight distinct values is cut at its quartiles.
    """
    group, categories = group_codes(studies, groups)
    values = _few_levels(tidy(clinical_column(studies, column)))
    level, levels = values.cat.codes.to_numpy(np.intp), tuple(values.cat.categories)
    shape = len(categories), len(levels)
    counts = _cross(group, level, *shape)
    if not counts.any():
        raise InputError(f"No patient in these groups has a value of {column}. Choose another.")
    notes, test = [], UNTESTED
    if lacking := int(((group >= 0) & (level < 0)).sum()):
        notes.append(f"No value for {count(lacking, 'patient')}.")
    cells = np.ix_(counts.any(axis=1), counts.any(axis=0))
    if counts[cells].size <= MOST_CELLS:
        owns = (studies.study_codes == code for code in range(len(studies)))
        test = _general_association([_cross(group[o], level[o], *shape)[cells] for o in owns])
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0))[cells] / counts.sum()
    if test.df and (expected < 5).mean() > 0.2:
        notes.append("Many cells expect under five patients, so the p-value is rough.")
    small = group.astype(np.int32), level.astype(np.int32)
    return MakeUp(
        column, categories, levels, *small, test.statistic, test.df, test.p_value, tuple(notes)
    )


def _few_levels(column: pd.Series) -> pd.Series:
    if column.dtype != "category" and column.nunique() > MOST_NUMBERS:
        cuts = np.unique(column.quantile([0.25, 0.5, 0.75], interpolation="lower"))
        words = [f"{cut:.6g}" for cut in cuts]
        words = words if len(set(words)) == len(words) else list(map(str, cuts))
        middle = [f"over {low} to {high}" for low, high in pairwise(words)]
        labels = [f"up to {words[0]}", *middle, f"over {words[-1]}"]
        column = pd.cut(column, [-np.inf, *cuts, np.inf], labels=labels)
    column = as_levels(column)
    common = column.value_counts().index[: MOST_LEVELS - 1]
    if len(column.cat.categories) > MOST_LEVELS and OTHER not in column.cat.categories:
        column = column.cat.add_categories(OTHER).where(column.isin(common) | column.isna(), OTHER)
    return column.cat.remove_unused_categories()


def _cross(group: np.ndarray, level: np.ndarray, groups: int, levels: int) -> np.ndarray:
    cells = (group * levels + level)[(group >= 0) & (level >= 0)]
    return np.bincount(cells, minlength=groups * levels).reshape(groups, levels)


def _general_association(tables: list[np.ndarray]) -> ChiSquare:
    excess, covariance = np.zeros(tables[0].size), np.zeros((tables[0].size,) * 2)
    for table in tables:
        if (n := table.sum()) > 1:
            shares = table.sum(axis=1) / n, table.sum(axis=0) / n
            excess += (table - n * np.outer(*shares)).ravel()
            rows, columns = (np.diag(share) - np.outer(share, share) for share in shares)
            covariance += n**2 / (n - 1) * np.kron(rows, columns)
    return score_test(excess, covariance)

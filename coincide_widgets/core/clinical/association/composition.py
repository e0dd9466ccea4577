"""What each group is made of, by any clinical column."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from ...data.collection import Studies, with_groups
from ...data.result import Result
from ...errors import InputError
from ...numerics.profiles import overlap
from ...prepare.text import count, some
from ..columns import as_levels, descriptive_note, from_expression, tidy
from ..groups import Groups, clinical_column, group_codes, marked_columns
from .contingency import general_association

MOST_NUMBERS, MOST_LEVELS = 8, 24
OTHER = "other values"


@dataclass(frozen=True, repr=False, eq=False)
class Composition(Result):
    """Patients by group and clinical value.

    Attributes
    ----------
    statistic, df, p_value
        The Cochran–Mantel–Haenszel test of any association within studies. In a sparse table
        the p-value is never below that of 1,999 shuffles.
    descriptive
        Whether the column was made from expression, so that p is no test of expression's groups.
    """

    column: str
    categories: tuple[str, ...]
    levels: tuple[str, ...]
    group_codes: np.ndarray
    level_codes: np.ndarray
    statistic: float
    df: int
    p_value: float
    descriptive: bool
    notes: tuple[str, ...]

    @property
    def counts(self) -> pd.DataFrame:
        """Groups × values, without the groups that are empty."""
        shape = len(self.categories), len(self.levels)
        table = overlap(self.group_codes, self.level_codes, shape)[1:, 1:]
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

    def methods(self) -> str:
        test = ", and tested within studies by the Cochran–Mantel–Haenszel test" * bool(self.df)
        return f"Patients were cross-tabulated by group and {self.column}{test}."

    def summary(self) -> pd.DataFrame:
        return self.counts


def make_up(
    studies: Studies,
    groups: Groups,
    column: str,
    *,
    study_key: str | None = None,
    descriptive: Sequence[str] = (),
    seed: int = 0,
) -> Composition:
    """Count each group's patients by a clinical column, or by ``"study"``.

    A measurement with over eight distinct values is cut at its quartiles. ``descriptive`` is as in
    `explain`.

    Examples
    --------
    >>> import coincide_widgets as cw
    >>> cw.clinical.make_up(cw.demo(), "true_subtype", "stage").levels
    ('I', 'II', 'III', 'IV')
    """
    studies, groups = with_groups(studies, study_key, groups)
    group, categories = group_codes(studies, groups)
    recorded = tidy(clinical_column(studies, column))
    reused = column in marked_columns(studies, descriptive) or from_expression(recorded)
    values = few_levels(recorded)
    level, levels = values.cat.codes.to_numpy(np.intp), tuple(values.cat.categories)
    if not ((group >= 0) & (level >= 0)).any():
        raise InputError(f"No patient in these groups has a value of {column}. Choose another.")
    notes: list[str] = []
    if lacking := int(((group >= 0) & (level < 0)).sum()):
        notes.append(f"No value for {count(lacking, 'patient')}.")
    test = general_association(group, level, studies.study_codes, seed)
    notes += [descriptive_note([column])] if reused and test.df else []
    group, level = group.astype(np.int32), level.astype(np.int32)
    return Composition(column, categories, levels, group, level, *test[:3], reused, tuple(notes))


def few_levels(column: pd.Series) -> pd.Series:
    """A tidy column as a categorical that a table can show."""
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

"""How the patients of one labelling spread over another."""

import numpy as np
import pandas as pd

from ...data.collection import Collection
from ...numerics.profiles import overlap

FEWEST_FOR_AGREEMENT = 10


def cross_table(first: pd.Series, second: pd.Series) -> pd.DataFrame:
    """`overlap` by name: the patients that each two labels share, of those who have both."""
    (rows, row_names), (columns, column_names) = (pd.factorize(s, True) for s in (first, second))
    table = pd.DataFrame(overlap(rows, columns)[1:, 1:], row_names, column_names)
    return table.rename_axis(first.name).loc[table.any(axis=1), table.any()]


def group_sizes(
    studies: Collection, codes: np.ndarray, groups: int
) -> tuple[np.ndarray, np.ndarray]:
    """Each group's counted patients, and how many studies they come from."""
    counted = np.where(studies.counted, codes, -1)
    table = overlap(counted, studies.study_codes, (groups, len(studies)))[1:, 1:]
    return table.sum(axis=1), np.count_nonzero(table, axis=1)


def agreement(
    studies: Collection, first: np.ndarray, second: np.ndarray
) -> tuple[float, pd.Series]:
    """The adjusted Rand index over the patients with both codes, and in each study.

    A study has one if ten of its patients have both, and neither labelling is constant there.
    """

    from sklearn.metrics import adjusted_rand_score

    def index(who: np.ndarray) -> float:
        varied = min(len(np.unique(codes[who])) for codes in (first, second)) > 1
        enough = varied and who.sum() >= FEWEST_FOR_AGREEMENT
        return adjusted_rand_score(first[who], second[who]) if enough else np.nan

    both = (first >= 0) & (second >= 0) & studies.counted
    by_study = [index(both & (studies.study_codes == code)) for code in range(len(studies))]
    return index(both), pd.Series(by_study, studies.names).dropna()

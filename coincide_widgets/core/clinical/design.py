"""The columns of a regression on groups and covariates, for the patients who have them all."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..data.collection import Collection
from ..data.notes import Note
from ..errors import InputError
from ..prepare.text import count, some
from .columns import MAX_LEVELS, tidy
from .groups import Groups, clinical_column, group_codes
from .levels import Levels, check_levels, relevel
from .survival.followup import drop_sparse

GROUP = "group"
LEAST_PER_LEVEL = 5
_RESERVED = (GROUP, "months", "event", "entry", "intercept")


@dataclass(frozen=True)
class Design:
    """``keep`` marks the candidates used; ``terms`` describes each column of ``matrix``."""

    keep: np.ndarray
    group: np.ndarray  # of each patient kept, as a position in `groups`
    groups: tuple[str, ...]
    matrix: np.ndarray
    terms: pd.DataFrame
    of_groups: np.ndarray
    categories: tuple[str, ...]
    reference: str
    notes: tuple[str, ...]

    @property
    def frame(self) -> pd.DataFrame:
        """``matrix``, with a name for each term."""
        level = ("=" + self.terms["level"]).where(self.terms["against"] != "", "")
        return pd.DataFrame(self.matrix, columns=list(self.terms["variable"] + level))

    def counts(self, event: np.ndarray, among: np.ndarray | slice = slice(None)) -> pd.DataFrame:
        """``patients`` and ``events`` by ``variable`` and ``level``, each baseline first."""
        rows = []
        for variable, terms in self.terms.groupby("variable", sort=False):
            members, baseline = self.matrix[among][:, terms.index] != 0, terms["against"].iloc[0]
            if baseline:
                levels = [
                    (baseline, ~members.any(axis=1)),
                    *zip(terms["level"], members.T, strict=True),
                ]
            else:
                levels = [(terms["level"].iloc[0], np.ones(len(members), bool))]
            rows += [(variable, name, who.sum(), int(event[who].sum())) for name, who in levels]
        return pd.DataFrame(rows, columns=["variable", "level", "patients", "events"])


def design(
    studies: Collection,
    groups: Groups,
    rows: np.ndarray,
    *,
    event: np.ndarray,
    covariates: Sequence[str],
    levels: Levels | None,
    reference: str | None,
    min_patients: int,
) -> Design:
    """Code the candidates at ``rows`` of the collection, whose outcomes are ``event``."""
    codes, names = group_codes(studies, groups, repeats=True)
    codes, source = codes[rows], studies.study_codes[rows]
    assigned, levels = codes >= 0, check_levels(levels, list(covariates))
    notes: list[str] = []
    columns = {}
    for name in covariates:
        column = tidy(clinical_column(studies, name))
        column, changed = relevel(column, levels.get(name), among=rows[assigned])
        columns[name] = column.iloc[rows]
        notes += changed
    complete, lacking = _complete_cases(columns, assigned)
    notes += lacking
    if lost := set(source[assigned]) - set(source[complete]):
        whole = [studies.names[code] for code in sorted(lost)]
        words = f"That leaves nobody from {some(whole, 8)}."
        notes.append(Note(words, "studies left out", studies=whole))
    keep, group, kept, sparse = drop_sparse(np.where(complete, codes, -1), min_patients)
    if small := [names[code] for code in sparse]:
        words = f"Left out, with under {min_patients} patients: {', '.join(small)}."
        notes.append(Note(words, "groups left out", groups=small))
    shown = [names[code] for code in kept]
    if len(shown) < 2:
        problem = f"A model needs two groups of {min_patients} patients with this outcome."
        remedy = (
            "Leave out a covariate." if (assigned & ~complete).any() else "Choose larger groups."
        )
        raise InputError(" ".join([problem, *notes, remedy]))
    if reference is None:
        # The group with events in the most studies gives the most studies a ratio of their own.
        cells = np.unique((source[keep] * len(shown) + group)[event[keep]])
        reference = shown[np.bincount(cells % len(shown), minlength=len(shown)).argmax()]
    elif reference not in shown:
        raise InputError(f"The reference {reference!r} is not among the groups: {some(shown, 12)}.")

    blocks = [_indicators(GROUP, pd.Series(pd.Categorical.from_codes(group, shown)), reference)]
    for name, column in columns.items():
        label = f"{name} (clinical)" if name in _RESERVED else name
        blocks.append(_covariate(label, column[keep].reset_index(drop=True), notes))
    coded = [column for block in blocks for column in block]
    matrix = np.column_stack([values for *_, values in coded]).astype(float)
    terms = pd.DataFrame([label for *label, _ in coded], columns=["variable", "level", "against"])
    of_groups = np.arange(len(terms)) < len(shown) - 1
    return Design(
        keep, group, tuple(shown), matrix, terms, of_groups, names, reference, tuple(notes)
    )


def _complete_cases(
    columns: dict[str, pd.Series], assigned: np.ndarray
) -> tuple[np.ndarray, list[str]]:
    gaps = {name: column.isna().to_numpy() & assigned for name, column in columns.items()}
    lacking = {name: int(rows.sum()) for name, rows in gaps.items() if rows.any()}
    complete = assigned & ~np.any(list(gaps.values()), axis=0)
    lost = int((assigned & ~complete).sum())
    each = (name + f" ({number:,})" * (len(lacking) > 1) for name, number in lacking.items())
    words = f"Left out {count(lost, 'patient')} with no {' or '.join(each)}."
    return complete, [Note(words, "patients left out", patients=lost)] if lost else []


_Column = tuple[str, str, str, np.ndarray]


def _indicators(name: str, levels: pd.Series, baseline: str) -> list[_Column]:
    others = [level for level in levels.cat.categories if level != baseline]
    return [(name, level, baseline, (levels == level).to_numpy()) for level in others]


def _covariate(name: str, column: pd.Series, notes: list[str]) -> list[_Column]:
    if column.nunique() < 2:
        words = f"Left out {name}, which is the same for all these patients."
        notes.append(Note(words, "covariate left out", column=name))
        return []
    if column.dtype != "category":
        return [(name, "per unit", "", column.to_numpy())]
    column = column.cat.remove_unused_categories()
    sizes = column.value_counts(sort=False)
    if len(sizes) > MAX_LEVELS:
        raise InputError(
            f"The covariate {name} has {len(sizes)} different words, such as {some(sizes.index)}, "
            f"and a model takes {MAX_LEVELS}. Recode it as a few levels, or as numbers."
        )
    rare = sizes.index[sizes < LEAST_PER_LEVEL]
    if 1 < len(rare) < len(sizes):
        words = f"Joined the rare levels of {name}: {some(rare, 6)}."
        notes.append(Note(words, "levels joined", column=name, levels=list(rare)))
        column = column.cat.add_categories("rare levels").mask(column.isin(rare), "rare levels")
        column = column.cat.remove_unused_categories()
    sizes = column.value_counts(sort=False)
    baseline = (sizes >= LEAST_PER_LEVEL if column.cat.ordered else sizes).idxmax()
    return _indicators(name, column, baseline)

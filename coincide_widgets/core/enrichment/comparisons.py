"""Groups of patients set against the others of their study, gene by gene."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..clinical.groups import Groups, group_codes
from ..data.collection import Collection
from ..data.notes import Note
from ..data.study import Study
from ..errors import InputError
from ..numerics.effects import (
    MIN_PER_SIDE,
    Moments,
    Selection,
    fdr,
    hedges_g,
    pool,
    shuffled_sums,
    sides,
)
from ..numerics.permutation import Cumulants
from ..prepare.text import some
from ..runtime.parallel import one_blas_thread, run_tasks

GROUPS_AT_ONCE = 8
GENES_AT_ONCE, SAMPLES_AT_ONCE = 512, 96  # so that their powers stay in the processor's cache


class Comparisons(NamedTuple):
    """Groups × samples for each side, false in the studies that do not count for the group."""

    names: tuple[str, ...]
    inside: np.ndarray
    outside: np.ndarray
    notes: tuple[str, ...]


def comparisons(
    studies: Collection,
    groups: Groups,
    against: Selection | None = None,
    *,
    fewest: tuple[int, int] = (MIN_PER_SIDE, MIN_PER_SIDE),
) -> Comparisons:
    """Set each group, or one selection, against the others in ``against``, by default everyone.

    A study counts for a group if it has the ``fewest`` patients inside and outside it.
    """
    codes, names = group_codes(studies, groups)
    names = names[:1] if names == ("selected", "rest") else names
    if isinstance(groups, str) and against is None:
        against = codes >= 0  # a gap in a clinical column may hide a member of the group
    present = np.intersect1d(codes, np.arange(len(names)))
    if not len(present):
        raise InputError("No patient is selected or in any group, so there is nothing to compare.")
    kept = {}
    notes: list[str] = []
    for code in present:
        split = sides(studies, codes == code, against, fewest=fewest)
        if split.explanation:
            words = f"Left out {names[code]}. {split.explanation}"
            notes.append(Note(words, "groups left out", groups=[names[code]]))
            continue
        kept[names[code]] = split.inside, split.outside
        passed_over = np.unique(studies.study_codes[(codes == code) & ~split.inside])
        if len(passed_over):
            notes.append(
                f"For {names[code]}, left out {some(studies.names[at] for at in passed_over)}: a "
                f"study needs {fewest[0]} patients in the group and {fewest[1]} to compare with."
            )
    if not kept:
        raise InputError(split.explanation)
    inside, outside = np.stack(list(kept.values()), axis=1)
    return Comparisons(tuple(kept), inside, outside, tuple(notes))


class GeneEffects(NamedTuple):
    """Hedges' g and its variance as studies × comparisons × genes, NaN where there is none.

    ``shuffled_p``, comparisons × genes, is the permutation test within studies. Large-sample
    p-values are far too small for a few patients, so none may be reported below this one.
    """

    effects: np.ndarray
    variances: np.ndarray
    shuffled_p: np.ndarray


def all_genes(studies: Iterable[Study]) -> pd.Index:
    """The genes that any study measured, in order of first appearance."""
    first, *others = (study.expression.index for study in studies)
    others = [other for other in others if not other.equals(first)]
    return first.append(others).unique().rename("gene")


@one_blas_thread()
def gene_effects(
    studies: Collection, inside: np.ndarray, outside: np.ndarray, *, genes: pd.Index
) -> GeneEffects:
    """``inside`` and ``outside`` are comparisons × samples, false in studies that do not count."""
    shuffled = np.zeros((4, len(inside), len(genes)))
    effects, variances = np.full((2, len(studies), len(inside), len(genes)), np.nan)
    tasks, cells = [], []
    for code, study in enumerate(studies):
        columns = studies.study_codes == code
        counting = np.flatnonzero(inside[:, columns].any(axis=1))
        if len(counting):
            rows = genes.get_indexer(study.expression.index)
            both = np.vstack([side[counting][:, columns] for side in (inside, outside)])
            tasks.append((study.expression.to_numpy(), rows >= 0, both))
            cells.append((code, counting, rows[rows >= 0]))
    found = run_tasks(_in_study, tasks, "Comparing genes")
    for (code, counting, rows), (g, variance, sums) in zip(cells, found, strict=True):
        own = np.ix_(counting, rows)
        effects[code][own], variances[code][own] = g, variance
        for total, part in zip(shuffled, sums, strict=True):
            total[own] += part
    return GeneEffects(effects, variances, Cumulants(*shuffled).p)


def pooled_effects(studies: Collection, compared: Comparisons) -> Iterator[pd.DataFrame]:
    """For each comparison, a row a gene: the largest and most consistent effects first."""
    genes, (names, inside, outside, _) = all_genes(studies), compared
    for first in range(0, len(names), GROUPS_AT_ONCE):
        batch = slice(first, first + GROUPS_AT_ONCE)
        found = gene_effects(studies, inside[batch], outside[batch], genes=genes)
        for at, members in enumerate(inside[batch]):
            pooled = pool(found.effects[:, at], found.variances[:, at])
            p = np.maximum(pooled.p, found.shuffled_p[at])
            shown = "effect", "se", "agree", "studies", "tau2", "i2", "heterogeneity_p"
            table = pd.DataFrame({"gene": genes} | {name: getattr(pooled, name) for name in shown})
            counting = len(np.unique(studies.study_codes[members]))
            yield table.assign(descriptive_p=p, descriptive_fdr=fdr(p)).iloc[pooled.order(counting)]


def _in_study(
    values: np.ndarray, wanted: np.ndarray, both: np.ndarray
) -> tuple[np.ndarray, np.ndarray, Cumulants]:
    """``both`` holds the inside of each comparison, and then the outside of each."""
    members = both.astype(float)
    powers = _power_sums(values if wanted.all() else values[wanted], members)
    sums = members.sum(axis=1, keepdims=True), *powers
    halves = [Moments(*half) for half in zip(*(np.split(s, 2) for s in sums), strict=True)]
    return *hedges_g(*halves), shuffled_sums(*halves)


def _power_sums(values: np.ndarray, members: np.ndarray) -> np.ndarray:
    """Powers 1 to 4 × sides × genes, about each gene's first value so that little cancels."""
    sums = np.zeros((4, len(members), len(values)))
    for first in range(0, len(values), GENES_AT_ONCE):
        genes = slice(first, first + GENES_AT_ONCE)
        for start in range(0, values.shape[1], SAMPLES_AT_ONCE):
            samples = slice(start, start + SAMPLES_AT_ONCE)
            shifted = values[genes, samples] - values[genes, :1]
            power = shifted.copy(order="K")
            for total in sums:
                total[:, genes] += members[:, samples] @ power.T
                power *= shifted
    return sums

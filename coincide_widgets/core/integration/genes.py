"""Choosing the genes that vary most, in study after study.

No step looks at how genes move together, so the choice cannot make unrelated studies agree.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
import pandas as pd

from ..numerics.profiles import TINY
from ..qc.sex import sex_linked
from ..tuning import TUNING


class Measured(Protocol):
    """A `sources.Source`, which cannot be imported: who takes part depends on genes chosen here."""

    @property
    def genes(self) -> pd.Index: ...
    @property
    def columns(self) -> np.ndarray: ...
    @property
    def deviations(self) -> np.ndarray: ...
    @property
    def informative(self) -> np.ndarray: ...


@dataclass(frozen=True, eq=False)
class Spread:
    """How much each gene varies, apart from each study's own scale.

    Attributes
    ----------
    genes
        All that vary in some study, sorted.
    rows
        Studies × genes: the gene's row in the study's table, or -1.
    typical
        Each gene's standard deviation, relative to the median gene's.
    """

    sources: Sequence[Measured]
    genes: pd.Index
    rows: np.ndarray
    typical: np.ndarray

    @classmethod
    def of(cls, sources: Sequence[Measured]) -> "Spread":
        genes, rows = _pooled([source.genes for source in sources])
        sd = np.array([np.append(s.deviations, 0)[at] for s, at in zip(sources, rows, strict=True)])
        varying = (sd > 0).any(axis=0)
        rows, sd = np.where(sd > 0, rows, -1)[:, varying], sd[:, varying]
        return cls(sources, genes[varying], rows, _typical(sd))

    def choose(self, count: int | None = None, exclude: Sequence[str] = ()) -> np.ndarray:
        """Positions in `genes`, by falling spread times the share of patients measured."""
        pairs = zip(self.sources, self.rows, strict=True)
        usable = np.array([np.append(source.informative, False)[at] for source, at in pairs])
        sizes = np.array([len(source.columns) for source in self.sources])
        allowed = (usable.sum(axis=0) >= min(2, len(sizes))) & ~self.genes.isin(exclude)
        allowed &= ~sex_linked(self.genes)
        score = self.typical * (sizes @ usable / sizes.sum()) * allowed
        order = np.argsort(-score.astype(np.float32), kind="stable")[: np.sum(score > 0)]
        return order[
            first_genes(self.rows[:, order] >= 0, count or max(TUNING.genes, sizes.sum() // 2))
        ]


def first_genes(measured: np.ndarray, count: int) -> np.ndarray:
    """Of studies × ranked genes: the first so many, and more until each study has a quarter."""
    wanted = (measured & (measured.cumsum(axis=1) <= count // 4)).any(axis=0)
    wanted[:count] = True
    return np.flatnonzero(wanted)


def genes_for_pairs(ranks: Sequence[pd.Series], count: int) -> np.ndarray:
    """The rows of the first so many shared genes, and more until each two share half as many."""
    rows = by_summed_rank(ranks)[1]
    rows = rows[:, (rows >= 0).sum(axis=0) >= min(2, len(ranks))]
    present = (rows >= 0).astype(np.float32)
    # Ties between pairs of studies fall the same way in any order of the studies.
    present = present[np.lexsort(present.T[::-1])] if rows.size else present
    wanted = np.triu(np.minimum(present @ present.T, count // 2), 1)
    chosen = np.arange(rows.shape[1]) < count
    while chosen.sum() < 6 * count:
        lacking = wanted - present[:, chosen] @ present[:, chosen].T
        first, second = np.unravel_index(lacking.argmax(), lacking.shape)
        if lacking[first, second] <= 0:
            break
        spare = np.flatnonzero(present[first] * present[second] * ~chosen)
        chosen[spare[: int(lacking[first, second])]] = True
    return rows[:, chosen]


def best_first(score: np.ndarray, names: pd.Index, most: int) -> np.ndarray:
    """Positions of the highest scores. Names break ties, so that order plays no part."""
    score = score.round(7)
    least = np.partition(score, -most)[-most] if most < len(score) else -np.inf
    rivals = np.flatnonzero(score >= least)
    return rivals[np.lexsort((names[rivals].to_numpy(str), -score[rivals]))[:most]]


def by_summed_rank(ranks: Sequence[pd.Series]) -> tuple[pd.Index, np.ndarray]:
    """All genes, by the falling sum of their ranks in the studies; and their `Spread.rows`.

    Quality control needs this order, in which a faulty study has no more say than any other.
    """
    genes, rows = _pooled([own.index for own in ranks])
    summed = np.sum(
        [np.append(own.to_numpy(float), 0)[at] for own, at in zip(ranks, rows, strict=True)], axis=0
    )
    order = np.argsort(-summed.round(7), kind="stable")
    return genes[order], rows[:, order]


def variable_genes(ranks: Sequence[pd.Series], most: int) -> tuple[pd.Index, np.ndarray]:
    """The first so many of `by_summed_rank`, less those that tell sex."""
    genes, rows = by_summed_rank(ranks)
    chosen = np.flatnonzero(~sex_linked(genes[:most]))
    return genes[chosen], rows[:, chosen]


def _pooled(lists: Sequence[pd.Index]) -> tuple[pd.Index, np.ndarray]:
    """The genes of any study, sorted; and their rows in each, or -1."""
    # Most studies list the same genes as the first, and share its look-up.
    first = genes = lists[0]
    others = {at: own for at, own in enumerate(lists) if not own.equals(first)}
    for own in others.values():
        genes = genes.union(own, sort=False)
    genes = genes.sort_values()
    rows = np.tile(first.get_indexer(genes), (len(lists), 1))
    for at, own in others.items():
        rows[at] = own.get_indexer(genes)
    return genes, rows


def _typical(sd: np.ndarray) -> np.ndarray:
    """Each gene's factor when studies × genes SDs are a study's scale times a gene's."""
    weights = (sd > 0).astype(float)
    logs = np.log(np.where(sd > 0, sd, 1), dtype=float)

    def mean(values: np.ndarray, axis: int) -> np.ndarray:
        totals = weights.sum(axis, keepdims=True) + TINY
        return (values * weights).sum(axis, keepdims=True) / totals

    # A z-scored study says next to nothing of which genes vary.
    weights *= np.minimum(mean((logs - mean(logs, 1)) ** 2, 1) / TUNING.flat**2, 1)
    genes = np.zeros((1, sd.shape[1]))
    # A panel holds variable genes only, so its scale shows only beside the others' same genes.
    for _ in range(3):
        genes = mean(logs - mean(logs - genes, 1), 0)
    return np.exp(genes[0] - np.median(genes)) if genes.size else genes[0]

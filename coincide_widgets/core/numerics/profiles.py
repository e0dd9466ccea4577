"""The selected genes of all studies in one matrix, and correlation over the genes they share."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
import pandas as pd

from .kernels import kernel

TINY = 1e-12


@dataclass(frozen=True, eq=False)
class Profiles:
    """Samples × genes, study after study, with zero where a study lacks a gene.

    Attributes
    ----------
    study
        Each sample's study, as a row of `present`.
    present
        Studies × genes: which genes each study has.
    """

    values: np.ndarray
    study: np.ndarray
    present: np.ndarray

    @classmethod
    def stack(cls, matrices: Sequence[pd.DataFrame], genes: Sequence[str]) -> "Profiles":
        """From genes × samples tables, which may lack some of the genes."""
        blocks = [matrix.reindex(list(genes)).to_numpy(float).T for matrix in matrices]
        study = np.repeat(np.arange(len(blocks)), [len(block) for block in blocks])
        present = np.array([~np.isnan(block[0]) for block in blocks])
        return cls(np.nan_to_num(np.vstack(blocks), copy=False), study, present)

    @cached_property
    def rows(self) -> list[slice]:
        """The rows of each study."""
        edges = np.searchsorted(self.study, np.arange(len(self.present) + 1))
        return [slice(first, last) for first, last in pairwise(edges)]

    @cached_property
    def directions(self) -> np.ndarray:
        """The samples as unit vectors, in single precision."""
        return directions(self.values.astype(np.float32), self.present[self.study])

    def only(self, keep: np.ndarray) -> "Profiles":
        """The samples that ``keep`` marks or lists in order; studies left empty go too."""
        studies, study = np.unique(self.study[keep], return_inverse=True)
        return Profiles(self.values[keep], study, self.present[studies])

    def on_genes(self, genes: slice | np.ndarray) -> "Profiles":
        columns = np.arange(self.values.shape[1])[genes]
        return Profiles(self.values.take(columns, axis=1), self.study, self.present[:, genes])

    def with_values(self, values: np.ndarray) -> "Profiles":
        return Profiles(values, self.study, self.present)

    @cached_property
    def platforms(self) -> tuple[np.ndarray, np.ndarray]:
        """The distinct rows of `present`, and which of them each study has."""
        return distinct_rows(self.present)

    @cached_property
    def moments(self) -> tuple[np.ndarray, np.ndarray]:
        """Platforms × samples: mean, and root sum of squares about it, on the genes both have."""
        weights = self.platforms[0].astype(float)
        count = np.maximum(weights @ self.present.T, 1)[:, self.study]
        mean = weights @ self.values.T / count
        return mean, np.sqrt(np.maximum(weights @ (self.values**2).T - count * mean**2, TINY))

    def correlations(
        self, centroids: np.ndarray, owners: np.ndarray
    ) -> Iterator[tuple[int, np.ndarray]]:
        """Each study, with Pearson's r of its samples × ``centroids``.

        A pair is compared on the genes that the study shares with the centroid's owner.
        """
        platforms, platform_of = self.platforms
        for platform, genes in enumerate(platforms):
            targets = directions(centroids, self.present[owners] & genes).T
            for study in np.flatnonzero(platform_of == platform).tolist():
                rows = self.rows[study]
                r = self.values[rows] @ targets
                r /= self.moments[1][:, rows].T[:, platform_of[owners]]
                yield study, r


def distinct_rows(marks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct rows of a boolean matrix, and which of them each row is."""
    # As bytes, since comparing rows column by column is slow.
    packed = np.ascontiguousarray(np.packbits(marks, axis=1))
    rows = packed.view(f"V{packed.shape[1]}")[:, 0]
    _, first, which = np.unique(rows, return_index=True, return_inverse=True)
    return marks[first], which


def masked_norms(vectors: np.ndarray, masks: np.ndarray) -> np.ndarray:
    """Masks × vectors: the root sum of squares about the mean, under each mask."""
    weights = masks.astype(vectors.dtype)
    sums = weights @ vectors.T
    squares = weights @ (vectors**2).T - sums**2 / np.maximum(weights.sum(axis=1)[:, None], 1)
    return np.sqrt(np.maximum(squares, TINY))


def centre_rows(values: np.ndarray, present: np.ndarray) -> np.ndarray:
    """Rows less their own mean over the genes present, and zero elsewhere."""
    if present.all():
        return values - values.mean(axis=-1, keepdims=True)
    mask = present.astype(values.dtype)
    values = values * mask
    values -= values.sum(axis=-1, keepdims=True) / np.maximum(mask.sum(axis=-1, keepdims=True), 1)
    values *= mask
    return values


def unit(values: np.ndarray) -> np.ndarray:
    """Rows scaled to length one; a row of zeros stays so."""
    return values / np.maximum(np.sqrt(np.vecdot(values, values)), TINY)[..., None]


def directions(values: np.ndarray, present: np.ndarray) -> np.ndarray:
    """Rows whose dot products are Pearson correlations over the genes present."""
    return unit(centre_rows(values, present))


def similarity_z(vectors: np.ndarray) -> np.ndarray:
    """The product of every two rows, in standard deviations of what random signs would give.

    Unlike a correlation, it is not impressed by agreement in a few highly variable genes.
    """
    squares = vectors**2
    return vectors @ vectors.T / np.sqrt(np.maximum(squares @ squares.T, TINY))


def sums_by(codes: np.ndarray, values: np.ndarray, count: int) -> np.ndarray:
    """The sum of the rows with each code below ``count``; negative codes are left out."""
    sums = np.zeros((count, values.shape[1]))
    _add_rows(np.ascontiguousarray(codes, np.int64), np.ascontiguousarray(values), sums)
    return sums.astype(values.dtype, copy=False)


@kernel
def _add_rows(codes: np.ndarray, values: np.ndarray, sums: np.ndarray) -> None:
    for row in range(len(values)):
        code = codes[row]
        if 0 <= code < len(sums):
            for column in range(values.shape[1]):
                sums[code, column] += values[row, column]


def overlap(
    first: np.ndarray, second: np.ndarray, groups: tuple[int, int] | None = None
) -> np.ndarray:
    """How many patients each two groups of two labellings share; -1 is no group.

    ``groups`` gives the number in each, where the last ones may be empty.
    """
    shape = [int(n) + 1 for n in groups or (first.max() + 1, second.max() + 1)]
    cells = (first.astype(int) + 1) * shape[1] + second + 1
    return np.bincount(cells, minlength=shape[0] * shape[1]).reshape(shape)


def evenly_spaced(count: int, most: int) -> np.ndarray:
    """At ``most`` so many of ``count`` positions. Unlike a random sample, it needs no seed."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(int)


def renumbered(labels: np.ndarray) -> np.ndarray:
    """The same groups, numbered from 0 with none unused."""
    return np.unique(labels, return_inverse=True)[1]


def jaccard(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The Jaccard index of each two groups of two labellings; -1 is no group."""
    shared = overlap(first, second)
    either = shared.sum(axis=0) + shared.sum(axis=1, keepdims=True) - shared
    return (shared / np.maximum(either, 1))[1:, 1:]


def cluster_means(samples: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """The mean row of each cluster; labels run from 0 with none unused."""
    sizes = np.bincount(labels).astype(samples.dtype)
    return sums_by(labels, samples, len(sizes)) / sizes[:, None]


def nearest_by_distance(samples: np.ndarray, centroids: np.ndarray) -> np.ndarray:
    """Each row's nearest centroid in Euclidean distance."""
    return (samples @ centroids.T - (centroids**2).sum(axis=1) / 2).argmax(axis=1)

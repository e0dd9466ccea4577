"""The selected genes of all studies in one matrix, and correlation over the genes they share."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
import pandas as pd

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
        """The samples marked in ``keep``; studies left empty go too."""
        studies, study = np.unique(self.study[keep], return_inverse=True)
        return Profiles(self.values[keep], study, self.present[studies])

    def with_values(self, values: np.ndarray) -> "Profiles":
        return Profiles(values, self.study, self.present)

    def moments(self, genes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each sample's mean and root sum of squares about it, on those of ``genes`` it has."""
        count = np.maximum((self.present & genes).sum(axis=1), 1)[self.study]
        weights = genes.astype(float)
        mean = self.values @ weights / count
        return mean, np.sqrt(np.maximum(self._squares @ weights - count * mean**2, TINY))

    def correlate(self, centroids: np.ndarray, genes: np.ndarray) -> np.ndarray:
        """Pearson's r of each sample with each centroid, on those of ``genes`` that it has."""
        centroids = centroids * genes
        mean, norm = self.moments(genes)
        sums, norms = masked_moments(centroids, self.present & genes)
        products = self.values @ centroids.T - mean[:, None] * sums[self.study]
        return products / (norm[:, None] * norms[self.study])

    @cached_property
    def _squares(self) -> np.ndarray:
        return self.values**2


def masked_moments(vectors: np.ndarray, masks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Masks × vectors: the sum, and the root sum of squares about the mean, under each mask."""
    weights = masks.astype(vectors.dtype)
    sums = weights @ vectors.T
    squares = weights @ (vectors**2).T - sums**2 / np.maximum(weights.sum(axis=1)[:, None], 1)
    return sums, np.sqrt(np.maximum(squares, TINY))


def level(values: np.ndarray, present: np.ndarray) -> np.ndarray:
    """Rows less their own mean over the genes present, and zero elsewhere."""
    values = values * present
    count = np.maximum(present.sum(axis=-1, keepdims=True), 1).astype(values.dtype)
    return (values - values.sum(axis=-1, keepdims=True) / count) * present


def unit(values: np.ndarray) -> np.ndarray:
    """Rows scaled to length one; a row of zeros stays so."""
    return values / np.maximum(np.linalg.norm(values, axis=-1, keepdims=True), TINY)


def directions(values: np.ndarray, present: np.ndarray) -> np.ndarray:
    """Rows whose dot products are Pearson correlations over the genes present."""
    return unit(level(values, present))


def likeness_z(vectors: np.ndarray) -> np.ndarray:
    """The product of every two rows, in standard deviations of what random signs would give.

    Unlike a correlation, it is not impressed by agreement in a few highly variable genes.
    """
    squares = vectors**2
    return vectors @ vectors.T / np.sqrt(np.maximum(squares @ squares.T, TINY))


def leading_axes(values: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Approximate leading principal axes (as rows) and their sums of squares, by power steps."""
    values = values.astype(np.float32, copy=False)
    basis = values[np.linspace(0, len(values) - 1, min(count, len(values))).astype(int)].T
    for _ in range(4):
        basis = np.linalg.qr(values.T @ (values @ basis))[0]
    scores = (values @ basis).astype(float)
    squares, turn = np.linalg.eigh(scores.T @ scores)
    return (basis @ turn).T[::-1], squares[::-1]


def sums_by(codes: np.ndarray, values: np.ndarray, count: int) -> np.ndarray:
    """The sum of the rows with each code below ``count``; negative codes are left out."""
    from scipy.sparse import csr_array

    rows = np.flatnonzero(codes >= 0)
    ones = np.ones(len(rows), values.dtype)
    return csr_array((ones, (codes[rows], rows)), shape=(count, len(codes))) @ values

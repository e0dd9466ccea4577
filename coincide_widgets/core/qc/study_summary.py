"""What quality control needs of one study, whatever the order of its genes and samples."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from ..data.study import Study
from ..integration.genes import best_first
from ..numerics.pca import principal_components
from ..numerics.ranks import average_ranks

RELATIVE_SCALES = ("log ratio", "z-score", "centred")
# Gene means must differ by this share of the patients' variance to tell anything of a tissue.
LEAST_VARIANCE_OF_MEANS = 0.2
MOST_DEVIATIONS, MOST_SAMPLES = 2.5, 200
# Tissue varies along many principal components. A few show only a cohort's subtypes or batches.
MANY_COMPONENTS = 6


@dataclass(frozen=True, eq=False)
class StudySummary:
    """Some samples of a study, with each gene's mean and standard deviation in them."""

    study: Study
    samples: np.ndarray
    mean: np.ndarray
    sd: np.ndarray

    @classmethod
    def of(cls, study: Study, kept: np.ndarray | None = None) -> "StudySummary":
        """Of the samples where ``kept`` is true; of all by default."""
        values = study.expression.to_numpy()
        samples = np.arange(values.shape[1]) if kept is None else np.flatnonzero(kept)
        if len(samples) < values.shape[1]:
            values = values[:, samples]
        mean = np.einsum("ij->i", values) / len(samples)
        variance = np.einsum("ij,ij->i", values, values) / len(samples) - mean**2
        # Rounding keeps ties that the order of summing would break.
        return cls(study, samples, mean.round(7), np.sqrt(variance.round(7).clip(0)))

    @property
    def genes(self) -> pd.Index:
        return self.study.expression.index

    @cached_property
    def absolute(self) -> bool:
        """Whether values tell how much of a gene there is, as ratios and z-scores do not."""
        differ = self.mean.var() > LEAST_VARIANCE_OF_MEANS * np.mean(self.sd**2)
        return bool(differ) and self.study.scale.kind not in RELATIVE_SCALES

    @cached_property
    def variability(self) -> pd.Series:
        """Each gene's rank by SD, from 0 to 1. Z-scores hide it, so theirs is middling."""
        hidden = self.study.scale.kind == "z-score"
        return pd.Series(0.5 if hidden else quantile_ranks(self.sd), self.genes)

    @cached_property
    def components(self) -> int:
        """How many principal components exceed noise, counted up to `MANY_COMPONENTS`."""
        values = self.standardised(best_first(self.variability.to_numpy(), self.genes, 1000))
        return components_above_noise(values, MANY_COMPONENTS).shape[1]

    def values(self, rows: np.ndarray, samples: np.ndarray) -> np.ndarray:
        values = self.study.expression.to_numpy()
        if values.flags.f_contiguous:
            return values.T[np.ix_(samples, rows)].T.astype(np.float32)
        return values[rows].take(samples, axis=1).astype(np.float32)

    def subsample(self, most: int) -> np.ndarray:
        """At most so many samples, chosen and ordered by their values and not by their place."""
        return self._by_content[spaced(len(self.samples), most)]

    @cached_property
    def _by_content(self) -> np.ndarray:
        rows = best_first(self.sd, self.genes, 8)
        return self.samples[np.lexsort(self.values(rows, self.samples))]

    def standardised(self, rows: np.ndarray, most: int = MOST_SAMPLES) -> np.ndarray:
        """Genes × samples as winsorised z-scores, less what the assay does to whole samples."""
        values = self.values(rows, self.subsample(most))
        values -= values.mean(axis=1, keepdims=True)
        # Brightness, background and depth bend a sample's values along the genes' means.
        trend = np.vander(quantile_ranks(self.mean[rows]) - 0.5, 3 if self.absolute else 1)
        values = residuals(values, trend)
        values = z_scores(values, 1).clip(-MOST_DEVIATIONS, MOST_DEVIATIONS)
        return z_scores(z_scores(values, 0), 1)


def components_above_noise(values: np.ndarray, most: int) -> np.ndarray:
    """From genes × samples, the samples' unit scores on the leading components that are real.

    Each stands a tenth above the largest that noise gives (Marchenko and Pastur 1967).
    """
    genes, samples = values.shape
    scores, power = principal_components(values, min(most, genes - 1, samples - 2))
    taken = np.arange(len(power))
    left = np.einsum("ij,ij->j", values, values).sum(dtype=float) - np.cumsum(power) + power
    noise = left / ((genes - taken) * (samples - 1 - taken)) * (genes**0.5 + samples**0.5) ** 2
    return scores[np.logical_and.accumulate(power > 1.1 * noise + 1e-6)].T


def residuals(values: np.ndarray, predictors: np.ndarray) -> np.ndarray:
    """Each column of ``values``, less its least-squares fit on the columns of ``predictors``."""
    basis = np.linalg.qr(predictors)[0].astype(values.dtype)
    return values - basis @ (basis.T @ values)


def quantile_ranks(values: np.ndarray) -> np.ndarray:
    """Ranks between 0 and 1 along the last axis."""
    ranks = average_ranks(np.atleast_2d(values)).reshape(values.shape)
    return (ranks - 0.5) / values.shape[-1]


def z_scores(values: np.ndarray, axis: int) -> np.ndarray:
    """With mean 0 and variance 1 along an axis; zero where nothing varies."""
    centred = values - values.mean(axis=axis, keepdims=True)
    squares = np.einsum("ij,ij->j" if axis == 0 else "ij,ij->i", centred, centred)
    centred /= np.expand_dims(np.sqrt(squares / values.shape[axis]).clip(1e-4), axis)
    return centred


def spaced(length: int, most: int) -> np.ndarray:
    """At most so many evenly spaced positions."""
    taken = min(length, most)
    return ((np.arange(taken) + 0.5) * length / max(taken, 1)).astype(int)

"""Which clusters of different studies are linked, and where to put the threshold."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from ...errors import InputError
from ...numerics.effects import fdr
from ...numerics.profiles import Profiles, similarity_z
from ..settings import STEPS, Settings
from .similarity import Comparison, count_better_nulls, flipped_centroids

MIN_SHARED_GENES = 10
LOWEST_SUGGESTION = 0.1
CLEAR_PEAK = 0.1  # a peak must rise this share of its height above the valleys beside it


@dataclass(frozen=True)
class Linking:
    """The rules by which clusters are linked and grouped.

    Attributes
    ----------
    comparable
        From studies × genes, which pairs of studies share enough of them.
    null, pseudo_count
        How null centroids are drawn, and what is added to the count of better ones.
    false_discovery_rate
        At which two centroids must also be alike, over all pairs of clusters.
    weight_as_length
        See `GirvanNewman`.
    smallest_cluster
        The patients that a cluster needs to count as a supporting study.
    """

    comparable: Callable[[np.ndarray], np.ndarray]
    null: Callable[..., np.ndarray]
    pseudo_count: int
    false_discovery_rate: float | None
    weight_as_length: bool
    smallest_cluster: int


def _enough_shared(present: np.ndarray) -> np.ndarray:
    return present.astype(float) @ present.T >= min(MIN_SHARED_GENES, present.shape[1])


ALIGNED = Linking(_enough_shared, flipped_centroids, 1, 0.05, False, 5)


def find_links(
    profiles: Profiles,
    nodes: np.ndarray,
    comparison: Comparison,
    *,
    linking: Linking,
    settings: Settings,
) -> pd.DataFrame:
    """Pairs of clusters that pass every test but the threshold."""
    pseudo, nulls = linking.pseudo_count, settings.nulls
    if settings.max_p < pseudo / (nulls + pseudo):
        raise InputError(
            f"No match can reach a p-value of {settings.max_p:g} with {nulls} shuffles. "
            f"Allow {1 / nulls:.2g} or more.",
            advice="Raise max_p, or raise nulls.",
        )
    study, comparable = comparison.study, linking.comparable(profiles.present)
    matched = comparison.best[:, study] == np.arange(len(study))
    candidates = matched & matched.T & comparable[study][:, study] & (study[:, None] < study)
    source, target = np.nonzero(candidates)
    queries, references = np.array([source, target]), study[[target, source]]
    # A vote among one centroid says nothing, so only the other direction counts.
    informative = np.bincount(study)[references] > 1
    votes = comparison.fraction[queries, references]
    fraction = (votes * informative).sum(axis=0) / np.maximum(informative.sum(axis=0), 1)
    weight = comparison.similarity[queries, queries[::-1]].mean(axis=0)
    passing = informative.any(axis=0) & (fraction >= settings.min_fraction) & (weight >= 0)
    if rate := linking.false_discovery_rate:
        passing &= _beyond_chance(comparison, max(rate, settings.max_p))[source, target]

    wanted, rng = np.zeros(comparison.best.shape, bool), np.random.default_rng(settings.seed)
    wanted[queries[informative & passing], references[informative & passing]] = True
    counts = count_better_nulls(
        profiles, nodes, comparison, wanted=wanted, null=linking.null, nulls=nulls, rng=rng
    )
    p = ((counts[queries, references] * informative).max(axis=0) + pseudo) / (nulls + pseudo)
    links = {"source": source, "target": target, "weight": weight, "fraction": fraction, "p": p}
    return pd.DataFrame(links)[passing & (p <= settings.max_p)].reset_index(drop=True)


def _beyond_chance(comparison: Comparison, rate: float) -> np.ndarray:
    """Which centroids are alike at this false discovery rate over all pairs of clusters.

    Each link's own p-value would let chance links pile up into subtypes as studies are added.
    """
    from scipy.special import ndtr

    p = ndtr(-similarity_z(comparison.centroids))
    tested = p[comparison.study[:, None] < comparison.study]
    return p <= tested[fdr(tested) <= rate].max(initial=-1)


def bandwidth(values: np.ndarray) -> float:
    """Silverman's rule of thumb, as R's ``bw.nrd0``."""
    deviation, quartiles = np.std(values, ddof=1), np.percentile(values, [25, 75])
    spread = min(deviation, (quartiles[1] - quartiles[0]) / 1.34) or deviation or 0.01
    return float(0.9 * spread * len(values) ** -0.2)


def density_curve(similarities: np.ndarray) -> pd.DataFrame:
    """The Gaussian kernel density of the similarities, on 512 points."""
    width = max(bandwidth(similarities), 1 / STEPS)
    grid = np.linspace(similarities.min() - 3 * width, similarities.max() + 3 * width, 512)
    counts, edges = np.histogram(similarities, 4096, (grid[0], grid[-1]))
    centres = ((edges[1:] + edges[:-1]) / 2)[counts > 0]
    kernel = np.exp(-(((grid[:, None] - centres) / width) ** 2) / 2) / (width * np.sqrt(2 * np.pi))
    return pd.DataFrame({"similarity": grid, "density": kernel @ counts[counts > 0] / counts.sum()})


def peaks(density: pd.DataFrame) -> pd.DataFrame:
    """The local maxima of the curve, from left to right."""
    height = density["density"].to_numpy()
    rising = np.diff(height) > 0
    return density.iloc[np.flatnonzero(rising[:-1] & ~rising[1:]) + 1]


def valleys(density: pd.DataFrame) -> list[float]:
    """The clear minima of the curve above the lowest suggestion, from right to left."""
    height, found = density["density"].to_numpy(), []
    for left, right in pairwise(peaks(density).index):
        bottom = left + int(height[left:right].argmin())
        if height[bottom] <= (1 - CLEAR_PEAK) * min(height[:bottom].max(), height[right]):
            found.append(round(density["similarity"].iloc[bottom] * STEPS) / STEPS)
    return [valley for valley in reversed(found) if LOWEST_SUGGESTION < valley <= 1]

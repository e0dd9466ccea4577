"""Consensus clustering of one study, for every k, and the paper's choice of k by PAC."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ...data.collection import Collection
from ...data.notes import Note
from ...data.result import Result
from ...errors import InputError
from ...integration.alignment import Alignment
from ...numerics.hartigan import best_partitions, squared_distances
from ...numerics.profiles import cluster_means, nearest_by_distance
from ...runtime.parallel import run_tasks
from ..settings import Settings

MIN_SAMPLES = 4
MAX_SAMPLES = 1000  # time and memory grow with the square, so a larger study is sampled
SUBSAMPLE_SHARE = 0.9
AMBIGUOUS = (0.1, 0.9)
WORK_PER_TASK = 2e8  # starts × padded samples squared; about a quarter of a second


@dataclass(frozen=True, repr=False, eq=False)
class Consensus(Result):
    """Consensus k-means of one set of samples, with every k kept.

    Attributes
    ----------
    samples
        All the samples, in the order of the columns of `partitions`.
    resampled
        Positions of the samples that took part. Any others joined their nearest cluster.
    runs
        k × resample × resampled sample: its k-means label, or -1 if it was not drawn.
    partitions
        k × sample: clusters numbered from 0 by falling size. Row 0 is k = 1.
    scores
        By k: PAC, and the mean and the lowest consensus within a cluster.
    """

    samples: tuple[str, ...]
    resampled: np.ndarray
    runs: np.ndarray
    partitions: np.ndarray
    scores: pd.DataFrame

    @property
    def max_k(self) -> int:
        return len(self.partitions)

    @property
    def k(self) -> int:
        """The number of clusters by the paper's PAC rule."""
        return choose_by_pac(self.scores)

    def labels(self, k: int | None = None) -> pd.Series:
        """Each sample's cluster, numbered from 1, at this k or else at PAC's choice."""
        row = self._checked(self.k if k is None else k, 1) - 1
        return pd.Series(self.partitions[row] + 1, index=self.samples, name="cluster", dtype=int)

    def matrix(self, k: int) -> pd.DataFrame:
        """The share of resamples in which two samples were clustered together."""
        names = [self.samples[position] for position in self.resampled]
        return pd.DataFrame(_together(self.runs[self._checked(k, 2) - 2]), names, names)

    def silhouettes(self, k: int) -> pd.DataFrame:
        """The ``cluster`` and ``silhouette`` of each sample of `matrix`, at a distance of 1 − it.

        The rows run cluster by cluster, from the best-placed sample down.
        """
        from sklearn.metrics import silhouette_samples

        matrix, clusters = self.matrix(k), self.labels(k).iloc[self.resampled]
        distances = (1 - matrix.to_numpy()) * (1 - np.eye(len(matrix)))
        widths = silhouette_samples(distances, clusters, metric="precomputed")
        table = clusters.to_frame().assign(silhouette=widths)
        return table.sort_values(["cluster", "silhouette"], ascending=[True, False])

    def _checked(self, k: int, lowest: int) -> int:
        if k not in range(lowest, self.max_k + 1):
            raise InputError(f"k must be a whole number from {lowest} to {self.max_k}, not {k!r}.")
        return int(k)

    def methods(self) -> str:
        return (
            f"Consensus k-means (Monti et al. 2003) used {self.runs.shape[1]:,} subsamples of "
            f"{SUBSAMPLE_SHARE:.0%} of {len(self.resampled):,} samples, for k up to {self.max_k}. "
            f"The proportion of ambiguous clustering suggested k = {self.k}."
        )

    def headline(self) -> str:
        return (
            f"Consensus clustering of {len(self.samples):,} samples over "
            f"{self.runs.shape[1]} resamples. PAC chooses k = {self.k}."
        )

    def summary(self) -> pd.DataFrame:
        return self.scores.copy()


def consensus_cluster(
    expression: pd.DataFrame,
    *,
    seed: int = 0,
    resamples: int = 500,
    starts: int = 15,
    max_k: int = 10,
) -> Consensus:
    """Consensus-cluster the samples of one matrix (Monti et al. 2003).

    Parameters
    ----------
    expression
        Genes × samples, without gaps. Values are used as they are.
    resamples, starts, max_k
        Each resample draws 90% of the samples and keeps the best of ``starts`` runs of
        Hartigan's k-means, for k from 2 to ``max_k``. Of over 1,000 samples, a random 1,000
        are resampled, and the others join their nearest cluster.
    """
    name = "The matrix"
    settings = Settings(seed=seed, resamples=resamples, starts=starts, max_k=max_k)
    return cluster_each({name: expression}, settings)[name]


def cluster_each(matrices: Mapping[str, pd.DataFrame], settings: Settings) -> dict[str, Consensus]:
    """Consensus-cluster several genes × samples matrices, sharing the workers among them."""
    resamples, starts, max_k = settings.resamples, settings.starts, settings.max_k
    tasks, owners, resampled = [], [], {}
    values = {name: matrix.to_numpy(float).T for name, matrix in matrices.items()}
    for name, samples in values.items():
        if len(samples) < MIN_SAMPLES or not np.isfinite(samples).all():
            raise InputError(f"{name} needs at least {MIN_SAMPLES} samples, and no gaps.")
        # Seeding by name keeps a study's clusters the same whichever studies it is loaded with.
        family = np.random.SeedSequence([settings.seed, *name.encode()])
        order = np.random.default_rng(family).permutation(len(samples))
        resampled[name] = np.sort(order[:MAX_SAMPLES])
        distances = squared_distances(samples[resampled[name]])
        block = max(1, int(WORK_PER_TASK / (starts * (len(distances) + 100) ** 2)))
        firsts = range(0, resamples, block)
        for first, child in zip(firsts, family.spawn(len(firsts)), strict=True):
            tasks.append((distances, min(block, resamples - first), starts, max_k, child))
            owners.append(name)

    blocks: dict[str, list[np.ndarray]] = {name: [] for name in values}
    for name, runs in zip(owners, run_tasks(_resample, tasks, "Clustering"), strict=True):
        blocks[name].append(runs)
    summaries = [
        (tuple(matrices[name].columns), values[name], resampled[name], np.hstack(blocks[name]))
        for name in values
    ]
    return dict(zip(values, run_tasks(_summarise, summaries, "Finding the consensus"), strict=True))


def own_consensus(
    studies: Collection, alignment: Alignment, names: Sequence[str], arguments: Mapping[str, Any]
) -> dict[str, Consensus]:
    """These studies' consensus clusterings, of the alignment's standardised values."""
    panel, measured = alignment.panel, alignment.measured()
    samples, rows = (
        studies.index.get_level_values(1),
        dict(zip(panel.names, measured.rows, strict=True)),
    )
    tables = {
        name: pd.DataFrame(
            measured.values[rows[name]].T, columns=samples[panel.positions[rows[name]]]
        )
        for name in names
    }
    return cluster_each(tables, Settings(max_k=10).given(arguments))


def sampling_notes(found: Mapping[str, Consensus]) -> list[Note]:
    return [
        Note(
            f"{name} was clustered on a random {len(own.resampled):,} of its "
            f"{len(own.samples):,} patients; the others joined their nearest cluster.",
            "study sampled",
            study=name,
        )
        for name, own in found.items()
        if len(own.resampled) < len(own.samples)
    ]


def _resample(
    distances: np.ndarray, resamples: int, starts: int, max_k: int, seed: np.random.SeedSequence
) -> np.ndarray:
    rng = np.random.default_rng(seed)
    count = len(distances)
    size = int(SUBSAMPLE_SHARE * count)
    max_k = min(max_k, size - 1)
    drawn = np.sort(rng.random((resamples, count)).argsort()[:, :size])
    centres = rng.random((resamples, starts, size), np.float32).argsort()[..., :max_k]
    runs = np.full((max_k - 1, resamples, count), -1, np.int8)
    for run, members in enumerate(drawn):
        runs[:, run, members] = best_partitions(distances, members, centres[run])
    return runs


def _together(runs: np.ndarray) -> np.ndarray:
    """The consensus matrix of resample × sample labels."""
    drawn = (runs >= 0).astype(np.float32)
    members = np.vstack([runs == label for label in range(runs.max() + 1)], dtype=np.float32)
    return np.divide(members.T @ members, np.maximum(drawn.T @ drawn, 1), dtype=float)


def _summarise(
    names: tuple[str, ...], samples: np.ndarray, resampled: np.ndarray, runs: np.ndarray
) -> Consensus:
    partitions = np.zeros((len(runs) + 1, len(samples)), np.int8)
    scores = {}
    for k, runs_at_k in enumerate(runs, start=2):
        labels, scores[k] = cut_consensus(_together(runs_at_k), k)
        if len(resampled) < len(samples):
            centroids = cluster_means(samples[resampled], labels)
            partitions[k - 1] = nearest_by_distance(samples, centroids)
        partitions[k - 1, resampled] = labels
    table = pd.DataFrame.from_dict(scores, orient="index").rename_axis("k")
    return Consensus(names, resampled, runs, partitions, table)


def cut_consensus(consensus: np.ndarray, k: int) -> tuple[np.ndarray, dict[str, float]]:
    """Cut a consensus matrix into k clusters by average linkage, and score the cut."""
    from scipy.cluster.hierarchy import linkage
    from scipy.spatial.distance import squareform

    count = len(consensus)
    pairs = squareform(consensus, checks=False)
    # Undoing merges one by one gives exactly k clusters, which a cut by height does not on ties.
    root = list(range(2 * count - k))
    merges = linkage(1 - pairs, "average")[: count - k, :2].astype(int).tolist()
    for step, (left, right) in reversed(list(enumerate(merges))):
        root[left] = root[right] = root[count + step]
    _, labels, sizes = np.unique(root[:count], return_inverse=True, return_counts=True)
    labels = np.argsort(np.argsort(-sizes, kind="stable"))[labels]

    members = np.eye(k)[labels]
    sizes = members.sum(axis=0)
    inside = ((consensus @ members) * members).sum(axis=0) - np.diag(consensus) @ members
    within = inside / np.where(sizes > 1, sizes * (sizes - 1), np.nan)
    return labels, {
        "pac": np.mean((pairs > AMBIGUOUS[0]) & (pairs <= AMBIGUOUS[1])),
        "mean_consensus": within.mean(),
        "min_consensus": within.min(),
    }


def choose_by_pac(scores: pd.DataFrame) -> int:
    """The largest k with the lowest rounded PAC, or 1 if no k passes one of the three gates."""
    gates = (scores["mean_consensus"] >= 0.85, scores["min_consensus"] >= 0.7, scores["pac"] < 0.15)
    if not all(gate.any() for gate in gates):
        return 1
    rounded = scores["pac"].round(2)
    return int(rounded.index[rounded == rounded.min()].max())

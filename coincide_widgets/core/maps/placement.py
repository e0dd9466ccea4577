"""New samples on a frozen map."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ..clinical.groups import group_codes
from ..prepare.text import count
from ..ranks import (
    NEIGHBOURS,
    RankReference,
    against_known,
    correlations,
    measured_genes,
    most_correlated,
    unit_rows,
)
from ..result import Result
from ..study import Study
from .embedding import affinities
from .meanshift import ascend, rule_of_thumb
from .quality import Phenotype

if TYPE_CHECKING:
    from .atlas import Atlas

PERPLEXITY = 10


@dataclass(frozen=True, repr=False, eq=False)
class Placement(Result):
    """Where new samples land, and the evidence.

    Attributes
    ----------
    table
        What `Atlas.place` returns.
    neighbours
        Each ``sample``'s ten nearest: ``study``, ``patient``, ``cluster``, ``correlation``.
    by_cluster
        Samples × clusters: the mean correlation with the cluster's patients.
    least_correlation
        Below this, a sample is ``outside``.
    """

    study: str
    centred: bool
    table: pd.DataFrame
    neighbours: pd.DataFrame
    by_cluster: pd.DataFrame
    least_correlation: float
    notes: tuple[str, ...]

    def headline(self) -> str:
        placed = f"Placed {count(len(self.table), 'sample')} of {self.study}"
        return " ".join([f"{placed}, {self.table['outside'].sum():,} outside.", *self.notes])

    def summary(self) -> pd.DataFrame:
        return self.table.set_index("sample")


def place(atlas: "Atlas", study: Study, *, centre: bool, phenotype: Phenotype) -> Placement:
    """See `Atlas.place`."""
    reference, profiles, notes = against_known(
        atlas.studies, atlas.genes, atlas.codes, study, centre=centre
    )
    perplexity = min(PERPLEXITY, (len(atlas.codes) - 1) / 3)
    found, best = most_correlated(profiles, reference.profiles, 3 * PERPLEXITY)
    fit = reference.fit(best)
    if atlas.recipe.paper:
        found, best = _by_pearson(atlas, study, centre)
        perplexity = found.shape[1] / 3
    links = affinities(found, 1 - best, perplexity, len(atlas.codes))
    weights = links[np.arange(len(found))[:, None], found].toarray()
    reach = rule_of_thumb(atlas.coordinates) / 2
    positions = _among(atlas.coordinates[found] / reach, weights) * reach
    if atlas.recipe.paper:
        peaks = positions = _optimised(atlas.coordinates, links, positions)
    else:
        peaks = ascend(positions, atlas.coordinates, atlas.bandwidth)
    codes = _closest(peaks, atlas.modes)

    samples = study.expression.columns
    neighbours = _neighbours(atlas, samples, found[:, :NEIGHBOURS], best[:, :NEIGHBOURS])
    named = (neighbours["study"] + ": " + neighbours["patient"]).to_numpy()
    table = pd.DataFrame(
        {
            "sample": samples,
            "x": positions[:, 0],
            "y": positions[:, 1],
            "cluster": pd.Categorical.from_codes(codes, atlas.names),
            "confidence": (weights * (atlas.codes[found] == codes[:, None])).sum(axis=1).clip(0, 1),
            "outside": fit < reference.least_fit,
            "correlation": fit,
            "nearest": [", ".join(row[:3]) for row in named.reshape(len(samples), -1)],
        }
    )
    if phenotype is not None:
        table["phenotype"] = most_common(atlas, phenotype).to_numpy()[codes]
    table.attrs["notes"] = tuple(notes)
    by_cluster = pd.DataFrame(_by_cluster(reference, profiles), samples, atlas.names)
    return Placement(
        study.name, centre, table, neighbours, by_cluster, reference.least_fit, tuple(notes)
    )


def most_common(atlas: "Atlas", phenotype: Any) -> pd.Series:
    """Each cluster's most common phenotype; missing where none of its patients has one."""
    codes, names = group_codes(atlas.studies, phenotype)
    tally = np.zeros((len(atlas.modes), len(names) + 1))
    np.add.at(tally, (atlas.codes[codes >= 0], codes[codes >= 0] + 1), 1)
    return pd.Series(np.array([None, *names])[tally.argmax(axis=1)], index=atlas.names)


def _among(neighbours: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """A mean of the neighbours that plays down those far from the best-supported one.

    A plain mean would leave a sample with neighbours in two clusters in the gap between them.
    """

    def remoteness(positions: np.ndarray) -> np.ndarray:
        return 1 + ((neighbours - positions[:, None]) ** 2).sum(axis=2)

    starts = neighbours.transpose(1, 0, 2)
    costs = [(weights * np.log(remoteness(start))).sum(axis=1) for start in starts]
    positions = starts[np.argmin(costs, axis=0), np.arange(len(weights))]
    for _ in range(3):
        force = (weights / remoteness(positions))[:, :, None]
        positions = (force * neighbours).sum(axis=1) / force.sum(axis=1)
    return positions


def _closest(positions: np.ndarray, modes: np.ndarray) -> np.ndarray:
    from scipy.spatial import KDTree

    return KDTree(modes).query(positions)[1]


def _by_pearson(atlas: "Atlas", study: Study, centre: bool) -> tuple[np.ndarray, np.ndarray]:
    own, genes = measured_genes(study, atlas.genes, most=len(atlas.genes))
    known = np.vstack([source.expression.loc[genes].to_numpy().T for source in atlas.studies])
    new = study.expression.loc[own].to_numpy().T
    if centre:
        known, new = known - known.mean(axis=0), new - new.mean(axis=0)
    new, known = (unit_rows(rows - rows.mean(axis=1, keepdims=True)) for rows in (new, known))
    return most_correlated(new, known, int(3 * atlas.recipe.perplexity))


def _optimised(coordinates: np.ndarray, links: Any, starts: np.ndarray) -> np.ndarray:
    """Each new point after t-SNE against the fixed map."""
    from openTSNE import PartialTSNEEmbedding, TSNEEmbedding
    from openTSNE.affinity import PrecomputedAffinities
    from scipy.sparse import identity

    fixed = TSNEEmbedding(coordinates.copy(), PrecomputedAffinities(identity(len(coordinates))))
    moving = PartialTSNEEmbedding(starts, fixed, links, negative_gradient_method="bh", theta=0.3)
    options = {"learning_rate": 0.1, "momentum": 0.8, "max_grad_norm": 0.25}
    return np.array(moving.optimize(250, exaggeration=1.5, **options))


def _neighbours(
    atlas: "Atlas", samples: pd.Index, found: np.ndarray, best: np.ndarray
) -> pd.DataFrame:
    known = atlas.studies.index[found.ravel()]
    return pd.DataFrame(
        {
            "sample": samples.repeat(found.shape[1]),
            "study": known.get_level_values("study"),
            "patient": known.get_level_values("sample"),
            "cluster": pd.Categorical.from_codes(atlas.codes[found.ravel()], atlas.names),
            "correlation": best.ravel(),
        }
    )


def _by_cluster(reference: RankReference, profiles: np.ndarray) -> np.ndarray:
    known = pd.DataFrame(reference.profiles, dtype=float)
    return correlations(profiles, known.groupby(reference.groups).mean().to_numpy())

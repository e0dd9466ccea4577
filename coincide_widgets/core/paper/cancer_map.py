"""The cancer map as Mehtonen et al. (2019) describe it."""

from typing import Any

import numpy as np
import pandas as pd

from ..data.collection import Collection
from ..errors import InputError
from ..integration.published_genes import total_variance
from ..maps.matrix import drawable, parts, shared_genes
from ..maps.meanshift import Convergence
from ..maps.method import Method
from ..maps.projection import Projection, Query, ReferenceMap, affinities, robust_mean
from ..numerics.neighbours import most_correlated, nearest_among
from ..numerics.tsne import Schedule
from ..subtypes.classify.reference import FEWEST_GENES

BANDWIDTH = 1.5
RTSNE = Schedule(
    early=250,
    late=750,
    from_components=False,
    learning_rate=200,
    early_momentum=0.5,
    max_step_norm=None,
    barnes_hut_limit=10_000,
    least_theta=0.5,
)


def _most_variable(studies: Collection, share: float, values: str) -> list[str]:
    """By variance over all samples; within studies, unless the ``values`` stay raw."""
    shared, drawn = shared_genes(studies), parts(studies, drawable(studies))
    tables = (study.expression.loc[shared].to_numpy()[:, own] for study, own in drawn)
    score = pd.Series(total_variance(tables, between=values == "raw"), shared, np.float32)
    return list(score.nlargest(max(round(share * len(shared)), 2)).index)


def _from_the_mean(offsets: np.ndarray, bandwidth: float) -> np.ndarray:
    """R's ``LPCM::ms`` 0.47 stops and merges relative to the distance from the points' mean."""
    return np.hypot(*offsets.T)


def _by_tsne(known: ReferenceMap, new: Query) -> Projection:
    """Pearson correlation of the values, then t-SNE of each new point against the fixed map."""
    spelling = dict(zip(new.expression.index.str.upper(), new.expression.index, strict=True))
    genes = [gene for gene in known.genes if gene.upper() in spelling]
    if len(genes) < min(FEWEST_GENES, len(known.genes)):
        raise InputError(
            f"The new samples have {len(genes)} of the map's {len(known.genes)} genes, and "
            f"{FEWEST_GENES} are needed. Draw the map from more genes, with gene_share."
        )
    values = new.expression.loc[[spelling[gene.upper()] for gene in genes]].to_numpy().T
    old = np.vstack([table.loc[genes].to_numpy().T[rows] for table, rows in known.tables])
    if new.centre:
        old, values = old - old.mean(axis=0), values - values.mean(axis=0)
    values, old = (rows - rows.mean(axis=1, keepdims=True) for rows in (values, old))
    found, best = most_correlated(values, old, int(3 * known.perplexity))
    links, weights = affinities(found, best, found.shape[1] / 3, len(old))
    positions = _optimised(known.coordinates, links, robust_mean(known.coordinates, found, weights))
    codes = nearest_among(positions, known.modes, 1)[0][:, 0]
    how = (
        "Each was embedded by t-SNE (openTSNE; Poličar et al. 2024) on Pearson correlations, and "
        "given the cluster of the nearest mode (Mehtonen et al. 2019)."
    )
    return Projection(positions, codes, found, best, weights, how)


def _optimised(coordinates: np.ndarray, links: Any, starts: np.ndarray) -> np.ndarray:
    from openTSNE import PartialTSNEEmbedding, TSNEEmbedding
    from openTSNE.affinity import PrecomputedAffinities
    from scipy.sparse import identity

    fixed = TSNEEmbedding(coordinates.copy(), PrecomputedAffinities(identity(len(coordinates))))
    moving = PartialTSNEEmbedding(starts, fixed, links, negative_gradient_method="bh", theta=0.3)
    options = {"learning_rate": 0.1, "momentum": 0.8, "max_grad_norm": 0.25}
    return np.array(moving.optimize(250, exaggeration=1.5, **options))


METHOD = Method(
    several_studies="raw",
    genes=_most_variable,
    components=0,
    schedule=RTSNE,
    convergence=Convergence(most_steps=500, least_step=1e-4, same_mode=0.01, unit=_from_the_mean),
    bandwidth=BANDWIDTH,
    project=_by_tsne,
)

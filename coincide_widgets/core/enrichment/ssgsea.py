"""Single-sample GSEA (Barbie et al. 2009), as in R's GSVA 1.46."""

import warnings
from functools import partial

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from ..data.study import Study
from ..numerics.ranks import average_ranks
from .gsva import checked, score_samples
from .membership import MAX_SIZE, MIN_SIZE, Membership, SetsByName, sizes_of
from .walk import rank_genes

TAU = 0.25


def ssgsea(
    expression: pd.DataFrame | Study,
    sets: SetsByName,
    *,
    tau: float = TAU,
    normalise: bool = True,
    min_size: int = MIN_SIZE,
    max_size: int = MAX_SIZE,
) -> pd.DataFrame:
    """Score each gene set in each sample, from that sample's own gene ranks alone.

    Parameters
    ----------
    tau
        The power of the rank weights.
    normalise
        Divide by the range of all the scores, as R does. With False a sample's scores do not
        depend on the other samples or sets. The other options are those of `gsva`.

    Returns
    -------
    DataFrame
        Sets × samples.

    Examples
    --------
    >>> import coincide_widgets as cw
    >>> cw.enrichment.ssgsea(cw.demo()["SimF"], cw.demo_gene_sets()).shape[1]
    70
    """
    expression = checked(expression, fewest_samples=1)
    membership = Membership(sets, expression.index)
    members = membership.among(expression.index)
    usable, notes = membership.usable(sizes_of(members), expression.index, (min_size, max_size))
    for note in notes:
        warnings.warn(note, stacklevel=2)
    scores = np.empty((expression.shape[1], usable.sum()))
    score = partial(ssgsea_block, tau=tau)
    score_samples(score, expression.to_numpy().T, members[usable], out=scores)
    if normalise:
        scores /= np.ptp(scores) or 1.0
    table = pd.DataFrame(scores.T, membership.names[usable], expression.columns, copy=False)
    table.attrs = {"parameters": {"tau": tau, "normalise": normalise}, "notes": notes}
    return table


def ssgsea_block(rows: np.ndarray, members: csr_array, tau: float) -> np.ndarray:
    """Raw scores as samples × sets, from samples × genes. As in R, a tie's rank is rounded down."""
    ranks, genes = average_ranks(np.ascontiguousarray(rows)), rows.shape[1]
    return walk_area(rank_genes(ranks / genes), members, ranks.astype(int), tau, genes=genes)


def walk_area(
    places: np.ndarray, members: csr_array, ranks: np.ndarray, tau: float, *, genes: int
) -> np.ndarray:
    """The sum of the walk over all places: each step counts once for every place from its own."""
    remaining = np.subtract(float(genes), places.T, order="C")
    weights, sets = (np.arange(genes + 1.0) ** tau)[ranks.T.copy()], members.astype(float)
    fallen = (genes * (genes + 1) / 2 - sets @ remaining).T / (genes - sizes_of(members))
    return (sets @ (weights * remaining) / (sets @ weights)).T - fallen

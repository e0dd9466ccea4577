"""Single-sample GSEA (Barbie et al. 2009), as in R's GSVA 1.46."""

import warnings

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from ..kernels import kernel
from ..study import Study
from .gsva import checked, score_samples
from .membership import MAX_SIZE, MIN_SIZE, Membership, SetsByName, sizes_of
from .walk import falling_order, place_type

TAU = 0.25
LANES = 32  # samples side by side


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
    membership = Membership(sets)
    membership.require_overlap(expression.index)
    members = membership.among(expression.index)
    usable, notes = membership.usable(sizes_of(members), expression.index, (min_size, max_size))
    for note in notes:
        warnings.warn(note, stacklevel=2)
    scores = np.empty((expression.shape[1], usable.sum()))
    score_samples(ssgsea_block, expression.to_numpy().T, (members[usable], tau), out=scores)
    if normalise:
        scores /= np.ptp(scores) or 1.0
    table = pd.DataFrame(scores.T, membership.names[usable], expression.columns, copy=False)
    table.attrs = {"parameters": {"tau": tau, "normalise": normalise}, "notes": notes}
    return table


def ssgsea_block(rows: np.ndarray, members: csr_array, tau: float) -> np.ndarray:
    """Raw scores as samples × sets, from samples × genes."""
    genes = rows.shape[1]
    rows = np.ascontiguousarray(rows, float)
    reach = np.maximum(rows.max(axis=1), -rows.min(axis=1)).clip(min=np.finfo(float).tiny)
    places, ranks = np.empty((2, *rows.shape), place_type(genes))
    _rank(rows, falling_order(rows / reach[:, None]), places, ranks)
    return walk_area(places, members, (np.arange(genes + 1.0) ** tau)[ranks], genes=genes)


def walk_area(
    places: np.ndarray, members: csr_array, weights: np.ndarray, *, genes: int
) -> np.ndarray:
    """The sum of the walk over all places: each step counts once for every place from its own."""
    starts, columns = members.indptr.astype(np.int64), members.indices.astype(np.int32, copy=False)
    lane_places = np.zeros((places.shape[1], LANES), places.dtype)
    lane_weights = np.ones((places.shape[1], LANES))
    areas, scores = np.empty((members.shape[0], LANES)), np.empty((len(places), members.shape[0]))
    for first in range(0, len(places), LANES):
        batch, size = slice(first, first + LANES), min(LANES, len(places) - first)
        lane_places[:, :size], lane_weights[:, :size] = places[batch].T, weights[batch].T
        _areas(lane_places, lane_weights, starts, columns, genes, areas)
        scores[batch] = areas.T[:size]
    return scores


@kernel
def _rank(rows: np.ndarray, orders: np.ndarray, places: np.ndarray, ranks: np.ndarray) -> None:
    """Each gene's place from the top, and its rank from the bottom: R's floor of a tie's mean."""
    genes = rows.shape[1]
    for sample in range(len(rows)):
        row, order = rows[sample], orders[sample]
        # The order has not told apart values that differ only in their last bits.
        for place in range(1, genes):
            at, gene = place, order[place]
            while at and row[order[at - 1]] < row[gene]:
                order[at] = order[at - 1]
                at -= 1
            order[at] = gene
        first = 0
        for end in range(1, genes + 1):
            if end == genes or row[order[end]] != row[order[first]]:
                for place in range(first, end):
                    places[sample, order[place]] = place
                    ranks[sample, order[place]] = (2 * genes + 1 - first - end) // 2
                first = end


@kernel(error_model="numpy")
def _areas(
    places: np.ndarray,
    weights: np.ndarray,
    starts: np.ndarray,
    columns: np.ndarray,
    genes: int,
    areas: np.ndarray,
) -> None:
    """Each set's area, for genes × LANES ``places`` and ``weights``."""
    lanes = places.shape[1]
    climbed, total, passed = np.empty(lanes), np.empty(lanes), np.empty(lanes)
    for row in range(len(starts) - 1):
        for lane in range(lanes):
            climbed[lane] = total[lane] = passed[lane] = 0
        for member in range(starts[row], starts[row + 1]):
            gene = np.uint32(columns[member])
            for lane in range(lanes):
                remaining = genes - np.float64(places[gene, lane])
                climbed[lane] += weights[gene, lane] * remaining
                total[lane] += weights[gene, lane]
                passed[lane] += remaining
        others = genes - (starts[row + 1] - starts[row])
        for lane in range(lanes):
            fallen = (genes * (genes + 1) / 2 - passed[lane]) / others
            areas[row, lane] = climbed[lane] / total[lane] - fallen

"""Whether a list of genes holds more of a gene set than chance would give."""

from collections.abc import Iterable
from itertools import pairwise

import numpy as np
import pandas as pd

from ..errors import InputError
from ..numerics.effects import fdr
from .hypergeometric import stratified_tail
from .membership import Membership, SetsByName, match_genes, sizes_of


def over_representation(
    genes: Iterable[str], sets: SetsByName, universe: Iterable[str]
) -> pd.DataFrame:
    """Test each set's overlap with ``genes`` by the upper tail of the hypergeometric.

    Parameters
    ----------
    universe
        All the genes that could have been listed. Those outside it count for nothing.

    Returns
    -------
    DataFrame
        A row for each set with a gene in the universe, lowest p first: its ``size`` there, the
        ``overlap``, the ``expected`` overlap, ``p``, ``fdr`` and the shared ``genes``.

    Examples
    --------
    >>> import coincide_widgets as cw
    >>> known = [f"G{number}" for number in range(100)]
    >>> table = cw.enrichment.over_representation(known[:5], {"first ten": known[:10]}, known)
    >>> table[["overlap", "expected"]].to_dict("records")
    [{'overlap': 5, 'expected': 0.5}]
    """
    if isinstance(genes, str):
        raise InputError(f"Give a list of genes, such as [{genes!r}].")
    known = pd.Index(list(universe)).astype(str).unique()
    membership = Membership(sets, known)
    positions = match_genes(list(genes), known)
    if len(positions) and positions.max() < 0:
        raise InputError("None of the listed genes is in the universe. Use the same identifiers.")
    listed = pd.unique(positions[positions >= 0])
    members = membership.among(known)
    shared = members[:, listed].sorted_indices()
    size, overlap = sizes_of(members), sizes_of(shared)
    # Thousands of sets have few distinct sizes and overlaps.
    cases, case_of = np.unique([size, overlap], axis=1, return_inverse=True)
    urns = np.stack(np.broadcast_arrays(len(known), len(listed), cases[0]))[:, None]
    p = stratified_tail(cases[1], urns, "Testing overlaps")[case_of.ravel()]
    names = known.to_numpy()[listed][shared.indices].tolist()
    table = pd.DataFrame(
        {
            "set": membership.names,
            "size": size,
            "overlap": overlap,
            "expected": size * len(listed) / len(known),
            "p": p,
            "fdr": fdr(np.where(size > 0, p, np.nan)),
            "genes": [", ".join(names[a:b]) for a, b in pairwise(shared.indptr.tolist())],
        }
    )
    return table[size > 0].sort_values("p", kind="stable", ignore_index=True)

"""Gene sets as a sparse matrix, matched to the genes that were measured."""

from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from itertools import chain

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from ..errors import InputError
from ..prepare.genes import identifier_kind
from ..prepare.text import some

SetsByName = Mapping[str, Collection[str]]

MIN_SIZE = 5
MAX_SIZE = 500


class Membership:
    """Gene sets, indexed once so that they can be matched to many studies' ``measured`` genes."""

    def __init__(self, sets: SetsByName, measured: pd.Index) -> None:
        if not isinstance(sets, Mapping) or not sets:
            raise InputError(
                "Gene sets must map at least one name to its genes, such as {'ER': ['ESR1', ...]}. "
                "Read a file of them with cw.read_gene_sets."
            )
        for name, genes in sets.items():
            if isinstance(genes, str) or not isinstance(genes, Collection):
                raise InputError(f"The gene set {name!r} must be a list of genes, not {genes!r}.")
        self.names = pd.Index(list(sets), name="set", tupleize_cols=False)
        starts = np.cumsum([0, *map(len, sets.values())])
        listed = np.fromiter(chain.from_iterable(sets.values()), object, starts[-1])
        codes, genes = pd.factorize(listed, use_na_sentinel=False)
        self._genes = pd.Index(genes).astype(str)
        shape = len(self.names), len(genes)
        self._by_gene = csr_array((np.ones(len(codes), bool), codes, starts), shape=shape).tocsc()
        self._last: tuple[pd.Index, csr_array] | None = None
        # If under 1% of the smaller side match, that is chance and not overlap.
        matched = np.count_nonzero(match_genes(self._genes, measured) >= 0)
        if matched <= 0.01 * min(len(measured), len(genes)):
            raise InputError(
                f"Only {matched} of the {len(genes):,} genes in the sets were measured. "
                + self._naming_advice(measured)
            )

    @cached_property
    def sizes(self) -> np.ndarray:
        """Distinct genes in each set, measured or not."""
        return sizes_of(self.among(self._genes.unique()))

    def among(self, genes: pd.Index) -> csr_array:
        """Sets × ``genes``, true for members. Callers share it, so none may change it."""
        last = self._last  # studies on one platform have the same genes
        if last is None or not last[0].equals(genes):
            columns = match_genes(self._genes, genes)
            (found,) = np.nonzero(columns >= 0)
            shape = len(genes), len(self._genes)
            matches = csr_array((np.ones(len(found), bool), (columns[found], found)), shape=shape)
            # The product merges repeats, and transposing sorts in linear time.
            last = self._last = genes, (matches @ self._by_gene.T).T.tocsr()
        return last[1]

    def usable(
        self, sizes: np.ndarray, genes: pd.Index, limits: tuple[int, int]
    ) -> tuple[np.ndarray, list[str]]:
        """Which sets have a size within the limits, and notes on the others."""
        smallest, largest = limits[0], min(limits[1], len(genes) - 1)
        if not 2 <= limits[0] <= limits[1]:
            raise InputError(f"min_size must be from 2 to max_size, not {limits[0]}.")
        small, large = sizes < smallest, sizes > largest
        if (small | large).all():
            remedy = f"Use larger sets. {self._naming_advice(genes)}"
            if large.any():
                remedy = "Use smaller sets, each of which leaves out at least one measured gene."
            raise InputError(
                f"No gene set has {smallest} to {largest} of the {len(genes):,} measured genes "
                f"that vary. {remedy}"
            )
        reasons = {f"fewer than {smallest}": small, f"more than {largest}": large}
        notes = [
            f"Left out {dropped.sum():,} of {len(sizes):,} gene sets with {reason} measured genes: "
            f"{some(self.names[dropped])}."
            for reason, dropped in reasons.items()
            if dropped.any()
        ]
        return ~(small | large), notes

    def _naming_advice(self, genes: pd.Index) -> str:
        return (
            f"The sets hold {identifier_kind(self._genes)} ({some(self._genes, 3)}), and the data "
            f"{identifier_kind(genes)} ({some(genes, 3)}). Both must use one kind of identifier, "
            "such as gene symbols, with genes in the rows of the data."
        )


def match_genes(wanted: Sequence[str] | pd.Index, genes: pd.Index) -> np.ndarray:
    """Each wanted gene's position among ``genes``, or -1; letter case only settles ties."""
    wanted, genes = pd.Index(wanted).astype(str).fillna("nan"), genes.astype(str).fillna("nan")
    positions = genes.get_indexer(wanted)
    missed = positions < 0
    if missed.any():
        folded = {gene.upper(): position for position, gene in enumerate(genes)}
        positions[missed] = [folded.get(gene.strip().upper(), -1) for gene in wanted[missed]]
    return positions


def sizes_of(members: csr_array) -> np.ndarray:
    return np.diff(members.indptr)

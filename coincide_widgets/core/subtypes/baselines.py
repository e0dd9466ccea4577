"""Baselines to compare with: join all studies in one matrix, correct it, and cluster it once."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from numbers import Integral

import numpy as np
import pandas as pd

from ..clinical.groups import Groups, group_codes
from ..data.collection import Collection, Studies, as_collection
from ..data.result import Result
from ..enrichment.membership import match_genes
from ..errors import InputError
from ..integration.published_genes import meta_rank
from ..maps.quality import nmi
from ..normalise import bmc, combat
from ..numerics.profiles import overlap
from ..prepare.text import count, some
from .network.consensus import MAX_SAMPLES, Consensus, consensus_cluster
from .network.own_labels import nearest_centroid

METHODS = {"raw": "no correction", "bmc": "batch mean centring", "combat": "ComBat"}
MIN_GENES = 10
COMBAT_MIN_SAMPLES = 4
COMBAT_MIN_VARIANCE = 0.001


@dataclass(frozen=True, repr=False, eq=False)
class Concatenation(Result):
    """Clusters of all studies joined in one matrix, from `concatenate`.

    Attributes
    ----------
    joined
        Booleans along `Collection.index`: the samples that took part.
    k
        The number of clusters.
    """

    studies: Collection
    method: str
    genes: tuple[str, ...]
    joined: np.ndarray
    consensus: Consensus
    k: int
    parameters: dict[str, object]
    notes: tuple[str, ...]

    @property
    def labels(self) -> pd.Series:
        """Each sample's cluster, by (study, sample); missing where it took no part."""
        names = [f"C{number}" for number in range(1, self.k + 1)]
        labels = pd.Categorical.from_codes(self._codes, names)
        return pd.Series(labels, self.studies.index, name="cluster")

    @property
    def study_nmi(self) -> float:
        """How far the clusters just repeat the studies: 0 not at all, 1 wholly."""
        return nmi(self._codes[self.joined], self.studies.study_codes[self.joined])

    def at(self, k: int) -> "Concatenation":
        """The same clustering, cut into ``k`` clusters."""
        self.consensus.labels(k)  # refuses a k that was not run
        return replace(self, k=k, parameters=self.parameters | {"k": k})

    def agreement(self, groups: Groups) -> float:
        """The adjusted Rand index with another grouping, over the patients that both assign."""
        codes, _ = group_codes(self.studies, groups)
        both = self.joined & (codes >= 0)
        from sklearn.metrics import adjusted_rand_score

        return adjusted_rand_score(codes[both], self._codes[both]) if both.any() else np.nan

    def make_up(self, groups: Groups = "study") -> pd.DataFrame:
        """Patients by cluster and group; the last column holds those in no group."""
        codes, names = group_codes(self.studies, groups)
        counts = np.roll(overlap(self._codes, codes, (self.k, len(names)))[1:], -1, axis=1)
        clusters = self.labels.cat.categories.rename("cluster")
        return pd.DataFrame(counts, clusters, [*names, "unassigned"])

    def methods(self) -> str:
        cited = " (Johnson et al. 2007)" * (self.method == "combat")
        return (
            f"The studies were concatenated on {count(len(self.genes), 'shared gene')} with "
            f"{METHODS[self.method]}{cited}. {self.consensus.methods()} We used k = {self.k}."
        )

    def headline(self) -> str:
        return " ".join(
            [
                f"{count(self.k, 'cluster')} in {count(int(self.joined.sum()), 'patient')} joined "
                f"on {count(len(self.genes), 'gene')} with {METHODS[self.method]}. NMI between "
                f"cluster and study is {self.study_nmi:.2f}.",
                *self.notes,
            ]
        )

    def summary(self) -> pd.DataFrame:
        return self.make_up().iloc[:, :-1]

    @property
    def _codes(self) -> np.ndarray:
        codes = np.full(len(self.joined), -1)
        codes[self.joined] = self.consensus.labels(self.k).to_numpy() - 1
        return codes


@dataclass(frozen=True, repr=False, eq=False)
class CentroidCalls(Result):
    """Nearest-centroid calls before and after each batch correction, from `centroid_calls`."""

    called: pd.DataFrame
    genes: tuple[str, ...]
    centre: bool
    notes: tuple[str, ...]

    @property
    def calls(self) -> pd.DataFrame:
        """By (study, sample), each patient once: the call for ``raw``, ``bmc`` and ``combat``."""
        return self.called.copy()

    @property
    def table(self) -> pd.DataFrame:
        """For each correction: the ``patients`` called, and how many calls it ``changed``."""
        corrected = self.called.drop(columns="raw").rename_axis(columns="method")
        patients = corrected.notna().sum()
        changed = (corrected.ne(self.called["raw"], axis=0) & corrected.notna()).sum()
        columns = {"patients": patients, "changed": changed, "share": changed / patients}
        return pd.DataFrame(columns).reset_index()

    def methods(self) -> str:
        return (
            f"Patients were given their most correlated centroid on {len(self.genes)} shared"
            f"{', median-centred' * self.centre} genes, without correction, after batch mean "
            "centring, and after ComBat (Johnson et al. 2007)."
        )

    def headline(self) -> str:
        opening = f"Calls that batch correction changes, on {len(self.genes)} shared genes."
        return " ".join([opening, *self.notes])


def concatenate(
    studies: Studies,
    method: str = "combat",
    *,
    study_key: str | None = None,
    genes: int | Iterable[str] = 200,
    k: int | None = None,
    seed: int = 0,
    resamples: int = 100,
    starts: int = 15,
    max_k: int = 10,
) -> Concatenation:
    """Join the studies on the genes that all have, correct for study, and consensus-cluster.

    This is the usual practice that CoINcIDE replaces. It cannot say whether a cluster replicates,
    and its corrections assume that every study has the same mix of subtypes.

    Parameters
    ----------
    method
        ``"raw"``, ``"bmc"`` (batch mean centring) or ``"combat"``.
    genes
        How many of the shared genes to select by meta-rank, or a list such as ``subtypes.genes``.
    k
        The number of clusters. By default PAC chooses it, and may choose 1.
    resamples, starts, max_k
        As in `consensus_cluster`. The paper drew 500 resamples.

    Examples
    --------
    >>> import coincide_widgets as cw
    >>> joined = cw.subtypes.concatenate(cw.simulate.collection((30, 30)), "raw", k=2, max_k=3)
    >>> joined.study_nmi > 0.9  # with no correction, the clusters are the studies
    True
    """
    studies = as_collection(studies, study_key)
    if method not in METHODS:
        raise InputError(f"method must be one of {', '.join(METHODS)}, not {method!r}.")
    if isinstance(genes, str):
        raise InputError(f"genes must be a number or a list of genes, not {genes!r}.")
    wanted = int(genes) if isinstance(genes, Integral) else tuple(genes)  # type: ignore[arg-type]
    notes: list[str] = []
    matrix, joined = _join(studies, _shared(studies, wanted, notes), method, notes)
    options = {"seed": seed, "resamples": resamples, "starts": starts, "max_k": max_k}
    consensus = consensus_cluster(matrix, **options)
    if joined.sum() > MAX_SAMPLES:
        notes.append(
            f"A random {MAX_SAMPLES:,} patients were clustered; the others joined their nearest."
        )
    parameters: dict[str, object] = {"genes": wanted, **options}
    used = tuple(matrix.index)
    result = Concatenation(
        studies, method, used, joined, consensus, consensus.k, parameters, tuple(notes)
    )
    return result if k is None else result.at(k)


def centroid_calls(
    studies: Studies, centroids: pd.DataFrame, *, study_key: str | None = None, centre: bool = False
) -> CentroidCalls:
    """Call each patient's nearest centroid with and without each batch correction.

    Parameters
    ----------
    centroids
        Genes × classes, such as PAM50. Only the genes that every study has are used.
    centre
        Subtract each gene's median over all the joined patients first. The paper does not.
    """
    studies = as_collection(studies, study_key)
    if not isinstance(centroids, pd.DataFrame):
        raise InputError("centroids must be a table of numbers: genes in rows, a column a class.")
    notes: list[str] = []
    genes = _shared(studies, centroids.index, notes)
    centroids = centroids[~centroids.index.duplicated()]
    centroids = centroids.iloc[match_genes(genes, centroids.index)].set_axis(genes)
    calls = {}
    for method in METHODS:
        matrix, joined = _join(studies, genes, method, notes)
        called = nearest_centroid(matrix, centroids, centre=centre)
        calls[method] = called.set_axis(studies.index[joined])
    table = pd.DataFrame(calls, index=studies.index[studies.counted])
    return CentroidCalls(table, tuple(genes), centre, tuple(notes))


def _shared(studies: Collection, wanted: int | Iterable[str], notes: list[str]) -> pd.Index:
    genes = studies.shared_genes
    if not isinstance(wanted, int):
        positions = match_genes(list(wanted), genes)
        genes = genes[pd.unique(positions[positions >= 0])]
        if lacking := np.count_nonzero(positions < 0):
            notes.append(f"Left out {lacking} of {len(positions)} genes, which some study lacks.")
    if len(genes) < MIN_GENES:
        raise InputError(
            f"Joining needs {MIN_GENES} genes that every study measured, and there are "
            f"{len(genes)}. Leave out a study that has few of them.",
            advice="Or give more genes. studies.overlap() shows which study lacks them.",
        )
    if isinstance(wanted, int):
        return meta_rank({s.name: s.expression.loc[genes] for s in studies}, wanted).index
    return genes


def _join(
    studies: Collection, genes: pd.Index, method: str, notes: list[str]
) -> tuple[pd.DataFrame, np.ndarray]:
    """The corrected genes × patients, and which samples of the collection those are."""
    joined, codes = studies.counted.copy(), studies.study_codes
    if method == "combat":
        small = np.bincount(codes[joined], minlength=len(studies)) < COMBAT_MIN_SAMPLES
        if small.all():
            raise InputError(f"ComBat needs studies of at least {COMBAT_MIN_SAMPLES} patients.")
        if small.any():
            notes.append(f"ComBat left out {some(np.array(studies.names)[small])}: too small.")
        joined &= ~small[codes]
    values = np.hstack([study.expression.loc[genes].to_numpy() for study in studies])
    matrix, batches = pd.DataFrame(values[:, joined], genes), codes[joined]
    if method == "bmc":
        matrix = bmc(matrix, batches)
    elif method == "combat":
        varies = (matrix.T.groupby(batches).var() > COMBAT_MIN_VARIANCE).all()
        if not varies.all():
            notes.append(f"ComBat left out {some(genes[~varies])}: constant in some study.")
        matrix = combat(matrix[varies], batches)
    return matrix, joined

"""New samples on a frozen map."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..data.result import Result
from ..data.study import Study
from ..numerics.neighbours import most_correlated
from ..numerics.profiles import cluster_means, unit
from ..prepare.text import count
from ..qc.disease_match import SMALLEST_COHORT
from ..runtime.parallel import one_blas_thread
from ..subtypes.classify.lda import WORDS, Discriminant, Reason
from ..subtypes.classify.reference import Placed, Reference
from .fitted import FittedMap, most_common
from .matrix import align, aligned_scores, parts
from .projection import Query, ReferenceMap
from .quality import Phenotype

NEIGHBOURS = 10
ENOUGH_MAP_GENES = 50
# Both were chosen on the leukaemia studies of `benchmarks.map_accuracy`. The fit is half of that
# for a subtype, since a region was cut to be tight.
LEAST_REACH = 0.37
_INCOMPARABLE = (Reason.OTHER_DISEASE, Reason.FEW_GENES, Reason.NO_SIGNAL)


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
    projection
        How the places were found, as `methods` tells it.
    """

    study: str
    centred: bool
    table: pd.DataFrame
    neighbours: pd.DataFrame
    by_cluster: pd.DataFrame
    notes: tuple[str, ...]
    projection: str

    def headline(self) -> str:
        placed = f"Placed {count(len(self.table), 'sample')} of {self.study}"
        return " ".join([f"{placed}, {self.table['outside'].sum():,} outside.", *self.notes])

    def methods(self) -> str:
        """How the samples were placed, for a paper."""
        how = "after centring on their own mean" if self.centred else "each on its own"
        return (
            f"We placed {count(len(self.table), 'sample')} of {self.study} on the fixed map, "
            f"{how}. {self.projection}"
        )

    def summary(self) -> pd.DataFrame:
        return self.table.set_index("sample")


@one_blas_thread()
def place(fitted: FittedMap, study: Study, *, centre: bool, phenotype: Phenotype) -> Placement:
    """See `Atlas.place`."""
    reference = fitted.reference
    placed, on_map_genes = _new_points(fitted, study, centre)
    rows, scores = _known_points(fitted)
    points = scores[:, : len(reference.component_weights)]
    disease, regions = fitted.studies.signature.match(study), fitted.regions
    whitening = _whitening(points, fitted.codes[rows])
    known = _known(fitted, rows, unit(points @ whitening))
    profiles = unit(on_map_genes.points @ whitening)

    reason = _reasons(reference, placed, points, regions[rows])
    # A subtype that the map lacks shows faintly on its components, and has no close neighbours.
    strength = _strength(placed.points, points, regions[rows])
    short = strength * _relative_correlation(profiles, known.profiles) < LEAST_REACH
    reason[short & (reason == Reason.NONE)] = Reason.MISFIT
    if not placed.present.all():
        # On a few genes, the later components blur the leading ones, so they are judged with all.
        whole = Reference.fit(align(fitted.studies))
        few = _reasons(whole, whole.place(study, centre=centre), scores, regions[rows])
        reason[few == Reason.FEW_GENES] = Reason.FEW_GENES
    reason[disease.refused] = Reason.OTHER_DISEASE
    words = [WORDS[Reason(code)].replace("subtype", "cluster") for code in reason]

    projected = fitted.recipe.method.project(known, Query(profiles, study.expression, centre))
    nearest, best = rows[projected.nearest], projected.correlations[:, :NEIGHBOURS]
    comparable = ~np.isin(reason, _INCOMPARABLE)
    codes = np.where(comparable, projected.codes, -1)
    support = (projected.weights * (fitted.codes[nearest] == codes[:, None])).sum(axis=1).clip(0, 1)

    samples = study.expression.columns
    neighbours = _neighbours(fitted, samples, nearest[:, :NEIGHBOURS], best)
    named = (neighbours["study"] + ": " + neighbours["patient"]).to_numpy()
    table = pd.DataFrame(
        {
            "sample": samples,
            "x": projected.positions[:, 0],
            "y": projected.positions[:, 1],
            "cluster": pd.Categorical.from_codes(codes, fitted.names),
            "confidence": support,
            "outside": reason != Reason.NONE,
            "correlation": best.mean(axis=1),
            "nearest": [", ".join(row[:3]) for row in named.reshape(len(samples), -1)],
            "reason": np.where(disease.refused, disease.reason, words),
            "disease": disease.verdict,
        }
    )
    table.loc[~comparable, ["x", "y", "confidence"]] = np.nan
    table.loc[~comparable, "nearest"] = ""
    if phenotype is not None:
        table["phenotype"] = np.append(most_common(fitted, phenotype), [None])[codes]
    table.attrs["notes"] = notes = tuple(reference.notes(study, placed))
    clusters = np.arange(len(fitted.modes))
    means = pd.DataFrame(known.profiles, dtype=float).groupby(fitted.codes[rows]).mean()
    by_cluster = pd.DataFrame(
        profiles @ means.reindex(clusters).to_numpy().T, samples, fitted.names
    )
    return Placement(study.name, centre, table, neighbours, by_cluster, notes, projected.how)


def _reasons(
    reference: Reference, placed: Placed, points: np.ndarray, regions: np.ndarray
) -> np.ndarray:
    """Why `classify` would refuse each sample, if the map's regions were the subtypes."""
    if lda := Discriminant.fit(reference, points, regions, np.arange(regions.max() + 1)):
        return lda.call(reference, [placed]).reason
    return np.where(placed.signal, Reason.NONE, Reason.NO_SIGNAL)


def _new_points(fitted: FittedMap, study: Study, centre: bool) -> tuple[Placed, Placed]:
    """The samples as all genes show them; and as those that drew the map do, if enough."""
    placed = fitted.reference.place(study, centre=centre)
    placed = placed.as_cohort() if len(placed.points) >= SMALLEST_COHORT else placed
    genes = pd.Index(fitted.genes).intersection(fitted.reference.genes)
    own = study.expression.index.str.upper().isin(genes.str.upper())
    if own.sum() < ENOUGH_MAP_GENES:
        return placed, placed
    fewer = study._with(expression=study.expression[own])
    return placed, fitted.reference.place(fewer, centre=centre)


def _whitening(points: np.ndarray, clusters: np.ndarray) -> np.ndarray:
    """Components × directions, such that patients of one cluster differ alike along each."""
    codes = np.unique(clusters, return_inverse=True)[1]
    within = points - cluster_means(points, codes)[codes]
    # Few patients show too little spread along some directions.
    prior = points.shape[1] * np.eye(points.shape[1]) / 4
    variances, directions = np.linalg.eigh((within.T @ within + prior) / len(points))
    return directions / np.sqrt(variances)


def _relative_correlation(new: np.ndarray, known: np.ndarray) -> np.ndarray:
    """The mean cosine with the nearest patients, as a share of a known one's."""

    def mean_cosine(rows: np.ndarray, skipped: int) -> np.ndarray:
        return most_correlated(rows, known, NEIGHBOURS + skipped)[1][:, skipped:].mean(axis=1)

    return mean_cosine(new, 0) / np.median(mean_cosine(known[:: 1 + len(known) // 1000], 1))


def _strength(new: np.ndarray, known: np.ndarray, regions: np.ndarray) -> np.ndarray:
    """How far out on the components samples lie, as a share of how far a known patient does."""
    whitening = _whitening(known, regions)
    lengths = [np.linalg.norm(points @ whitening, axis=1) for points in (new, known)]
    return lengths[0] / np.median(lengths[1])


def _known_points(fitted: FittedMap) -> tuple[np.ndarray, np.ndarray]:
    """The drawn samples that the reference can show, as rows of the index, and their scores."""
    scores = aligned_scores(fitted.studies, fitted.drawn)
    shown = fitted.studies.index.get_level_values("study").isin(list(scores))
    return np.flatnonzero(fitted.drawn & shown), np.vstack(list(scores.values()))


def _known(fitted: FittedMap, rows: np.ndarray, profiles: np.ndarray) -> ReferenceMap:
    chosen = np.bincount(rows, minlength=len(fitted.codes)) > 0
    tables = [(study.expression, own) for study, own in parts(fitted.studies, chosen)]
    places = fitted.coordinates[rows], fitted.codes[rows], fitted.modes
    return ReferenceMap(*places, profiles, tables, fitted.genes, fitted.recipe.perplexity)


def _neighbours(
    fitted: FittedMap, samples: pd.Index, found: np.ndarray, best: np.ndarray
) -> pd.DataFrame:
    known = fitted.studies.index[found.ravel()]
    return pd.DataFrame(
        {
            "sample": samples.repeat(found.shape[1]),
            "study": known.get_level_values("study"),
            "patient": known.get_level_values("sample"),
            "cluster": pd.Categorical.from_codes(fitted.codes[found.ravel()], fitted.names),
            "correlation": best.ravel(),
        }
    )

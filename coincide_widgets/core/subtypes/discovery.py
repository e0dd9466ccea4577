"""The whole method, from studies to subtypes."""

from collections.abc import Iterable, Mapping
from numbers import Integral
from typing import Any

import pandas as pd

from ..collection import Collection
from ..errors import InputError
from ..study import Study
from .assemble import assemble, for_clustering
from .clustering import Clustering
from .cohorts import require_two, select, selected_expression
from .consensus import MAX_SAMPLES, cluster_each
from .own_labels import centroid_labels, given_labels
from .result import Subtypes
from .settings import Settings, step_of


def discover(
    studies: Collection | Iterable[Study],
    *,
    seed: int = 0,
    preset: str | None = None,
    genes: int | Iterable[str] = 200,
    exclude: Iterable[str] = (),
    clusters: Any = None,
    centroids: pd.DataFrame | None = None,
    k: Mapping[str, int] | None = None,
    threshold: float | None = None,
    min_fraction: float | None = None,
    max_p: float | None = None,
    min_studies: int | None = None,
    reassign: bool | None = None,
    resamples: int | None = None,
    starts: int | None = None,
    max_k: int | None = None,
    nulls: int | None = None,
) -> Subtypes:
    """Find the patient subtypes that replicate across studies (Planey and Gevaert 2016).

    Each study is clustered alone, matching clusters are linked across studies, and the
    communities of that network are the subtypes. Finding none is a valid result.

    Parameters
    ----------
    studies
        Two or more. A patient who is in several is counted once.
    preset
        ``"paper"`` follows the authors' R code, which can mistake batch effects for subtypes.
    genes
        How many variable genes to select, or a list of genes.
    exclude
        Genes never to select.
    clusters
        Your own clusters: a clinical column's name, a Series indexed by (study, sample), or a
        dict of labels by study. Samples without a label stay unassigned.
    centroids
        Genes × classes, such as PAM50. Each sample's nearest centroid becomes its cluster.
    k
        By study, a number of clusters that overrides the automatic choice.
    threshold
        The similarity that an edge needs; by default `Subtypes.suggested_threshold`.
    min_fraction, max_p
        A link needs this share of patients to vote for it (0.7) and this p-value (0.01).
    min_studies
        How many studies a subtype must span: 3, or 2 if there are only two.
    reassign
        Move each patient to the nearest subtype centroid of the other studies, or to none.
        On, unless the preset, ``clusters`` or ``centroids`` is used.
    resamples, starts, max_k
        Of consensus clustering: 100 (500 with the preset), 15 and 10.
    nulls
        Null centroid sets for each study's p-values: 500.
    """
    studies = _as_collection(studies)
    if clusters is not None and centroids is not None:
        raise InputError("Give either clusters or centroids, not both.")
    if k is not None and not isinstance(k, Mapping):
        raise InputError(f"k must be a dict by study, such as {{{studies.names[0]!r}: 3}}.")
    if threshold is not None:
        step_of(threshold)
    labels = None if clusters is None else given_labels(studies, clusters)
    wanted = int(genes) if isinstance(genes, Integral) else _gene_names("genes", genes)
    excluded = _gene_names("exclude", exclude)
    given = {
        "seed": seed,
        "preset": preset,
        "genes": None if wanted == 200 else wanted,
        "exclude": excluded or None,
        "clusters": clusters if isinstance(clusters, str) else labels,
        "centroids": centroids,
        "k": dict(k) if k else None,
        "threshold": threshold,
        "min_fraction": min_fraction,
        "max_p": max_p,
        "min_studies": min_studies,
        "reassign": reassign,
        "resamples": resamples,
        "starts": starts,
        "max_k": max_k,
        "nulls": nulls,
    }
    parameters = {name: value for name, value in given.items() if value is not None}
    settings = Settings.resolve(parameters, len(studies))

    selection = select(studies, wanted, exclude=excluded, paper=settings.paper)
    used, notes, consensus = selection.used, list(selection.notes), {}
    if centroids is not None:
        labels = centroid_labels(studies, centroids, centre=not settings.paper, notes=notes)
    if labels is None:
        consensus = _cluster(studies, used, selection.genes, settings=settings, notes=notes)
    else:
        labelled = set(labels[studies.counted].dropna().index.get_level_values(0))
        notes += [f"{name} is left out: it has no labels." for name in used if name not in labelled]
        used = tuple(name for name in used if name in labelled)
        require_two(len(used), notes)
    clustering = Clustering(
        studies,
        settings.paper,
        settings.seed,
        settings.max_k,
        selection.genes,
        selection.coverage,
        used,
        consensus,
        labels,
        tuple(notes),
    )
    return Subtypes(**assemble(clustering, parameters))


def _cluster(
    studies: Collection,
    used: tuple[str, ...],
    genes: tuple[str, ...],
    *,
    settings: Settings,
    notes: list[str],
) -> dict[str, Any]:
    paper = settings.paper
    matrices = {
        name: for_clustering(selected_expression(studies, name, genes, paper=paper), paper=paper)
        for name in used
    }
    notes += [
        f"{name} was clustered on a random {MAX_SAMPLES:,} of its {matrix.shape[1]:,} patients; "
        "the others joined their nearest cluster."
        for name, matrix in matrices.items()
        if matrix.shape[1] > MAX_SAMPLES
    ]
    return cluster_each(
        matrices,
        seed=settings.seed,
        resamples=settings.resamples,
        starts=settings.starts,
        max_k=settings.max_k,
    )


def _as_collection(studies: Any) -> Collection:
    if isinstance(studies, Study):
        studies = [studies]
    if not isinstance(studies, Collection):
        members = list(studies) if isinstance(studies, Iterable) else [studies]
        if not all(isinstance(study, Study) for study in members):
            raise InputError("discover needs studies, such as cw.load(folder) or cw.demo().")
        require_two(len(members))
        studies = Collection(members)
    require_two(len(studies))
    return studies


def _gene_names(argument: str, names: Any) -> tuple[str, ...]:
    if isinstance(names, str) or not isinstance(names, Iterable):
        raise InputError(f"{argument} must be a list of gene names, not {names!r}.")
    # A set has no order of its own, and results must not depend on Python's hashing.
    return tuple(sorted(map(str, names)) if isinstance(names, set | frozenset) else map(str, names))

"""The section ``map``: each sample's place and cluster, and any frozen normalisation."""

from ...core.data.collection import Collection
from ...core.maps import Atlas
from ...core.maps.embedding import capped
from ...core.maps.settings import Settings
from ...core.normalise import FrozenNormalisation
from . import studies as studies_section
from .schema import Array, Maybe, Names, Plain

_NORMALISATION = {
    "kind": str,
    "samples": int,
    "features": Names("features"),
    "genes": Names("normalised genes"),
    "target": Array(float, ("quantiles",)),
    "target_positions": Array(int, ("features",)),
    "probe_genes": Maybe(Array(int, ("features",), into="normalised genes")),
    "probe_effects": Maybe(Array(float, ("features",))),
    "metrics": Names("metrics"),
    "metric_means": Maybe(Array(float, ("metrics",))),
    "slopes": Maybe(Array(float, ("normalised genes", "metrics"))),
    "notes": [str],
}
SCHEMA = {
    "parameters": dict,
    "genes": [str],
    "coordinates": Array(float, ("samples", "x and y")),
    "bandwidth": float,
    "cluster_peaks": Array(float, ("clusters", "x and y")),
    "cluster_of_sample": Array(int, ("samples",), into="clusters"),
    "recentred_studies": [str],
    "normalisation": Maybe(_NORMALISATION),
    "own_studies": Maybe(studies_section.SCHEMA),  # the same samples, perhaps with other values
    "notes": [str],
    "drawing": Maybe(str),  # these two are sentences of the methods
    "clustering": Maybe(str),
}


def to_plain(atlas: Atlas, studies: Collection) -> Plain:
    frozen = atlas.normalisation
    return {
        "parameters": atlas.settings,
        "genes": atlas.genes,
        "coordinates": atlas.coordinates,
        "bandwidth": atlas.bandwidth,
        "cluster_peaks": atlas.modes,
        "cluster_of_sample": atlas.codes,
        "recentred_studies": atlas.lopsided,
        "normalisation": frozen and {key: getattr(frozen, key) for key in _NORMALISATION},
        "own_studies": None
        if atlas.studies is studies
        else studies_section.to_plain(atlas.studies),
        "notes": atlas.notes,
        "drawing": atlas.drawing,
        "clustering": atlas.clustering,
    }


def from_plain(plain: Plain, studies: Collection) -> Atlas:
    own, frozen = plain["own_studies"], plain["normalisation"]
    drawing, clustering = _earlier_methods(plain)
    return Atlas(
        studies=studies if own is None else studies_section.from_plain(own),
        settings=plain["parameters"],
        genes=plain["genes"],
        coordinates=plain["coordinates"],
        bandwidth=plain["bandwidth"],
        modes=plain["cluster_peaks"],
        codes=plain["cluster_of_sample"],
        lopsided=plain["recentred_studies"],
        normalisation=frozen and FrozenNormalisation(**frozen),
        notes=plain["notes"],
        drawing=plain["drawing"] or drawing,
        clustering=plain["clustering"] or clustering,
    )


def _earlier_methods(plain: Plain) -> tuple[str, str]:
    """For files before version 3, whose maps were drawn by a t-SNE of our own."""
    settings, genes = Settings(**plain["parameters"]), len(plain["genes"])
    samples = int((plain["cluster_of_sample"] >= 0).sum())
    usual = 0 if settings.preset == "paper" else 30
    components = usual if settings.components is None else settings.components
    space = f"{components} principal components of " * (0 < components < genes)
    return (
        f"Samples were embedded by t-SNE (van der Maaten and Hinton 2008) as implemented in "
        f"coincide_widgets up to version 0.2.0, on {space}{genes:,} variable genes, with "
        f"perplexity {capped(settings.perplexity, samples):.3g} and seed {settings.seed}. "
        f"{' '.join(plain['notes'])}".strip(),
        f"Clusters were found on the map by mean-shift with a Gaussian kernel of bandwidth "
        f"{plain['bandwidth']:.3g}, after Mehtonen et al. (2019).",
    )

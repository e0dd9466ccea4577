"""A discovery in words, for the methods section of a paper."""

from typing import TYPE_CHECKING

from .communities import LOUVAIN_NOTE

if TYPE_CHECKING:
    from .result import Subtypes


def describe(subtypes: "Subtypes") -> str:
    settings, given = subtypes.settings, subtypes.arguments
    paper = settings["paper"]
    origin = "listed in advance" if isinstance(given.get("genes"), tuple) else "chosen by meta-rank"
    if "exclude" in given:
        origin += f", after excluding a list of {len(given['exclude'])}"
    finder = "Louvain" if LOUVAIN_NOTE in subtypes.notes else "Girvan–Newman"
    sentences = [
        f"Subtypes were sought in {len(subtypes.clustering.used)} studies with CoINcIDE "
        f"(Planey and Gevaert 2016){', as published' if paper else ''}, "
        f"on {len(subtypes.genes):,} genes {origin}.",
        _clustering(subtypes),
        "Clusters of different studies were linked if each was the other's best match by Pearson "
        f"correlation of {'uncentred' if paper else 'study-centred, make-up corrected'} profiles, "
        f"with a nearest-neighbour fraction of at least {settings['min_fraction']:g}, "
        f"p ≤ {settings['max_p']:g} against {settings['nulls']:,} null centroid sets and a "
        f"similarity of at least {subtypes.threshold:g}.",
        f"{finder} communities spanning at least {settings['min_studies']} studies were taken "
        f"as subtypes, of which there were {len(subtypes.present) or 'none'} "
        f"(seed {subtypes.seed}).",
    ]
    if settings["reassign"] and subtypes.present:
        sentences.append(
            "Each patient was then given the nearest subtype centroid of the other studies, or "
            "left unassigned if none fitted."
        )
    return " ".join(sentences)


def _clustering(subtypes: "Subtypes") -> str:
    settings, given = subtypes.settings, subtypes.arguments
    if "clusters" in given:
        return "Each study's clusters were given in advance."
    if "centroids" in given:
        return "Each study's patients were clustered by their most correlated given centroid."
    rule = "the proportion of ambiguous clustering"
    if not settings["paper"]:
        rule = "agreement with labels carried over from the other studies"
    overrides = ", ".join(f"{name} (k = {k})" for name, k in given.get("k", {}).items())
    return (
        f"Each study was clustered by consensus k-means ({settings['resamples']:,} resamples, "
        f"{settings['starts']} starts, k up to {settings['max_k']}), with k chosen by {rule}"
        f"{', except for ' + overrides if overrides else ''}."
    )

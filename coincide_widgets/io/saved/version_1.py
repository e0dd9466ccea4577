"""Version 1, which stored the fields of result classes by name, as the plain data of version 2.

Nothing here may depend on today's classes or defaults.
"""

import zipfile
from typing import Any

import numpy as np
import pandas as pd

from ...core.data.notes import Note
from .schema import Plain
from .values import decode

# Each tag of version 1: its tag in version 2, and the names of its parts.
_TAGS = {
    "frame": ("table", "values", "index", "columns"),
    "series": ("series", "values", "index", "name"),
    "index": ("index", "levels", "names"),
    "categorical": ("categorical", "codes", "categories", "ordered"),
    "objects": ("objects", "items", "shape"),
    "typed": ("typed", "items", "dtype"),
    "moment": ("moment", "type", "text"),
    "interval": ("interval", "left", "right", "closed"),
    "array": ("array", "file"),
    "tuple": ("tuple", "items"),
    "dict": ("mapping", "pairs"),
    "missing": ("missing", "name"),
}
_UNREPLICATED = 7  # the reason for no subtype, as version 2 numbers it


def migrate(manifest: Plain, archive: zipfile.ZipFile) -> Plain:
    """The sections that version 2 would hold."""
    results = [
        {name: decode(_retagged(node), archive) for name, node in result["fields"].items()}
        for result in manifest["results"]
    ]
    content = decode(_retagged(manifest["content"]), archive)

    def section(name: str, convert: Any) -> Plain | None:
        return None if content[name] is None else convert(results[content[name]], results)

    subtypes, atlas = section("subtypes", _subtypes), section("atlas", _map)
    studies = _studies(results[content["studies"]], results, subtypes)
    if atlas is not None and (own := results[content["atlas"]]["studies"]) != content["studies"]:
        atlas["own_studies"] = _studies(results[own], results, None)
    return {
        "studies": studies,
        "subtypes": subtypes,
        "map": atlas,
        "scores": section("scores", _scores),
        "session": _session(content),
    }


def _retagged(node: Any) -> Any:
    """A node in version 2's spelling. A reference to a result becomes that result's position."""
    if isinstance(node, list):
        return [_retagged(item) for item in node]
    if not isinstance(node, dict):
        return node
    ((kind, stored),) = node.items()
    if kind == "result":
        return stored
    tag, *names = _TAGS[kind]
    parts = _retagged([stored] if len(names) == 1 else stored)
    return {"$": tag} | dict(zip(names, parts, strict=True))


def _studies(old: Plain, results: list[Plain], subtypes: Plain | None) -> Plain:
    # Who counted was not stored, but a study's consensus clustering lists just those samples.
    clustered = subtypes["consensus"] if subtypes else {}
    members = []
    for position in old["studies"]:
        study = results[position] | {"scale": results[results[position]["scale"]]}
        if study["name"] in clustered:
            study["counted"] = study["expression"].columns.isin(clustered[study["name"]]["samples"])
        members.append(study)
    return {"members": members, "source": old["source"], "notes": old["notes"]}


def _subtypes(old: Plain, results: list[Plain]) -> Plain:
    clustering, given = results[old["clustering"]], old["arguments"]
    paper, own = clustering["paper"], clustering["labels"] is not None
    defaults = {
        "seed": 0,
        "min_fraction": 0.7,
        "max_p": 0.01,
        "min_studies": 2 if len(clustering["used"]) == 2 else 3,
        "resamples": 500 if paper else 100,
        "starts": 15,
        "max_k": 10,
        "nulls": 500,
        "reassign": not (paper or own),
    }
    codes, count = old["patient_codes"], int(old["node_codes"].max()) + 1
    support = ["level", "code", "stability", "z", "gap_p", "no_gap_p"]
    return {
        "parameters": given,
        "method": "paper" if paper else "clusters" if own else "agreement",
        "settings": {name: given.get(name, value) for name, value in defaults.items()},
        "suggested_threshold": old["suggested_threshold"],
        "genes": clustering["genes"],
        "gene_coverage": clustering["coverage"],
        "studies": clustering["used"],
        "names": [f"S{code + 1}" for code in range(count)],
        "name_made_of": [[]] * count,
        "levels": {
            "clusters": old["node_table"].assign(level=0, part=0),
            "cluster_of_sample": old["patient_nodes"][None],
            "fit_of_sample": np.full((1, codes.shape[1]), np.nan, np.float32),
            "reason_of_sample": np.where((codes >= 0).any(axis=0), 0, _UNREPLICATED)[None],
            "links": old["link_table"],
            "density": old["density_table"],
            "support": pd.DataFrame(columns=support),
        },
        "at_thresholds": {
            "level_of_partition": np.zeros(len(codes), int),
            "subtype_of_cluster": old["node_codes"],
            "subtype_of_sample": codes,
            "partition_of_threshold": old["state_of"],
        },
        "consensus": {name: results[at] for name, at in clustering["consensus"].items()},
        "own_labels": clustering["labels"],
        "notes": [_with_kind(note) for note in old["notes"]],
    }


def _with_kind(note: str) -> str:
    """Version 1 told by its wording alone that the Louvain method had been used."""
    return Note(note, "louvain") if "the Louvain method" in note else note


def _map(old: Plain, results: list[Plain]) -> Plain:
    return {
        "parameters": old["settings"],
        "genes": old["genes"],
        "coordinates": old["coordinates"],
        "bandwidth": old["bandwidth"],
        "cluster_peaks": old["modes"],
        "cluster_of_sample": old["codes"],
        "recentred_studies": old["lopsided"],
        "normalisation": None if old["normalisation"] is None else results[old["normalisation"]],
        "notes": old["notes"],
    }


def _scores(old: Plain, results: list[Plain]) -> Plain:
    return {
        "parameters": old["parameters"],
        "sets": old["names"],
        "values": old["by_sample"],
        "set_sizes": old["sizes"],
        "genes_measured": old["measured"],
        "genes_ranked": old["ranked_genes"],
        "notes": old["notes"],
    }


def _session(old: Plain) -> Plain:
    display = ("endpoint", "horizon", "curves", "colour_by", "tab")
    return {
        "seed": old["seed"],
        "gene_sets": {name: list(genes) for name, genes in old["gene_sets"].items()},
        "gene_sets_source": old["gene_sets_source"],
        "selection": old["selection"],
        "groups": old["groups"],
        "display": {name: old[name] for name in display},
    }

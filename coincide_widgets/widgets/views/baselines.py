"""What joining all studies in one matrix would have found."""

from functools import partial
from typing import Any

import pandas as pd

from ...core.clinical.groups import MAX_GROUPS
from ...core.data.collection import Collection
from ...core.subtypes.baselines import METHODS, Concatenation, centroid_calls, concatenate
from ...io import read_matrix
from ...plots.baselines import concatenation
from ..render.page import Page


def draw(page: Page) -> None:
    page.text(
        "The usual alternative joins all studies in one matrix, corrects for study, and clusters "
        "once. It cannot say whether a cluster replicates, and its corrections assume that every "
        "study has the same mix of subtypes."
    )
    with page.section():
        work = partial(_join, page.studies, page.subtypes.genes, page.seed)
        if results := page.run("Join and cluster the studies", work):
            _draw_clusters(page, results)
    with page.section("Centroid calls that each correction changes"):
        path = page.file("Centroids")
        if path is None:
            page.note("Give a table of genes × classes, such as the PAM50 centroids.")
            return
        calls = centroid_calls(page.studies, read_matrix(path))
        page.table(calls.table.replace({"method": METHODS}), "changed_calls")
        page.note(calls.headline())


def _join(studies: Collection, genes: list[str], seed: int) -> list[Concatenation]:
    return [concatenate(studies, method, genes=genes, seed=seed) for method in METHODS]


def _draw_clusters(page: Page, results: list[Concatenation]) -> None:
    subtypes = page.subtypes
    most = min(result.consensus.max_k for result in results)
    k = page.choice("Clusters", [("pac", "Chosen by PAC"), *map(str, range(2, most + 1))])
    splits = ["Study", "Subtype"] if len(page.studies) <= MAX_GROUPS else ["Subtype"]
    split = page.choice("Split by", splits)
    if k != "pac":
        results = [result.at(int(k)) for result in results]
    groups = "study" if split == "Study" else subtypes.labels
    page.figure(concatenation(results, groups), "concatenation")
    rows: list[dict[str, Any]] = [
        {
            "method": METHODS[result.method],
            "clusters": result.k,
            "NMI with study": result.study_nmi,
            "ARI with subtypes": result.agreement(subtypes.labels),
        }
        for result in results
    ]
    best = max(rows, key=lambda row: row["ARI with subtypes"])
    if subtypes.present:
        page.answer(
            f"Joining comes closest to the subtypes with {best['method']}: an agreement of "
            f"{best['ARI with subtypes']:.2f}, where 1 is the same groups."
        )
    page.table(pd.DataFrame(rows), "concatenation_scores")
    notes = dict.fromkeys(note for result in results for note in result.notes)
    reading = (
        "An NMI near 1 means that the clusters are just the studies. An adjusted Rand index (ARI) "
        "near 1 means that they match the subtypes, among the assigned patients."
    )
    page.note(reading, *notes)

"""How far each subtype can be trusted."""

import pandas as pd

from ...core.subtypes import Evidence, Subtypes
from ...plots.subtypes import stability
from ..page import Page


def draw(page: Page) -> None:
    subtypes = page.subtypes
    if subtypes.present:
        _draw_guards(page, page.cached(Subtypes.evidence, subtypes))
    else:
        page.text(subtypes.explanation, "empty")
    with page.section("Studies"):
        studies = pd.DataFrame({"genes (%)": (100 * subtypes.coverage).round().astype(int)})
        studies["clusters"] = pd.Series(subtypes.k).reindex(studies.index, fill_value=0)
        supported = subtypes.nodes.dropna().sort_values("subtype").groupby("study")["subtype"]
        names = {study: ", ".join(found.unique()) for study, found in supported}
        studies["supports"] = pd.Series(names, dtype=object).reindex(studies.index, fill_value="")
        page.table(studies.reset_index(), "gene_coverage")
        page.text(f"Genes: a study's share of the {len(subtypes.genes):,} selected.", "note")
        for note in subtypes.notes:
            page.text(note, "note")


def _draw_guards(page: Page, evidence: Evidence) -> None:
    page.facts(
        {
            "Edges": f"{evidence.edges:,}",
            "Edges by chance": f"{evidence.null_edges.mean():.1f}",
            "False discovery rate": f"{evidence.fdr:.1%}",
        }
    )
    table = evidence.table.reset_index()
    ranges = zip(table["threshold_from"], table["threshold_to"], strict=True)
    table["thresholds"] = [f"{low:g} to {high:g}" for low, high in ranges]
    columns = ["subtype", "patients", "studies", "thresholds", "stability", "shape"]
    page.table(table[columns].round(2), "guards")
    page.text(
        "Studies are those whose own clusters support the subtype, and thresholds the range over "
        "which it holds. A separate group has a gap to each neighbour. A slice of a gradient "
        "replicates too, but its borders are only where k-means cut. Chance is the mean of "
        f"{len(evidence.null_edges)} collections with their shared structure destroyed.",
        "note",
    )
    with page.section("Stability when a study is left out"):
        page.figure(stability(evidence), "stability")

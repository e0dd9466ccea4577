"""The genes that mark each subtype or map cluster, their gene sets and their drug targets."""

import pandas as pd

from ...analysis.answers import markers_in_words, subtype_markers
from ...core.clinical.association.confounders import in_words
from ...core.data.palette import colours_of
from ...core.enrichment.comparisons import all_genes
from ...core.errors import InputError
from ...core.runtime.quiet import quietly
from ...core.subtypes.characterise.markers import TARGET_EFFECT, Markers, markers
from ...io import read_gene_list
from ...plots.markers import marker_forest, marker_heatmap
from ..render.page import Page
from .common import GENE_COLUMNS, colouring, gene_table, titled

_REPORT_GENES = 250  # for each subtype
_READING = (
    "Effect is Hedges' g against the other patients of the same study, pooled with random effects. "
    "Agree is how many studies point the same way, and i2 the share of the variation that lies "
    "between studies. The FDR is descriptive, because expression also made the groups."
)


def draw(page: Page) -> None:
    groups, result = _chosen_groups(page)
    page.answer(markers_in_words(result))
    doubts = in_words(page.cached(result.confounders), "The top markers of {} follow")
    page.warn(*doubts)
    with page.section():
        heatmap = marker_heatmap(result)
        page.figure(heatmap, "marker_heatmap", pick="gene", on_pick=colouring("gene"))
        page.text("Each group's best markers, study by study. A blank is a gene not measured.")
    if page.offline:
        rows = result.table.query("marker != ''").groupby("group").head(_REPORT_GENES)
        page.table(rows[["group", *GENE_COLUMNS]], "markers", bars="effect")
        page.note(f"Up to {_REPORT_GENES} markers for each subtype. {_READING}")
        return
    colours = colours_of(groups)
    if (clicked := page.picked("marker_heatmap")) is not None:
        with page.section():
            page.figure(marker_forest(result, clicked, colours=colours), "heatmap_gene_by_study")
    with page.section("Genes"):
        group = _draw_genes(page, result, colours)
    with page.section(f"Gene sets among the up-markers of {group}"):
        _draw_gene_sets(page, result, group)
    with page.section("Candidate drug targets"):
        _draw_targets(page, result)


def _chosen_groups(page: Page) -> tuple[pd.Series, Markers]:
    kinds = ["Subtypes", "Map clusters"]
    if not page.offline and page.choice("Markers of", kinds) == "Map clusters":
        return page.atlas.labels, page.cached(markers, page.studies, page.atlas.labels)
    if not page.subtypes.present:
        raise InputError(page.subtypes.explanation)
    return page.subtypes.labels, subtype_markers(page.reading("subtypes"))


def _draw_genes(page: Page, result: Markers, colours: dict[str, str]) -> str:
    group = page.choice("Group", result.groups)
    kinds = {"up": "Up-markers", "down": "Down-markers", "all": "All genes"}
    kind, rows = page.choice("Show", kinds), result.of(group)
    rows = rows if kind == "all" else rows[rows["marker"] == kind]
    if rows.empty:
        page.text(f"{group} has no {kinds[kind].lower()}. Show all genes to see why.", "empty")
        return group
    gene = gene_table(page, rows[GENE_COLUMNS], "markers", file=f"markers-{group}-{kind}")
    page.text("Click a gene to see it study by study, and to colour the map by it.")
    forest = marker_forest(result, gene or rows["gene"].iloc[0], group, colours=colours)
    page.figure(forest, "gene_by_study")
    page.note(_READING, *result.notes)
    return group


def _draw_gene_sets(page: Page, result: Markers, group: str) -> None:
    overlaps = page.cached(result.over_representation, page.gene_sets)
    overlaps = overlaps[overlaps["group"] == group]
    columns = ["set", "overlap", "expected", "size", "descriptive_fdr"]
    name = page.table(
        titled(page, overlaps[columns]), "marker_gene_sets", pick="set", file=f"gene_sets-{group}"
    )
    if name is None:
        page.note("Click a set to list the markers in it.")
    else:
        page.text(f"{name}: {overlaps.set_index('set').loc[name, 'genes'] or 'no marker'}.")


def _draw_targets(page: Page, result: Markers) -> None:
    path = page.file("Druggable genes")
    rule = f"up-markers with an effect above {TARGET_EFFECT:g}"
    if path is None:
        page.note(f"Give a file with one gene a line, to find its genes among the {rule}.")
        return
    listed = read_gene_list(path, like=all_genes(page.studies))
    with quietly():  # the page says it instead
        targets = result.targets(listed)
    page.text(" ".join(targets.attrs["notes"]), "empty" if targets.empty else "plain")
    if not targets.empty:
        gene_table(page, targets[["group", *GENE_COLUMNS]], "targets")

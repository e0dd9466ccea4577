"""Gene sets ranked for the selected patients against the rest."""

from typing import cast

from ...core.clinical.survival.cox import SIGNIFICANT
from ...core.data.gene_sets import GeneSets
from ...core.enrichment import Enrichment
from ...core.enrichment.by_group import enrichment_by_subtype
from ...core.enrichment.scores import SLIVER
from ...core.errors import InputError
from ...core.prepare.text import count
from ...io import fetch, read_gene_sets
from ..render.page import Page
from ..state.workbench import Workbench
from .common import SELECTION, set_table, sets_in_words, titled

_REPORT_SETS = 200  # for each subtype
_TOO_FEW = "the others lack three patients on each side"
_READING = (
    "Effect is Hedges' g of GSVA scores against the other patients, pooled over studies; agree is "
    "how many of those point the same way; coverage is the share of the set's genes measured. The "
    "FDR is descriptive, because the same expression drew the map."
)


def draw(page: Page) -> None:
    if page.offline:
        _draw_for_report(page)
        return
    page.file("Gene sets (GMT or GMX)", label="Gene sets", on_change=_use_file)
    if not page.has("gene_sets"):
        page.button("hallmark", label="Download Hallmark", primary=False, on_click=_download)
    scores = page.scores
    result = page.cached(scores.contrast, page.selection)
    if not result.explanation:
        page.answer(sets_in_words(page, result.table, "effect", SELECTION))
    show_contrast(page, result, "enrichment")
    page.note(*scores.notes)


def show_contrast(page: Page, result: Enrichment, name: str) -> None:
    """The ranked table, with a click colouring the map; or why there is none."""
    if result.explanation:
        page.text(result.explanation, "empty")
        return
    directions = {"both": "Up and down", "up": "Up only", "down": "Down only"}
    direction, table = page.choice("Show", directions), result.table
    if direction != "both":
        table = table[(table["effect"] > 0) == (direction == "up")]
    studies = count(len(page.studies), "study", "studies")
    page.text(
        f"Compared within {result.studies_counted} of {studies}"
        + (f": {_TOO_FEW}." if result.studies_counted < len(page.studies) else ".")
        + ("" if page.offline else " Click a set to colour the map by it."),
    )
    coverage = result.ranking["coverage"].median()
    if coverage < SLIVER:
        page.warn(
            f"The studies measure about {coverage:.0%} of a set's genes, so scores rest on a few. "
            f"{len(result.ranking):,} of {count(len(page.gene_sets), 'set')} could be scored."
        )
    picked = set_table(page, table, name, "effect")
    page.note(_READING)
    if picked is not None:
        with page.section(f"{picked}, study by study"):
            page.table(result.by_study(picked), f"{name}_by_study", bars="effect")


def _draw_for_report(page: Page) -> None:
    scores = page.scores
    page.note("A report cannot rank sets for a new lasso; these tables were saved with the report.")
    if page.has("selection"):
        with page.section("The saved selection against the rest"):
            show_contrast(page, scores.contrast(page.selection), "enrichment")
    with page.section("Each subtype against the rest"):
        table = enrichment_by_subtype(scores, page.subtypes.labels)
        if table.empty:
            raise InputError(page.subtypes.explanation)
        marked = table.loc[table["descriptive_fdr"] < SIGNIFICANT, "subtype"].nunique()
        page.answer(f"Gene sets mark {marked} of {count(table['subtype'].nunique(), 'subtype')}.")
        rank = table.groupby("subtype").cumcount().to_numpy()
        strongest_first = table.iloc[rank.argsort(kind="stable")].groupby("subtype")
        page.table(
            titled(page, strongest_first.head(_REPORT_SETS)), "enrichment_by_subtype", bars="effect"
        )
        page.note(f"Up to {_REPORT_SETS} sets for each subtype. {_READING}")


def _download(app: Workbench) -> None:
    def work() -> str:
        app.use_gene_sets(cast("GeneSets", fetch("hallmark")))
        return ""

    app.in_background("Downloading gene sets", work)


def _use_file(app: Workbench, path: str) -> None:
    if path:
        app.use_gene_sets(read_gene_sets(path))

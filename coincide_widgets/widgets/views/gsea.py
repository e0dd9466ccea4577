"""More ways to read the selection: GSEA, significant patients, ssGSEA and a signature."""

from functools import partial

from ...core.clinical.survival.cox import SIGNIFICANT
from ...core.enrichment import SetScores, Signature, gsea, score_collection, signature
from ...core.errors import InputError
from ...core.prepare.text import count
from ...plots.enrichment import running_sum
from ..render.page import Page
from ..state.workbench import Workbench
from .common import SELECTION, choose_sides, set_table, sets_in_words

# Genes × patients up to which a thousand shuffles take about three seconds.
_QUICK_VALUES = 15_000_000
_SIGNATURE = "SELECTION"
_DESCRIPTIVE = "The FDR is descriptive, because the same expression drew the map."


def draw(page: Page) -> None:
    analyses = {
        "Two-group GSEA": _draw_gsea,
        "Significant patients": _draw_significant,
        "ssGSEA": _draw_ssgsea,
        "Build a signature": _draw_signature,
    }
    analyses[page.choice("Analysis", list(analyses))](page)


def _draw_gsea(page: Page) -> None:
    page.end_row()
    studies, sets, sides = page.studies, page.gene_sets, choose_sides(page)
    work = partial(gsea, studies, sides.inside, sets, against=sides.outside, seed=page.seed)
    quick = sum(study.expression.size for study in studies) <= _QUICK_VALUES
    result = page.cached(work) if quick else page.run("Run GSEA", work)
    if result is None:
        return
    table = result.table
    page.answer(sets_in_words(page, table, "normalised", sides.first))
    picked = page.picked("gsea")
    name = picked if picked in set(table["set"]) else table["set"].iloc[0]
    page.figure(running_sum(result, name), "running_sum")
    columns = ["set", "score", "normalised", "descriptive_fdr"]
    set_table(page, table[columns], "gsea", "score")
    page.text(f"The leading edge of {name}, which are the genes behind its score:")
    page.copyable(" ".join(result.leading_edge(name)), "Copy this set's leading edge")
    named = f"Scores are for {sides.first} against {sides.second}."
    page.note(f"{named} Click a set to see its running sum. {result.headline()}")


def _draw_significant(page: Page) -> None:
    selection = page.selection
    scores = page.scores if page.choice("Scores", ["GSVA", "ssGSEA"]) == "GSVA" else _ssgsea(page)
    significance = page.cached(scores.significance, seed=page.seed)
    table = page.cached(significance.enriched, selection)
    columns = ["set", "direction", "significant", "expected", "descriptive_fdr"]
    common = count(table.loc[table["descriptive_fdr"] < SIGNIFICANT, "set"].nunique(), "gene set")
    page.answer(f"The selection has more extreme patients than expected in {common}.")
    set_table(page, table[columns], "significant_patients")
    page.note(
        "A patient is significant when the set scores higher, or lower, than 95% of random sets of "
        "its size. The table counts such patients in the selection, beside the number expected "
        f"from their own studies, and tests the excess by the hypergeometric. {_DESCRIPTIVE}"
    )


def _draw_ssgsea(page: Page) -> None:
    selection = page.selection
    result = page.cached(_ssgsea(page).contrast, selection)
    if result.explanation:
        raise InputError(result.explanation)
    page.answer(sets_in_words(page, result.table, "effect", SELECTION))
    set_table(page, result.table, "ssgsea", "effect")
    page.note(
        "ssGSEA scores each patient from her own gene ranks alone. Effect is Hedges' g of those "
        f"scores against the other patients of the same study, pooled. {_DESCRIPTIVE}"
    )


def _draw_signature(page: Page) -> None:
    selection = page.selection
    size = int(page.number("Genes each way", 20, (5, 200, 5)))
    name = page.entry("Name", _SIGNATURE).strip() or _SIGNATURE
    result = page.cached(signature, page.studies, selection, size=size)
    if result.table.empty:
        raise InputError("No gene sets this selection apart. Select more patients.")
    page.button("Add to the gene sets", on_click=lambda app: _add(app, result))
    columns = ["gene", "effect", "agree", "studies", "descriptive_p"]
    page.table(result.table[columns], "signature", bars="effect")
    lines = [
        "\t".join([label, "signature", *genes]) for label, genes in result.as_sets(name).items()
    ]
    page.copyable("\n".join(lines), "Copy as GMT")
    page.answer(result.headline())


def _ssgsea(page: Page) -> SetScores:
    return page.cached(score_collection, page.studies, page.gene_sets, method="ssgsea")


def _add(app: Workbench, result: Signature) -> None:
    # The name may have been typed since this drawing.
    name = app.inputs.get("gsea", {}).get("Name", "").strip() or _SIGNATURE
    for label, genes in result.as_sets(name).items():
        app.add_gene_set(label, genes)

"""How far each level and each subtype can be trusted."""

from functools import partial

import pandas as pd

from ... import figures
from ...core.data.notes import plain
from ...core.prepare.text import p_text, percent, some
from ...core.subtypes import Evidence, Subtypes
from ...core.subtypes.characterise.presentation import ONE_COHORT
from ...core.subtypes.result import record_of
from ...plots.subtypes import separation, stability
from ..render.page import Page
from ..state.workbench import Workbench


def draw(page: Page) -> None:
    subtypes = page.subtypes
    in_levels = subtypes.settings["method"] == "levels"
    if subtypes.present:
        page.answer(f"{_replication(subtypes)} {subtypes.structure}".strip())
    if in_levels and subtypes.names:
        with page.section("Levels"):
            _levels(page, subtypes)
    if subtypes.present:
        with page.section(f"Subtypes of level {subtypes.level}" if in_levels else "Subtypes"):
            _subtypes(page, subtypes)
        with page.section("Groups or a gradient"):
            _separation(page, subtypes)
        with page.section("Harder tests"):
            _harder_tests(page, subtypes)
    else:
        page.text(subtypes.explanation, "empty")
    with page.section("Studies"):
        _studies(page, subtypes)


def _replication(subtypes: Subtypes) -> str:
    if len(subtypes.k) == 1:
        return ONE_COHORT
    studies = subtypes.summary()["studies"]
    if studies.min() < 2:
        return f"No second study confirms {some(studies.index[studies < 2], 4)}."
    at_least = "all" if studies.min() == len(subtypes.k) else f"at least {studies.min()} of"
    return f"Every subtype replicates in {at_least} {len(subtypes.k)} studies."


def _levels(page: Page, subtypes: Subtypes) -> None:
    levels = subtypes.levels
    table = {
        "level": [f"{at}{' ★' * best}" for at, best in levels["suggested"].items()],
        "subtypes": levels["subtypes"],
        "assigned": levels["assigned"].map(percent),
        "studies": levels["studies"],
        "replication (z)": levels["replication"].round().astype("Int64"),
        "stability": levels["stability"].round(2),
        "structure": levels["structure"],
        "p": levels["null_p"].map(
            lambda p: "" if pd.isna(p) else p_text(p).removeprefix("p ").removeprefix("= ")
        ),
    }

    def show(app: Workbench, level: str) -> None:
        app.threshold = levels["threshold"].iloc[table["level"].index(level)]

    page.table(pd.DataFrame(table), "levels", pick="level", on_pick=show)
    page.note(
        "Studies, replication and stability are those of a level's weakest subtype. ★ marks the "
        "level with the best score, and p tests for a valley anywhere between its subtypes."
        f"{'' if page.offline else ' Click a level to show it.'}"
    )


def _subtypes(page: Page, subtypes: Subtypes) -> None:
    table = subtypes.summary().reset_index()
    columns = ["subtype", "patients", "studies", "found_alone", "stability", "shape"]
    table = table[columns].dropna(axis=1, how="all").rename(columns={"found_alone": "found alone"})
    page.table(table.round(2), "guards")
    page.note(
        "Studies are those in which a subtype replicates, and found alone counts those whose own "
        "clusters show it. Stability is how well other genes and clustering methods find it, from "
        "0 to 1. A slice of a gradient replicates too, but its borders are only where it was cut."
    )


def _separation(page: Page, subtypes: Subtypes) -> None:
    page.figure(separation(subtypes), "separation", printed=lambda: figures.separation(subtypes))
    page.note(
        "A dot is the deepest valley between a level's subtypes. Grey bars show what data with no "
        "groups give. The dashed line is higher, as it allows for trying every level. A full dot "
        "is a level of separate groups, a pale one partly separate, and a hollow one a continuum."
    )


def _harder_tests(page: Page, subtypes: Subtypes) -> None:
    several = len(subtypes.k) > 1
    page.note(
        "Discovery is repeated with what the studies share destroyed, and without each in turn."
        if several
        else "Discovery is repeated with what the parts of the cohort share destroyed."
    )
    work, tested = partial(Subtypes.evidence, subtypes), (record_of(subtypes), subtypes.threshold)
    if page.offline or page.run("Run the harder tests", work, rests_on=tested) is not None:
        _results(page, page.cached(work), subtypes)  # quick now, and under the present names


def _results(page: Page, evidence: Evidence, subtypes: Subtypes) -> None:
    for doubt in evidence.doubts:
        page.warn(doubt)
    page.facts(
        {
            "Edges": f"{evidence.edges:,}",
            "Edges by chance": f"{evidence.null_edges.mean():.1f}",
            "False discovery rate": f"{evidence.fdr:.1%}" if evidence.edges else "none",
        }
    )
    page.note(f"Chance is the mean of {len(evidence.null_edges)} shuffled collections.")
    if not evidence.leave_one_out.empty:
        page.figure(stability(evidence, subtypes.colours), "stability")
        page.note("A dot is one study left out. Near 1, the subtype does not rest on it.")


def _studies(page: Page, subtypes: Subtypes) -> None:
    studies = pd.DataFrame({"genes (%)": (100 * subtypes.coverage).round().astype(int)})
    studies["clusters"] = pd.Series(subtypes.k).reindex(studies.index, fill_value=0)
    supported = subtypes.support
    studies["supports"] = [
        ", ".join(supported.columns[row.astype(bool)])
        for row in supported.reindex(studies.index, fill_value=False).to_numpy()
    ]
    page.table(studies.reset_index(), "gene_coverage")
    page.note(f"Genes: a study's share of the {len(subtypes.genes):,} selected.")
    for note in subtypes.notes:
        page.note(plain(note))

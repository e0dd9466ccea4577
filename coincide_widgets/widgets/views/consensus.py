"""One study's own consensus clustering, and a network built on its clusters."""

import pandas as pd
from bokeh.layouts import row

from ... import figures
from ...core.errors import InputError
from ...core.subtypes import Consensus, Subtypes
from ...core.subtypes.characterise.cross_tables import cross_table
from ...core.subtypes.network.study_consensus import clustered_studies, consensus_of
from ...plots.subtypes import consensus_cdf, consensus_heatmap, pac
from ..render.form import Action, Options
from ..render.page import Page
from ..state.workbench import Workbench
from .common import setting

_AUTOMATIC = "auto"


def draw(page: Page) -> None:
    subtypes = page.subtypes
    every = clustered_studies(subtypes)
    if not every:
        raise InputError("The clusters are your own, so no consensus clustering was run.")
    study = page.choice("Study", every)
    consensus = consensus_of(subtypes, study)
    if subtypes.settings["method"] == "levels":
        _own_consensus(page, subtypes, study, consensus)
    else:
        _in_a_network(page, subtypes, study, consensus)


def _own_consensus(page: Page, subtypes: Subtypes, study: str, consensus: Consensus) -> None:
    counts = [str(count) for count in range(2, consensus.max_k + 1)]
    k = int(page.choice("Show k", counts, str(consensus.k)))
    page.answer(f"Clustered alone, {study} falls most clearly into {consensus.k} clusters.")
    page.note("This k has the lowest PAC. The levels do not use this clustering.")
    _figures(page, study, consensus, k, setting(page.tab, "Show k"))
    _against_subtypes(page, consensus.labels(k), subtypes.labels.loc[study])
    if len(subtypes.k) > 1:
        with page.section("Use these clusters instead"):
            page.note(
                "Choosing a k here replaces the levels by a network with one level, in which "
                f"{study} brings its own clusters. A button then leads back to the levels."
            )
            options: Options = [(_AUTOMATIC, "None: keep the levels"), "1", *counts]
            page.choice("Clusters (k)", options, _AUTOMATIC, on_change=_setter(study))


def _in_a_network(page: Page, subtypes: Subtypes, study: str, consensus: Consensus) -> None:
    k, method = subtypes.k[study], subtypes.settings["method"]
    chosen = subtypes.parameters.get("k", {})
    override = _setter(study)
    automatic = _AUTOMATIC, "Automatic" if study in chosen else f"Automatic ({k})"
    options: Options = [automatic, *map(str, range(1, consensus.max_k + 1))]
    shown = str(k) if study in chosen else _AUTOMATIC
    page.choice("Clusters (k)", options, shown, on_change=override)
    if chosen and method == "clusters":
        page.button("Back to the levels", on_click=lambda app: app.refine(k=dict.fromkeys(chosen)))
        page.note("A k is set, so the subtypes come from a network with one level.")
    reason = "set by you" if study in chosen else "chosen automatically"
    page.answer(f"{study} has k = {k}, {reason}. PAC alone would choose {consensus.k}.")
    if k == 1:
        page.note("The study is taken as one cluster; below is its best split in two.")
    _figures(page, study, consensus, min(k, consensus.max_k), override)
    clusters = subtypes.assignments.set_index(["study", "sample"])["cluster"].loc[study]
    _against_subtypes(page, clusters.dropna(), subtypes.labels.loc[study])


def _against_subtypes(page: Page, clusters: pd.Series, subtypes: pd.Series) -> None:
    theirs = subtypes.reindex(clusters.index).astype(object).fillna("unassigned")
    shared = cross_table(clusters.rename("cluster"), theirs)
    with page.section("Its clusters against the subtypes"):
        page.table(shared.reset_index(allow_duplicates=True), "clusters")


def _figures(
    page: Page, study: str, consensus: Consensus, k: int, on_pick: Action[Workbench]
) -> None:
    subtypes, shown = page.subtypes, max(k, 2)
    page.figure(
        consensus_heatmap(consensus, shown),
        "consensus_heatmap",
        printed=lambda: figures.consensus(subtypes, study, k=shown),
    )
    curves = row(consensus_cdf(consensus, k), pac(consensus, k), sizing_mode="stretch_width")
    page.figure(curves, "consensus_by_k", pick="choice", on_pick=on_pick)
    page.note(
        "PAC is the share of pairs of patients with an ambiguous consensus, in the shaded band. "
        "Lower is clearer, but a batch effect is clear too. Click a dot to choose that k."
    )


def _setter(study: str) -> Action[Workbench]:
    return lambda app, k: app.refine(k={study: None if k == _AUTOMATIC else int(k)})

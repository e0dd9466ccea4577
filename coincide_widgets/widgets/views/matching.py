"""Two maps side by side, with the clusters and pathways that they share."""

from typing import Literal

import pandas as pd

from ...core.data.collection import Collection
from ...core.errors import InputError
from ...core.maps import Atlas, Matching, build_map, match
from ...core.prepare.text import count
from ...io import read_study
from ...plots.maps import matched_maps
from ..render.page import Page
from ..state.workbench import Workbench
from .common import titled

_WHOLE, _FILE, _LIT = "whole", "file", "Lit cluster"


def draw(page: Page) -> None:
    studies = sorted(page.studies, key=lambda study: -study.expression.shape[1])
    single = {f"study:{study.name}": study.name for study in studies}
    options = single | {_WHOLE: "All studies"}
    first = page.choice("First map", options)
    others = {key: name for key, name in single.items() if key != first}
    second = page.choice("Second map", others | {_FILE: "From a file"})
    if second != _FILE:
        other = _map_of(page, second)
    elif path := page.file("Expression file"):
        other = page.cached(build_map, page.cached(read_study, path), seed=page.seed)
    else:
        raise InputError("Give a file of genes × samples to map and compare with.")
    matching = page.cached(match, _map_of(page, first), other, seed=page.seed)

    matched, clusters = matching.table["first"].nunique(), len(matching.first.names)
    page.answer(f"{matched} of the first map's {count(clusters, 'cluster')} match in the second.")

    def light(app: Workbench, choice: str | None) -> None:
        """A second click puts it out. It belongs to this pair of maps."""
        lit = [first, second, choice]
        app.set_input(
            page.tab, _LIT, None if app.inputs.get(page.tab, {}).get(_LIT) == lit else lit
        )

    *maps, choice = page.picked(_LIT) or [None]
    picked, _, cluster = str(choice if maps == [first, second] else "").partition(" ")
    side: Literal["first", "second"] = "second" if picked == "second" else "first"
    chosen = cluster if cluster in getattr(matching, side).names else None
    page.figure(matched_maps(matching, chosen, side), "matched_maps", pick="choice", on_pick=light)
    pairs = matching.table if chosen is None else matching.table[matching.table[side] == chosen]
    if chosen is None:
        page.note(
            "The second map's clusters have the colours of their best matches. Click a cluster on "
            "either map to light its match on the other, and again to put it out."
        )
    if pairs.empty:
        subject = "No cluster has a" if chosen is None else f"{chosen} of the {side} map has no"
        advice = " For a small cohort, use New patients instead." if chosen is None else ""
        page.text(f"{subject} match.{advice}", "empty")
    else:
        page.table(pairs.rename(columns={"fdr": "descriptive_fdr"}), "matches")
        page.note(
            "One cluster's up genes score high in the other. Mutual: in both directions. "
            "Supported: its down genes score low too."
        )
    page.warn(*matching.notes)
    if not pairs.empty:
        with page.section("Pathways consistent in both"):
            _draw_pathways(page, matching, pairs)


def _map_of(page: Page, key: str) -> Atlas:
    if key == _WHOLE:
        return page.atlas
    name = key.removeprefix("study:")
    return page.slowly(f"Drawing the map of {name}…", _own_map, page.studies, name, page.seed)


def _own_map(studies: Collection, name: str, seed: int) -> Atlas:
    return build_map(studies.without(*set(studies.names) - {name}), seed=seed)


def _draw_pathways(page: Page, matching: Matching, pairs: pd.DataFrame) -> None:
    scores = page.scores if page.has("scores") else None
    table = page.slowly("Scoring gene sets…", matching.consistent, page.gene_sets, scores)
    table = table.merge(pairs[["first", "second"]])
    if table.empty:
        raise InputError("No gene set goes the same way in both clusters of a match.")
    shown = table.assign(match=table["first"] + " – " + table["second"])
    columns = ["match", "set", "first_effect", "second_effect", "descriptive_fdr"]
    page.table(titled(page, shown[columns]), "consistent_pathways", bars="first_effect")
    page.note(
        "Effects are Hedges' g against the rest of each map. The FDR is that of the larger map, "
        "and descriptive, as expression also drew the clusters."
    )

"""Is the map biology or batch, and would other settings be better?"""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ...analysis.answers import map_in_words
from ...core.data.collection import Collection
from ...core.maps import Sweep
from ...core.maps.matrix import VALUES
from ...core.maps.meanshift import rule_of_thumb
from ...core.maps.quality import phenotypes
from ...core.maps.settings import Settings
from ...core.maps.sweep import COMPONENT_COUNTS, GENE_SHARES, SEEDS, sweep
from ...plots.maps import sweep_scores
from ..render.page import Page


def draw(page: Page) -> None:
    atlas = page.atlas
    page.choice(
        "Values",
        {name: name.title() for name in VALUES} | {"combat": "ComBat"},
        atlas.recipe.values_for(page.studies),
        on_change=lambda app, values: app.rebuild_map(values=values),
    )
    usual = rule_of_thumb(atlas.coordinates[atlas.drawn])
    low, high = min(usual / 2, atlas.bandwidth), max(usual * 4, atlas.bandwidth)
    page.number(
        "Bandwidth",
        atlas.bandwidth,
        (np.ceil(low * 100) / 100, np.ceil(high * 100) / 100, 0.01),
        slider=True,
        on_change=lambda app, bandwidth: app.rebuild_map(bandwidth=float(bandwidth)),
    )
    page.button(
        "Default bandwidth",
        label="Default",
        on_click=lambda app: app.rebuild_map(bandwidth=None),
        enabled=atlas.recipe.bandwidth is not None,
        primary=False,
    )
    page.end_row()
    phenotype = _phenotype(page)
    quality = atlas.quality(phenotype)
    page.answer(map_in_words(quality, len(page.studies)))
    scores = quality.summary()["score"]
    page.facts({"Clusters": str(len(atlas.names))} | scores.map("{:.2f}".format).to_dict())
    page.warn(quality.warning)
    page.note(
        "pNMI is the clusters' agreement with the phenotype, and eNMI with the study. A map of "
        f"biology has a high pNMI and a low eNMI; cNMI joins the two. {' '.join(atlas.notes)}"
    )
    with page.section("Neighbours"):
        faithful = page.slowly("Comparing neighbours…", atlas.faithfulness)
        page.facts(faithful.summary()["score"].rename(str.title).map("{:.2f}".format).to_dict())
        page.note(
            f"Whether the {faithful.k} nearest on the map are near in expression, and the "
            "reverse. A random map scores 0.5. A map of batches can score as well as any."
        )
    with page.section("Other genes and components"):
        # Without what is swept, so that the result still holds once a setting is adopted.
        fixed = replace(atlas.recipe, gene_share=None, components=None, bandwidth=None)
        page.button(
            "Usual genes and components",
            label="Back to the usual map",
            on_click=lambda app: app.rebuild_map(gene_share=None, components=None),
            enabled=(atlas.recipe.gene_share, atlas.recipe.components) != (None, None),
            primary=False,
        )
        if swept := page.run("Run the sweep", partial(_swept, page.studies, vars(fixed))):
            _draw_sweep(page, swept.against(phenotype))
        else:
            maps = len(GENE_SHARES) * len(COMPONENT_COUNTS) * SEEDS
            page.note(f"Draws {maps} maps and scores each, in a minute or two.")


def _phenotype(page: Page) -> str | pd.Series | None:
    options = {"subtypes": "Subtypes"} if page.has("subtypes") else {}
    options |= {f"clinical:{name}": name for name in page.cached(phenotypes, page.studies)}
    chosen = page.choice("Phenotype", options | {"none": "None"})
    if chosen == "subtypes":
        return page.subtypes.labels
    return None if chosen == "none" else chosen.removeprefix("clinical:")


def _swept(studies: Collection, settings: dict[str, Any]) -> Sweep:
    return sweep(studies, Settings(**settings), None, GENE_SHARES, COMPONENT_COUNTS, SEEDS)


def _draw_sweep(page: Page, result: Sweep) -> None:
    table = result.table

    def adopt(app: Any, setting: int) -> None:
        share, components = table.loc[int(setting), ["gene_share", "components"]]
        app.rebuild_map(gene_share=float(share), components=int(components))

    page.figure(sweep_scores(result), "map_sweep", pick="setting", on_pick=adopt)
    page.note(f"Click a point to draw the map with its setting. {result.headline()}")
    names = {"pnmi": "pNMI", "enmi": "eNMI", "cnmi": "cNMI", "kmeans_cnmi": "k-means cNMI"}
    shown = table[["genes", "components", *names]].rename(columns=names)
    page.table(shown.dropna(axis=1, how="all"), "map_sweep_scores")

"""One group against the rest, or against another: survival, pathways, genes and variables."""

from functools import partial

import numpy as np
import pandas as pd

from ... import figures
from ...core import clinical
from ...core.clinical.survival.cox import SIGNIFICANT
from ...core.data.palette import carried_colours, colours_of, group_colour, told_from
from ...core.prepare.text import count
from ...core.subtypes.characterise.markers import compare_genes
from ...plots.live import kaplan_meier
from ..render.page import Page
from .clinical import marked_as_descriptive
from .common import GENE_COLUMNS, SELECTION, choose_sides, gene_table, own_groups
from .enrichment import show_contrast

_SHORT = "selection"


def draw(page: Page) -> None:
    first, second, inside, outside = choose_sides(page)
    counted = page.studies.counted
    page.facts({first: f"{(inside & counted).sum():,}", second: f"{(outside & counted).sum():,}"})

    with page.section("Survival"):
        _survival(page, {first: inside, second: outside})
    with page.section("Pathways"):
        show_contrast(page, page.cached(page.scores.contrast, inside, outside), "pathways")
    with page.section("Genes"):
        genes = page.cached(compare_genes, page.studies, inside, outside).table
        clear = genes[genes["descriptive_fdr"] < SIGNIFICANT]
        up, down = (count(int((sign * clear["effect"] > 0).sum()), "gene") for sign in (1, -1))
        page.answer(f"Against {second}, {first} is higher in {up} and lower in {down}.")
        gene_table(page, genes[GENE_COLUMNS], "genes")
    with page.section("Clinical variables and other measurements"):
        marked = marked_as_descriptive(page)
        result = page.cached(clinical.explain, page.studies, inside, outside, descriptive=marked)
        columns = ["feature", "effect", "selected", "rest", "studies", "fdr", "descriptive"]
        shown = result.table[columns].rename(columns={"selected": "first", "rest": "second"})
        page.table(shown, "variables", bars="effect", hidden=["studies"])


def _survival(page: Page, sides: dict[str, np.ndarray]) -> None:
    own = dict.fromkeys([*own_groups(page), *sides])
    colours = {name: group_colour(code) for code, name in enumerate(own)}
    colours |= carried_colours(page.groups)
    for kind in filter(page.has, ("atlas", "subtypes")):
        known = colours_of(getattr(page, kind).labels)
        colours |= {name: known[name] for name in known.keys() - page.groups.keys()}
    first, second = sides
    # The table of numbers at risk has room for "selection", but not for "the selection".
    names = [_SHORT if name == SELECTION and _SHORT not in sides else name for name in sides]
    codes = np.select(list(sides.values()), range(len(sides)), -1)
    groups = pd.Series(pd.Categorical.from_codes(codes, names), page.studies.index)
    pair = colours[first], told_from(colours[first], colours[second])
    groups.attrs["colours"] = dict(zip(names, pair, strict=True))
    result = clinical.survival(page.studies, groups, page.endpoint, horizon=page.horizon)
    page.text(result.explanation, "empty")
    if len(result.curves):
        printed = partial(figures.kaplan_meier, result)
        page.figure(kaplan_meier(result), "survival_of_groups", printed=printed)
        page.note(result.headline())

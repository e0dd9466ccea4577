"""A classifier on a few genes, for a collaborator's NanoString or PCR assay."""

import re
from functools import partial

import pandas as pd

from ... import figures
from ...core.errors import InputError
from ...core.subtypes import Classifier, Subtypes
from ...core.subtypes.classify.reference import FEWEST_GENES
from ..render.page import Page
from .writing import offer


def draw(page: Page) -> None:
    subtypes = page.subtypes
    if not subtypes.present:
        raise InputError(subtypes.explanation)
    most = min(len(subtypes.genes), 200)
    size = int(page.number("Genes", min(30, most), (FEWEST_GENES, most, 1)))
    typed = page.entry("Or your own genes", hint="ESR1, ERBB2, MKI67, …")
    listed = tuple(dict.fromkeys(re.findall(r"[^\s,;]+", typed)))
    panel, lacking = page.cached(_panel, subtypes, listed or size)
    page.answer(f"These {len(panel.genes)} genes call the subtypes on an assay such as PCR.")
    page.warn(f"Left out, as the subtypes do not use them: {lacking}." * bool(lacking))
    page.copyable(", ".join(panel.genes), "Copy genes")
    if not page.offline:
        offer(page, "Save panel", "panel.json", lambda _, path: panel.save(path))
    page.note(
        "The file opens under New patients, and holds no patient's data. Measure ten or more "
        "samples, so that the assay's baseline can be estimated. So few genes cannot show that a "
        "sample is of another disease, and seldom that it is of an unknown subtype."
    )
    with page.section("How many genes are enough?"):
        result = page.run(
            "Try panels in left-out studies", partial(Subtypes.panel_accuracy, subtypes)
        )
        if result is not None:
            page.text(result.headline())
            page.picture(
                partial(figures.panel_accuracy, result), "panel_accuracy", result.headline()
            )
            page.table(result.by_study, "panel_accuracy_by_study")


def _panel(subtypes: Subtypes, genes: int | tuple[str, ...]) -> tuple[Classifier, str]:
    """The panel, and the listed genes that it cannot use."""
    classifier = subtypes.classifier
    if isinstance(genes, int):
        return classifier.panel(genes), ""
    listed = pd.Index(genes)
    known = listed.str.upper().isin(pd.Index(classifier.genes).str.upper())
    usable = listed[known] if known.sum() >= FEWEST_GENES else listed  # whose error names the rest
    return classifier.panel(usable), ", ".join(listed[~known])

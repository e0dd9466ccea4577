"""Marker genes, mutations or gene sets, by subtype, as they will be printed."""

import re
from functools import partial

from ... import figures
from ...analysis.answers import markers_in_words, subtype_markers
from ...core.clinical.columns import variables
from ...core.enrichment.by_group import MOST_SETS
from ..render.page import Page

_KINDS = {"heatmap": "Marker genes", "oncoprint": "Mutations", "gene_sets": "Gene sets"}
_READINGS = {
    "heatmap": "A column is a patient. A marker that replicates is red under every study of its "
    "subtype. A number under Genes asks for that many of each subtype.",
    "oncoprint": "A column is a patient. A number under Genes asks for that many of the genes "
    "that differ most between subtypes.",
}
_SHOWN = {
    "oncoprint": "These patients have the mutations, subtype by subtype.",
    "gene_sets": "These gene sets differ most between the subtypes.",
}
_WIDTHS = {"3.5": "89 mm", "4.7": "120 mm", "7.2": "183 mm"}


def draw(page: Page) -> None:
    subtypes, kinds = page.subtypes, dict(_KINDS)
    if not any("mutations" in study.tables for study in page.studies):
        del kinds["oncoprint"]
    if not page.has("scores"):
        del kinds["gene_sets"]
    kind = page.choice("Show", kinds) if len(kinds) > 1 else "heatmap"
    options: dict = {}
    if kind == "gene_sets":
        options |= {"scores": page.scores, "sets": int(page.number("Sets", 24, (1, MOST_SETS, 1)))}
    else:
        columns = list(page.cached(variables, page.studies))
        tracks = page.choices("Tracks", columns, label="Clinical tracks") if columns else []
        options["annotate"] = tracks
        if typed := page.entry("Genes", hint="A number, or names").strip():
            options["genes"] = int(typed) if typed.isdecimal() else re.findall(r"[^\s,;]+", typed)
    options["figsize"] = float(page.choice("Width", _WIDTHS, "4.7")), None
    if kind == "heatmap" and subtypes.present:
        options["markers"] = subtype_markers(page.reading("subtypes"))
    drawing = partial(getattr(figures, kind), subtypes, **options)
    page.picture(drawing, kind, f"{_KINDS[kind]}, by subtype")
    page.answer(markers_in_words(options["markers"]) if kind == "heatmap" else _SHOWN[kind])
    page.note(_READINGS.get(kind, ""))

"""New samples: their place on the map, their subtype and the patients they resemble."""

from functools import partial
from typing import Any

import pandas as pd

from ...core.data.collection import Collection
from ...core.data.notes import of_kind
from ...core.data.study import Study
from ...core.errors import InputError
from ...core.maps import Atlas, Placement, build_map, depletion
from ...core.prepare.text import count
from ...core.subtypes import Subtypes
from ...io import read_classifier, read_study
from ...plots.maps import depletion_curve, placed_samples
from ..render.page import Page

_FILE = "file"
_BASELINES = {"": "Automatic", "alone": "Call each sample alone", "mean": "The samples' mean"}
FIT_AND_CONFIDENCE = (
    "Confidence compares the subtypes with each other: it is the chance that this one is the right "
    "choice. Fit says whether the sample belongs there at all: 0.5 is typical, and under 0.01 it "
    "gets no subtype. A sample can be confidently closest to a subtype that it fits badly."
)


def baseline(page: Page) -> bool | None:
    """The control for ``centre``."""
    return {"": None, "alone": False, "mean": True}[page.choice("Baseline", _BASELINES)]


def draw(page: Page) -> None:
    with page.section():
        _draw_new_samples(page)
    with page.section("How many patients does a cluster need?"):
        atlas = page.atlas
        cluster = page.choice("Cluster", atlas.names)
        work = partial(depletion, atlas, cluster, seed=page.seed)
        if result := page.run("Run the depletion experiment", work):
            page.figure(depletion_curve(result), "depletion")
            page.note(result.headline())
        else:
            page.note(
                "Removes more and more of a cluster, draws the map again each time, and counts "
                "the removed patients who find their way back. A random forest does the same."
            )


def _draw_new_samples(page: Page) -> None:
    studies = page.studies
    loaded = {f"study:{name}": f"{name}, left out" for name in studies.names if len(studies) > 1}
    source = page.choice("Samples", {_FILE: "From a file"} | loaded)
    path = page.file("Expression file") if source == _FILE else None
    page.end_row()
    own = page.choice("Classifier", {"own": "These subtypes", _FILE: "From a file"}) != _FILE
    model = None if own else page.file("Classifier file", label="Classifier or centroids")
    classifier = page.cached(read_classifier, model) if model else None
    centre = baseline(page)
    if source == _FILE and path is None:
        raise InputError(
            "Give a file of genes × samples from any platform; one patient is enough. "
            "Or try it with a loaded study."
        )
    study = page.cached(read_study, path) if path else studies[source.removeprefix("study:")]
    with page.section("Subtypes"):
        if classifier is None and not own:
            raise InputError("Give a saved classifier, or a table of centroids such as PAM50's.")
        if classifier is None:
            calls = page.cached(Subtypes.classify, page.subtypes, study, centre=centre)
        else:
            calls = page.cached(type(classifier).classify, classifier, study, centre=centre)
        _draw_calls(page, calls, study.name)
        if own and path is None:
            found_with = f"The subtypes were found with {study.name}, so this is no test of them."
            page.note(f"{found_with} Validate gives one.")
    with page.section("On the map"):
        _draw_places(page, study, centre=bool(centre), loaded=path is None)
    page.note(" ".join(study.notes) if path else "")


def _draw_calls(page: Page, calls: pd.DataFrame, name: str) -> None:
    sizes = calls["subtype"].value_counts(sort=False)
    refusals = calls["reason"][calls["subtype"].isna()].value_counts()
    if len(calls) == sizes.sum() == 1:
        page.answer(f"{calls['sample'][0]} is of the subtype {sizes.idxmax()}.")
    got = f"{sizes.sum():,} of {count(len(calls), 'sample')} of {name} got a subtype"
    page.answer(f"{got}, most often {sizes.idxmax()}." if sizes.any() else f"{got}.")
    facts = {"Samples": len(calls), **sizes[sizes > 0], "No subtype": refusals.sum()}
    notes = calls.attrs["notes"]
    doubts = of_kind(notes, "doubt")
    page.warn(*doubts)
    page.facts({name: f"{size:,}" for name, size in facts.items()})
    page.text(" ".join(f"No subtype for {size:,}: {why}." for why, size in refusals.items()))
    page.note(FIT_AND_CONFIDENCE if calls["fit"].notna().any() else "")
    page.table(calls, "calls", hidden=["caution", "correlation"])
    page.note(*(note for note in notes if note not in doubts))


def _draw_places(page: Page, study: Study, *, centre: bool, loaded: bool) -> None:
    atlas = page.atlas
    if loaded:
        settings = atlas.parameters | {"bandwidth": None}
        atlas = page.slowly(
            f"Drawing the map without {study.name}…",
            _map_without,
            page.studies,
            study.name,
            settings,
        )
    placement = page.cached(Atlas.placement, atlas, study, centre=centre)
    table = placement.table[["sample", "cluster", "confidence", "outside", "reason"]]
    page.facts({"Outside the map": f"{table['outside'].sum():,}"})
    _draw_samples(page, atlas, placement, table)
    without = f"This map was drawn without {study.name}, so its clusters have their own names."
    page.note(*placement.notes, *[without] * loaded)


def _draw_samples(page: Page, atlas: Atlas, placement: Placement, table: pd.DataFrame) -> None:
    sample = page.picked("placed_samples")
    if sample not in set(table["sample"]):
        sample = table["sample"].iloc[0] if len(table) == 1 else None
    page.figure(placed_samples(atlas, placement, sample), "placed_map")
    page.table(table.join(placement.table[["x", "y"]]), "placed_samples", pick="sample")
    if sample is None:
        page.note("Click a row to see that sample's nearest patients.")
        return
    with page.section(f"Nearest to {sample}"):
        closest = placement.by_cluster.loc[sample].nlargest(5)
        page.facts({f"r with {name}": f"{value:.2f}" for name, value in closest.items()})
        neighbours = placement.neighbours
        page.table(neighbours[neighbours["sample"] == sample].drop(columns="sample"), "nearest")


def _map_without(studies: Collection, name: str, parameters: dict[str, Any]) -> Atlas:
    return build_map(studies.without(name), **parameters)

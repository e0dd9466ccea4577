"""Whether the subtypes hold in a new cohort, or in a loaded study once it is left out."""

from ... import figures
from ...core.data.collection import Collection
from ...core.data.notes import of_kind
from ...core.errors import InputError
from ...core.subtypes import Subtypes, Validation, discover
from ...io import read_study
from ...plots.live import kaplan_meier
from ..render.page import Page
from .placement import FIT_AND_CONFIDENCE, baseline

_FILE = "file"
_READING = (
    "A subtype recurs if its markers go the same way here, and so do the genes that tell it from "
    "the nearest subtype (distinct). Patients are called on half of the genes and tested on the "
    "rest. It holds if it is also separate, here and in your studies: few patients lie between it "
    "and the others. IGP is the share of its patients whose nearest neighbour is in it too."
)


def draw(page: Page) -> None:
    subtypes, studies = page.subtypes, page.studies
    if not subtypes.present:
        raise InputError(subtypes.explanation)
    again = len(studies) > 1 and subtypes.settings["method"] == "levels"
    loaded = {f"study:{name}": f"{name}, left out" for name in studies.names}
    offered = loaded if again and "within" not in subtypes.parameters else {}
    source = page.choice("Cohort", {_FILE: "From a file"} | offered)
    paths = [page.file(key) for key in ("Expression file", "Clinical file") if source == _FILE]
    centre = baseline(page)
    if source != _FILE:
        study = studies[source.removeprefix("study:")]
        subtypes = _found_without(page, study.name)
    elif paths[0] is None:
        raise InputError(
            "Give a cohort that had no part in finding the subtypes: genes × samples from any "
            "platform, and for survival its clinical table."
            + " Or leave out a loaded study."
            * bool(offered)
        )
    else:
        study = page.cached(read_study, *paths)
    own = {name: name.upper() for name in study.outcomes}
    wanted = page.endpoint if page.has("endpoint") else None
    endpoint = page.choice("Endpoint", own, wanted) if own else None
    _show(
        page,
        page.cached(Subtypes.validate, subtypes, study, endpoint, centre=centre, seed=page.seed),
    )
    if source == _FILE:
        page.note(*study.notes)


def _found_without(page: Page, name: str) -> Subtypes:
    """The subtypes of the other studies, at the level that is most like the one shown."""
    shown = page.subtypes
    settings = {k: x for k, x in shown.parameters.items() if k not in ("threshold", "names")}
    found = page.slowly(
        f"Finding the subtypes without {name}…", _discover_without, page.studies, name, settings
    )
    if found.levels.empty:
        raise InputError(f"Without {name}, the other studies show no subtype to validate.")
    nearest = (found.levels["subtypes"] - len(shown.present)).abs().idxmin()
    found = page.cached(Subtypes.at, found, float(found.levels["threshold"][nearest]))
    page.note(
        f"The subtypes were found again without {name}. Each has the name of the one of yours "
        "that holds most of its patients."
    )
    return page.cached(_named_after, found, shown)


def _named_after(found: Subtypes, shown: Subtypes) -> Subtypes:
    before = shown.labels.reindex(found.labels.index).astype(object).fillna("Unassigned")
    main = before.groupby(found.labels, observed=True).agg(lambda own: own.mode()[0])
    part = main.groupby(main).cumcount() + 1
    names = main.where(~main.duplicated(keep=False), main + ", part " + part.astype(str))
    # Other levels' names must make way, as they may be the ones that are wanted.
    others = {name: f"{name} (found again)" for name in found.names if name not in names.index}
    return found.rename(others | names.to_dict())


def _discover_without(studies: Collection, name: str, settings: dict) -> Subtypes:
    return discover(studies.without(name), **settings)


def _show(page: Page, result: Validation) -> None:
    end = result.explanation.index(". ", result.explanation.index(result.study) + len(result.study))
    page.answer(result.explanation[: end + 1])
    page.text(result.explanation[end + 2 :])
    doubts = of_kind(result.notes, "doubt")
    page.warn(*doubts)
    page.facts(result.facts())
    page.note(*(note for note in result.notes if note not in doubts))
    if result.table["markers"].notna().any():
        table = result.table.reset_index().rename(columns=lambda name: name.replace("igp", "IGP"))
        page.table(
            table, "validation", hidden=["IGP_by_chance", "IGP_p", "markers_p", "distinct_p"]
        )
        page.note(_READING)
    if (outcome := result.survival) is not None:
        with page.section(f"Survival in {result.study}"):
            page.figure(
                kaplan_meier(outcome),
                "validation_survival",
                printed=lambda: figures.kaplan_meier(outcome),
            )
            page.note(outcome.who())
    if not result.own_clusters.empty:
        with page.section("Against the cohort's own clusters"):
            page.table(result.own_clusters.reset_index(), "own_clusters")
    if len(result.already_known):
        with page.section("Already in the reference"):
            page.table(result.already_known, "already_known")
    with page.section("Patients"):
        page.table(result.calls, "validation_calls", hidden=["correlation", "caution"])
        page.note(FIT_AND_CONFIDENCE)
    with page.section("Methods"):
        page.copyable(result.methods(), "Copy methods")

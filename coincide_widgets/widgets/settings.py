"""Checks on the explorer's settings, and the words for what it has not been given."""

from collections.abc import Iterable
from difflib import get_close_matches

from ..core.errors import InputError
from .snapshot import Snapshot

_NO_SETS = (
    "No gene sets were given. Choose a GMT file in the Enrichment tab, or pass "
    'gene_sets=cw.read_gene_sets("sets.gmt"); cw.fetch("hallmark") downloads the Hallmark sets.'
)
ABSENT = {
    "discovery": (
        "A subtype must replicate across studies, and there is only one. "
        "Load at least three, or work with the map and its clusters below."
    ),
    "gene_sets": _NO_SETS,
    "scores": _NO_SETS,
    "selection": "Select patients first: draw round them on the map, or click a subtype or a node.",
    "endpoint": (
        "No study has survival data. Add a time and an event column to the clinical tables, "
        "such as os_months and os_event."
    ),
}


def _one_of(value: str, known: Iterable[str], kind: str) -> None:
    names = list(known)
    if value not in names:
        near = names if len(names) <= 12 else get_close_matches(value, names)
        remedy = f" Choose from: {', '.join(near)}." if near else ""
        raise InputError(f"There is no {kind} {value!r}.{remedy}")


def check_endpoint(endpoint: str | None, state: Snapshot) -> str | None:
    if endpoint is not None or state.studies.endpoints:
        _one_of(str(endpoint), state.studies.endpoints, "endpoint")
    return endpoint


def check_horizon(months: float | None, state: Snapshot) -> float | None:
    if months is not None and not 0 < months < float("inf"):
        raise InputError(f"The horizon is {months}. Give months above 0, or None for no limit.")
    return months


def check_curves(kind: str, state: Snapshot) -> str:
    by_study = (f"study:{name}" for name in state.studies.names)
    _one_of(kind, ("adjusted", "plain", *by_study), "kind of curve")
    return kind


def check_colouring(way: str, state: Snapshot) -> str:
    kind, _, name = way.partition(":")
    if kind == "gene":
        if not any(name in study.expression.index for study in state.studies):
            _one_of(name, state.studies.studies[0].expression.index, "gene")
    elif kind == "set":
        _one_of(name, state.scores.names if state.scores else state.need("gene_sets"), "gene set")
    elif kind == "clinical":
        _one_of(name, state.studies.clinical.columns, "clinical column")
    else:
        ways = ("subtype", "cluster", "study", "groups", "gene:…", "set:…", "clinical:…")
        _one_of(way, ways, "colouring")
    return way

"""The tables that are taken from an analysis."""

from collections.abc import Iterator

import pandas as pd

from ..core.enrichment import SetScores
from ..core.subtypes import Subtypes
from .answers import subtype_markers
from .state import State


def patients(state: State) -> pd.DataFrame:
    table = state.studies.index.to_frame(index=False)
    if state.subtypes is not None:
        table["subtype"] = state.subtypes.labels.array
        table[["fit", "reason"]] = state.subtypes.assignments[["fit", "reason"]]
    if state.atlas is not None:
        table["map_cluster"] = state.atlas.labels.array
        table[["x", "y"]] = state.atlas.coordinates
    if state.selection is not None:
        table["selected"] = state.selection
    return table.assign(**{f"in {name}": members for name, members in state.groups.items()})


def notes(state: State) -> pd.DataFrame:
    sources = [(study.name, study) for study in state.studies]
    results = [("Subtypes", state.discovery), ("Map", state.atlas), ("Gene sets", state.scores)]
    rows = [("All studies", note) for note in (*state.studies.notes, *state.studies.warnings())]
    rows += [
        (name, note)
        for name, each in (*sources, *results)
        if each is not None
        for note in each.notes
    ]
    return pd.DataFrame([(about, str(note)) for about, note in rows], columns=["about", "note"])


def enrichment_by_subtype(scores: SetScores, labels: pd.Series) -> pd.DataFrame:
    """Each subtype's ranked sets against all other patients."""
    present = labels.cat.remove_unused_categories().cat.categories
    tables = {name: scores.contrast((labels == name).to_numpy()).table for name in present}
    if not tables:
        return pd.DataFrame()
    return pd.concat(tables, names=["subtype", None]).reset_index(level="subtype")


def exported(state: State) -> Iterator[tuple[str, pd.DataFrame]]:
    subtypes = state.subtypes
    if subtypes is not None:
        yield "assignments", subtypes.assignments
        yield "subtypes", subtypes.summary().reset_index()
        yield "levels", subtypes.levels.reset_index()
        yield "edges", subtypes.edges
    if state.atlas is not None:
        yield "map", state.atlas.points
    yield "notes", notes(state)
    if subtypes is None or subtypes.labels.isna().all():
        return
    yield "markers", subtype_markers(state).table.copy()
    if state.scores is not None:
        yield "enrichment", enrichment_by_subtype(state.scores, subtypes.labels)
    if state.studies.endpoints:
        yield "survival", _survival(subtypes, state.horizon)


def _survival(subtypes: Subtypes, horizon: float | None) -> pd.DataFrame:
    endpoints = subtypes.studies.endpoints
    results = {endpoint: subtypes.survival(endpoint, horizon=horizon) for endpoint in endpoints}
    summaries = {endpoint: result.table for endpoint, result in results.items()}
    return pd.concat(summaries, names=["endpoint"]).reset_index()

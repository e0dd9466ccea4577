"""The tables that are taken from an analysis."""

from collections.abc import Callable, Iterator

import pandas as pd

from ..core.enrichment.by_group import enrichment_by_subtype
from ..core.errors import InputError
from ..core.qc.sample_qc import set_aside_notes
from .answers import subtype_markers
from .programs import program_tables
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


def notes(state: State, worded: Callable[[str], str] = str) -> pd.DataFrame:
    sources = [(study.name, study) for study in state.studies]
    results = [("Subtypes", state.discovery), ("Map", state.atlas), ("Gene sets", state.scores)]
    studies = state.studies
    of_all = *studies.notes, *set_aside_notes(studies.sample_qc), *studies.warnings()
    rows = [("All studies", note) for note in of_all]
    rows += [
        (name, note)
        for name, each in (*sources, *results)
        if each is not None
        for note in each.notes
    ]
    return pd.DataFrame([(about, worded(note)) for about, note in rows], columns=["about", "note"])


def exported(state: State) -> Iterator[tuple[str, pd.DataFrame]]:
    subtypes = state.subtypes
    if subtypes is not None:
        yield "assignments", subtypes.assignments
        yield "subtypes", subtypes.summary().reset_index()
        yield "levels", subtypes.levels.reset_index()
        yield "edges", subtypes.edges
    if state.atlas is not None:
        yield "map", state.atlas.points
    found = {}
    noted = notes(state)
    if subtypes is not None and subtypes.labels.notna().any():
        try:
            found["markers"] = subtype_markers(state).table
        except InputError as error:
            noted.loc[len(noted)] = "Markers", f"There are none. {error}"
        if state.scores is not None:
            found["enrichment"] = enrichment_by_subtype(state.scores, subtypes.labels)
        if endpoints := state.studies.endpoints:
            each = {name: state.survival(None, [name]).table for name in endpoints}
            each = {name: table for name, table in each.items() if len(table)}
            found |= {"survival": pd.concat(each, names=["endpoint"]).reset_index()} if each else {}
    yield "notes", noted
    yield from program_tables(state)
    yield from ((name, table) for name, table in found.items() if len(table))

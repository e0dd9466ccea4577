"""What was loaded, and all that was repaired, converted or dropped on the way."""

import pandas as pd

from ..page import Page
from ..snapshot import Snapshot


def draw(page: Page) -> None:
    studies = page.studies
    page.text(studies.headline())
    page.table(studies.summary().reset_index(), "studies")
    with page.section("Repaired, converted or dropped"):
        notes = all_notes(page.state)
        if notes.empty:
            page.text("Nothing.")
        else:
            page.table(notes, "notes")
    if len(studies.duplicates):
        with page.section("Patients found twice, and counted once"):
            page.table(studies.duplicates, "duplicates")


def all_notes(state: Snapshot) -> pd.DataFrame:
    """The notes of each study and of each result."""
    sources = [(study.name, study) for study in state.studies]
    results = [("Subtypes", state.discovery), ("Map", state.atlas), ("Gene sets", state.scores)]
    rows = [
        ("All studies", warning) for warning in (*state.studies.notes, *state.studies.warnings())
    ]
    rows += [
        (name, note)
        for name, each in (*sources, *results)
        if each is not None
        for note in each.notes
    ]
    return pd.DataFrame(rows, columns=["about", "note"])

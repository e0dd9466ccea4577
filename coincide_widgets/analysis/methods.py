"""The methods paragraph. Each sentence is built from a result's own facts, or is left out."""

from collections.abc import Callable, Iterator
from contextlib import suppress

from ..core.data.collection import Collection
from ..core.data.notes import Note, of_kind
from ..core.enrichment.scores import contrast_methods
from ..core.errors import InputError
from ..core.prepare.headings import endpoint_label
from ..core.prepare.methods import preparation_methods
from ..core.prepare.text import as_list, count, listed
from ..core.qc.sample_qc import set_aside_notes
from ..core.subtypes import Subtypes
from . import answers
from .programs import program_methods
from .references import references, software
from .state import State

# Excluded values are not listed: they may be patients' IDs, and reports carry this text.
_REMOVALS: dict[str, Callable[[Note], str]] = {
    "samples excluded": lambda note: f"by the column “{note.facts['column']}”",
    "samples dropped": lambda note: str(note.facts["reason"]),
    "subset": lambda note: "by choosing a subset",
}
_SET_ASIDE: dict[str, Callable[[Note], str]] = {
    "stranger set aside": lambda note: f"{note.facts['study']}, as {note.facts['why']}",
    "failed set aside": lambda note: f"samples that resembled no other ({note.facts['samples']})",
    "normal set aside": lambda note: f"samples of normal tissue ({note.facts['samples']})",
}


def as_methods(state: State) -> str:
    """Paragraphs for a paper, on all that the tables and figures show; then the references."""
    paragraphs = [
        [
            *_patients(state.studies),
            *preparation_methods({s.name: (s.scale.transform, s.notes) for s in state.studies}),
        ],
        [*_subtypes(state), state.atlas.methods() if state.atlas else ""],
        list(_biology(state)),
        list(_outcomes(state)),
        list(program_methods(state)),
    ]
    text = "\n\n".join(filter(None, (" ".join(filter(None, each)) for each in paragraphs)))
    text += f"\n\n{software(text, state.seed)}"
    return "\n".join([text, "", *references(text)]).strip()


def _patients(studies: Collection) -> Iterator[str]:
    kind, samples = "simulated " * studies.simulated, len(studies.index)
    yield (
        f"The data were {count(samples, kind + 'sample')} from "
        f"{count(len(studies), 'study', 'studies')} ({', '.join(studies.names)})."
    )
    removals = [
        f"{count(int(str(note.facts['samples'])), 'sample')} of {study.name} {reason(note)}"
        for study in studies
        for kind, reason in _REMOVALS.items()
        for note in of_kind(study.notes, kind)
        if note.facts["samples"]
    ]
    if removals:
        yield f"Before that count, we had excluded {listed(removals)}."
    for note in of_kind(studies.notes, "studies left out"):
        yield f"We had left out {listed(as_list(note.facts['studies']))} as too small."
    if repeats := int(studies.quality["repeat"].sum()):
        yield f"Repeat samples of a patient ({repeats:,}) were not counted again."
    for note in set_aside_notes(studies.sample_qc):
        yield f"We set aside {_SET_ASIDE[note.kind](note)}."
    if studies.returned:
        yield f"We counted {count(len(studies.returned), 'sample')} that the checks had flagged."
    if (patients := int(studies.counted.sum())) < samples:
        yield f"That left {count(patients, 'patient')}."


def _without(left_out: list[str], studies: Collection) -> str:
    taking_part = ~studies.index.get_level_values("study").isin(left_out)
    patients = count(int((studies.counted & taking_part).sum()), "patient")
    return f"The search for subtypes left out {listed(left_out)}, and rests on {patients}."


def _subtypes(state: State) -> Iterator[str]:
    if state.subtypes is not None:
        yield state.subtypes.methods()
        if left_out := [name for name in state.studies.kept.names if name not in state.subtypes.k]:
            yield _without(left_out, state.studies)


def _found(state: State) -> Subtypes | None:
    return state.subtypes if state.subtypes and state.subtypes.present else None


def _biology(state: State) -> Iterator[str]:
    found, compared, several = _found(state), False, len(state.studies) > 1
    if found:
        with suppress(InputError):
            yield answers.subtype_markers(state).methods()
            yield f"The heatmap shows markers as z-scores{' within each study' * several}."
            compared = True
    if state.scores is not None:
        yield state.scores.methods()
        if unscored := max(len(state.gene_sets or ()) - len(state.scores.names), 0):
            yield f"We left out {count(unscored, 'set')} with too few or too many measured genes."
        yield contrast_methods(several) if found else ""
        compared |= bool(found)
    if compared:
        yield "As expression also defined the subtypes, these p-values are descriptive."
    if found and any("mutations" in study.tables for study in state.studies):
        yield (
            "Mutations were compared between each subtype and the other patients by Fisher's exact "
            f"test{', stratified by study' * several}, with Benjamini–Hochberg adjustment over all "
            "clinical and molecular features."
        )


def _outcomes(state: State) -> Iterator[str]:
    if not _found(state) or state.endpoint is None:
        return
    yield (curves := state.survival()).methods()
    others = [endpoint_label(name) for name in state.studies.endpoints if name != state.endpoint]
    if curves.groups and others:
        yield f"The other endpoints ({listed(others)}) were summarised in the same way."
    with suppress(InputError):
        # What was done to the follow-up has been said of the curves.
        said = set(curves.methods().split(". "))
        model = answers.subtype_model(state).methods().split(". ")
        yield ". ".join(sentence for sentence in model if sentence not in said)
        yield answers.competing_risks(state).methods()

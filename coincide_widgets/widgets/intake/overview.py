"""The views of where studies come from, and of what was found there."""

from functools import partial
from typing import Any

import pandas as pd

from ...core.errors import InputError
from ...core.prepare.text import count
from ..render.form import Form
from .desk import JOINED, NO_SETS, Desk
from .reading import Entry
from .remedies import with_controls

_PUBLIC_SETS = {"hallmark": "Hallmark (download)", "reactome": "Reactome (download)"}
_MOST_LISTED = 2000
_UP = "../"
_INTRODUCTION = (
    "Choose a folder of studies, upload files, or download a study by its accession. All of these "
    "add up. Tables, GEO, GCT, cBioPortal, Xena, counts, R and h5ad files may be mixed. "
    "A saved analysis opens as it was left."
)


def sources(page: Form[Any], desk: Desk) -> None:
    def typed(key: str) -> str:
        """What is in a box at the click, which may be later than this drawing."""
        return desk.inputs.get("sources", {}).get(key, "")

    page.entry("path", label="Folder or file", hint="this folder", enter="read")
    page.button("read", label="Read", on_click=lambda _: desk.read(typed("path") or "."))
    page.upload("upload", Desk.take_uploads, label="Upload…")
    page.entry("accession", label="Accession", hint="GSE2034, ovarian…", enter="download")
    page.button(
        "download",
        label="Download",
        primary=False,
        on_click=lambda _: desk.download(typed("accession")),
    )


def extras(page: Form[Any], desk: Desk) -> None:
    files = {str(path): path.name for path in desk.set_files}
    if JOINED in desk.sets_choice:
        files[desk.sets_choice] = " + ".join(files[each] for each in desk.sets_choice.split(JOINED))
    options = {NO_SETS: "none"} | files | _PUBLIC_SETS
    page.choice("sets", options, desk.sets_choice, label="Gene sets", on_change=Desk.choose_sets)
    page.check("hgnc", desk.hgnc, label="Map to HGNC symbols (download)", on_change=Desk.use_hgnc)


def studies(page: Form[Any], desk: Desk) -> None:
    found = desk.reading
    for words, answers in desk.questions[:1]:
        page.warn(words)
        for at, label in enumerate(answers):
            answer = partial(Desk.answer, label=label)
            page.button(f"answer {label}", label=label, primary=not at, on_click=answer)
        page.end_row()
    if found.entries:
        readable = [name for name, entry in found.entries.items() if entry.study is not None]
        page.checklist(
            pd.DataFrame([_line(e, found.shared.get(e.name)) for e in found.entries.values()]),
            "studies",
            [name for name in readable if desk.wanted.get(name, name in found.usual)],
            on_tick=Desk.tick,
            on_pick=lambda _, name: setattr(desk, "shown", name),
        )
    for place in desk.sources:
        forget = partial(Desk.remove, place=place)
        page.button(f"remove {place}", label=f"× {place}", primary=False, on_click=forget)
    if not found.entries:
        page.warn("No expression data yet. Add a matrix." if desk.sources else "")
        page.text(_INTRODUCTION, "empty")
    elif found.studies is None:
        page.warn("No study is ready. Tick one, or click it to correct it.")
    page.text(found.sizes)
    for entry in found.entries.values():
        page.warn(entry.error and with_controls(entry.error))
    for warning in found.warnings:
        page.warn(with_controls(warning))
    sets = desk.gene_sets
    set_notes = [f"{count(len(sets), 'gene set')}.", *getattr(sets, "notes", ())] if sets else []
    page.note(*map(with_controls, found.notes), *set_notes)


def _line(entry: Entry, genes_in_others: int | None) -> dict[str, str]:
    study = entry.study
    if study is None:
        return {"study": entry.name, "genes × samples": "⚠ to correct"}
    genes, samples = study.expression.shape
    described = study.clinical.drop(columns=["patient", "normal_tissue"], errors="ignore")
    events = (f"{name} {outcome['event'].sum()}" for name, outcome in study.outcomes.items())
    scale = study.scale
    return {
        "study": entry.name,
        "genes × samples": f"{genes:,} × {samples:,}",
        "shared": "" if genes_in_others is None else f"{genes_in_others / genes:.0%}",
        "clinical": f"{described.notna().any(axis=1).sum():,}",
        "events": ", ".join(events) or "none",
        "scale": scale.kind + ("" if scale.transform == "none" else f" → {scale.transform}"),
    }


def browse(page: Form[Any], desk: Desk) -> None:
    folder = desk.folder
    try:
        paths = [path for path in folder.iterdir() if not path.name.startswith(".")]
    except OSError as error:
        paths = []
        page.warn(f"{folder} cannot be listed ({error.strerror}).")
    names = [f"{path.name}/" if path.is_dir() else path.name for path in paths]
    names.sort(key=lambda name: (not name.endswith("/"), name.lower()))

    def choose(_: Desk, name: str) -> None:
        above = folder.parent if folder.name not in ("", "..") else folder / ".."
        path = above if name == _UP else folder / name
        desk.set_input("sources", "path", str(path))
        if path.is_dir():
            desk.folder = path

    listing = pd.DataFrame({"name": [_UP, *names[:_MOST_LISTED]]})
    page.table(listing, "files", pick="name", on_pick=choose)
    page.note(f"In {folder.resolve()}. Click a folder or a file, then press Read.")


def code(page: Form[Any], desk: Desk) -> None:
    if not desk.code:
        raise InputError("Once a study is ready, the Python that loads the same shows here.")
    page.copyable(desk.code, "Copy as code", code=True)

"""Finding and reading the clinical tables of one study."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from ...core.data.notes import Note
from ...core.errors import InputError
from ...core.prepare.layout import column_named
from ...core.prepare.samples import PATIENT_COLUMNS, described_samples
from ...core.prepare.text import as_text, key_of, some
from ..files import PathLike, reading
from ..formats.detection import identify, read_clinical

Table: TypeAlias = PathLike | pd.DataFrame


def given_tables(
    sources: Sequence[Table], samples: pd.Index, decimal: str | None, notes: list[str]
) -> list[pd.DataFrame]:
    """The tables that are known to be this study's."""
    tables = []
    for source in _with_follow_up(sources, notes):
        if isinstance(source, pd.DataFrame):
            tables.append(source)
            continue
        table = read_clinical(source, notes, decimal)
        with reading(source) as file:
            if identify(file) == "cls":
                if len(table) != len(samples):
                    raise InputError(
                        f"It has {len(table)} labels, but the matrix has {len(samples)} samples. "
                        "Give the CLS file made for this matrix."
                    )
                table = table.set_axis(samples)
        tables.append(table)
    return tables


def _with_follow_up(sources: Sequence[Table], notes: list[str]) -> list[Table]:
    """The GDC keeps the latest visits in a file beside ``clinical.tsv``. A folder means both."""
    found: list[Table] = []
    for source in sources:
        if not isinstance(source, pd.DataFrame):
            with reading(source) as path:
                source = path / "clinical.tsv" if path.is_dir() else path
        found.append(source)
    paths = [source for source in found if isinstance(source, Path)]
    for path in paths:
        visits = path.with_name("follow_up.tsv")
        if path.name == "clinical.tsv" and visits not in paths and has_rows(visits):
            notes.append(Note("Read follow_up.tsv with clinical.tsv.", "table added"))
            found.append(visits)
    return found


def has_rows(path: Path) -> bool:
    """The GDC writes a table's header even when it has nothing to put under it."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return b"\n" in file.read(1 << 16).strip()


def nearby_tables(
    paths: Sequence[Path],
    name: str,
    names: Sequence[pd.Index],
    claimed: Callable[[pd.Index], list[str]],
    decimal: str | None,
    notes: list[str],
) -> list[pd.DataFrame]:
    """The tables of no named study that describe this one, whose samples go by any of ``names``.

    ``claimed`` gives the other studies that have samples of these names.
    """
    tables = []
    for path in paths:
        said: list[str] = []
        try:
            table = read_clinical(path, said, decimal)
        except InputError as error:
            cause = str(error).removeprefix(f"{path}: ")
            notes.append(Note(f"Skipped {path.name}. {cause}", "files not read", files=[path.name]))
            continue
        own = _rows_of_study(table, name)
        matched = next((found for ids in names if len(found := described_samples(own, ids))), None)
        if matched is None:
            continue
        if own is table and (rivals := claimed(matched)):
            raise InputError(
                f"{path.name} names samples ({some(matched)}) that both {name} and {some(rivals)} "
                f"have. Name it after its study, as in {name}.clinical{path.suffix}.",
                argument="clinical",
                advice=f"Or pass it as options={{{name!r}: {{'clinical': ...}}}} and clinical=() "
                "for the others.",
            )
        text = f"Took clinical data from {path.name}, which names its samples."
        notes += [Note(text, "table added", file=path.name), *said]
        tables.append(own)
    return tables


def _rows_of_study(table: pd.DataFrame, name: str) -> pd.DataFrame:
    """A table for several studies may say in one column whose each row is."""
    for heading, cells in table.items():
        if re.search("study|cohort|dataset|series|project", key_of(heading)):
            own = as_text(cells).map(key_of) == key_of(name)
            if own.any():
                return table[own].reset_index(drop=True)
    return table


def patients_in(table: pd.DataFrame | None) -> list[pd.Index]:
    """The patients that a file's own annotation names, by whom another table may go."""
    patients = None if table is None else column_named(table, PATIENT_COLUMNS)
    return [] if patients is None else [patients[patients != ""].unique()]

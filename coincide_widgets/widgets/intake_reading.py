"""Reading a folder for the intake screen, where one faulty study must not hide the others."""

from collections.abc import Mapping
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from ..core.collection import Collection
from ..core.errors import InputError
from ..core.progress import stage
from ..core.study import Study
from ..io.calls import call_text
from ..io.folders import opened
from ..io.raw import RawStudy
from ..io.studies import StudyFiles, assemble, symbols_from

Options = Mapping[str, Mapping[str, Any]]


@dataclass(frozen=True)
class Entry:
    """A study or the reason why there is none, with its clinical table before any filter."""

    name: str
    study: Study | None = None
    error: str = ""
    clinical: pd.DataFrame | None = None


class Reader:
    """The studies of one folder. A correction prepares its own study again, and no other."""

    def __init__(self, path: str) -> None:
        self.path = path
        self._open = ExitStack()
        self.contents = self._open.enter_context(opened(path))
        self._parts: dict[str, tuple[Any, dict[str, RawStudy]]] = {}
        self._entries: dict[str, tuple[str, Entry]] = {}
        self._symbols: dict[Any, pd.Series | None] = {}

    def close(self) -> None:
        self._open.close()

    @property
    def files(self) -> list[Path]:
        """The files that a correction may name."""
        place = Path(self.path).expanduser()
        paths = (place if place.is_dir() else place.parent).iterdir()
        return sorted(path for path in paths if path.is_file() and not path.name.startswith("."))

    def entries(self, options: Options, hgnc: bool) -> dict[str, Entry]:
        table = self.contents.hgnc or hgnc
        if table not in self._symbols:
            self._symbols[table] = symbols_from(table)
        entries = {}
        with stage("Reading studies") as advance:
            for done, files in enumerate(self.contents.studies):
                try:
                    parts = self._read(files, options.get(files.name, {}))
                except InputError as error:
                    parts, entries[files.name] = {}, Entry(files.name, error=str(error))
                for name, raw in parts.items():
                    advance(done / len(self.contents.studies))
                    own = options.get(name, {})
                    key = repr((own, table))
                    if self._entries.get(name, [""])[0] != key:
                        settings = {k: v for k, v in own.items() if k != "sheet"}
                        settings["hgnc"] = self._symbols[table]
                        self._entries[name] = key, _prepare(name, raw, files, settings)
                    entries[name] = self._entries[name][1]
        return entries

    def _read(self, files: StudyFiles, options: Mapping[str, Any]) -> dict[str, RawStudy]:
        how = options.get("sheet"), options.get("decimal")
        if self._parts.get(files.name, [None])[0] != how:
            self._parts[files.name] = how, files.read(*how)
        return self._parts[files.name][1]

    def collection(
        self, entries: Mapping[str, Entry], left_out: set[str], options: Options, hgnc: bool
    ) -> Collection | None:
        """The studies that are readable and wanted, with the call that loads the same."""
        studies = {n: e.study for n, e in entries.items() if e.study and n not in left_out}
        if not studies:
            return None
        source = call_text(
            "cw.load",
            self.path,
            only=list(studies) if len(studies) < len(entries) else None,
            hgnc=(hgnc and not self.contents.hgnc) or None,
            options={name: options[name] for name in studies if options.get(name)} or None,
        )
        return Collection(studies.values(), source=source, notes=self.contents.notes)


def _prepare(name: str, raw: RawStudy, files: StudyFiles, settings: dict[str, Any]) -> Entry:
    study, error, clinical = None, "", None
    try:
        study = assemble(name, raw, files, **settings)
        clinical = study.clinical
    except InputError as fault:
        error = str(fault)
    if study is None or settings.get("exclude"):
        # The controls need the columns that a faulty endpoint or a filter would hide.
        with suppress(InputError):
            plain: dict[str, Any] = settings | {"endpoints": False, "exclude": None}
            clinical = assemble(name, raw, files, **plain).clinical
    return Entry(name, study, error, clinical)

"""Putting one study together from its files."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any

import pandas as pd

from ...core.data.notes import Note, advising
from ...core.data.splitting import prepare_studies
from ...core.data.study import Study
from ...core.errors import InputError, naming
from ...core.prepare.endpoints import find_endpoints
from ...core.prepare.frames import known_samples
from ...core.prepare.genes import identifier_kind
from ...core.prepare.layout import (
    has_genes,
    is_annotation,
    samples_axis,
    split_annotation,
    unannotated,
)
from ...core.prepare.measures import best_measure, names_measure
from ...core.prepare.rows import split_rows
from ...core.prepare.scale import LARGEST_LOG
from ...core.prepare.text import as_text, some
from ..files import PathLike, reading, sample_names, stem
from ..formats.arrays import read_arrays
from ..formats.detection import column_names, identify, read_platform, read_raw
from ..formats.hgnc import read_hgnc
from ..formats.maf import mutated_genes
from ..formats.nanostring import read_lanes
from ..formats.platforms import name_probes, platform_genes
from ..formats.quantifiers import (
    are_transcripts,
    read_by_sample,
    read_tx2gene,
    sum_transcripts,
    with_symbols,
)
from ..formats.raw import RawStudy
from ..formats.tables import distinct_columns, read_matrix
from .clinical import Table, given_tables, nearby_tables, patients_in

# More unrecognised names than this across a shorter table are likelier genes than samples.
_MANY_SAMPLES = 300
_ACCESSION = r"TCGA|TARGET|GSM\d|[SED]RR\d"
# The options that `StudyFiles.read` takes; `assemble` takes the rest, and ``decimal`` too.
READ_OPTIONS = ("sheet", "decimal", "cdf", "measure")


@dataclass(eq=False)
class StudyFiles:
    """The files of one study.

    Attributes
    ----------
    matrix
        The expression file; or one file a sample.
    clinical, tables
        The files that carry the study's name.
    nearby
        Clinical files of no named study, used if they describe this one's samples.
    platforms
        Probe tables by GEO accession, and under "" one that carries the study's name.
    sequenced
        The samples that were tested for mutations.
    rivals
        The studies that share its ``nearby`` files.
    closed
        Whether its own files say all that belongs to it, so that none nearby does.
    keep
        Its columns, where the matrix holds other studies' too.
    others
        The same samples in other measures, best first.
    """

    name: str
    matrix: list[Path]
    clinical: list[Path] = field(default_factory=list)
    tables: dict[str, Path] = field(default_factory=dict)
    nearby: list[Path] = field(default_factory=list)
    platforms: dict[str, Path] = field(default_factory=dict)
    sample_sheet: Path | None = None
    sequenced: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    cdf: Path | None = None
    tx2gene: Path | None = None
    rivals: list["StudyFiles"] = field(default_factory=list, repr=False)
    closed: bool = False
    keep: list[str] = field(default_factory=list)
    others: list["StudyFiles"] = field(default_factory=list)

    @property
    def by_sample(self) -> bool:
        return len(self.matrix) > 1

    @property
    def label(self) -> str:
        """The name that may tell its measure."""
        return stem(self.matrix[0])

    def attach(self, role: str, path: Path) -> None:
        """Add a file that goes with the matrix. Only clinical tables may be several."""
        if role in ("clinical", "cls"):
            self.clinical.append(path)
        elif role == "platform":
            self.platforms.setdefault("", path)
        else:
            self.tables.setdefault(role, path)

    def read(
        self,
        sheet: str | None = None,
        decimal: str | None = None,
        cdf: PathLike | None = None,
        measure: str | None = None,
    ) -> dict[str, RawStudy]:
        """The matrices by study name: the file's, unless it holds several studies."""
        chosen = self._in_measure(measure)
        named = measure and not chosen.by_sample and names_measure(chosen.label, measure)
        parts = chosen._parts(sheet, decimal, cdf or self.cdf, None if named else measure)
        for raw in parts:
            if self.others:
                self._note_choice(chosen, raw)
            elif measure and not named and not any(map(_chooses_measure, raw.notes)):
                raw.notes.append(f"The file has one measure, so {measure!r} was not chosen.")
        if self.keep:
            parts[0].expression = parts[0].expression[self.keep]
        if len(parts) == 1:
            return {self.name: parts[0]}
        names = [f"{self.name}-{raw.part}" if raw.part.isdigit() else raw.part for raw in parts]
        if len(set(names)) < len(names):
            names = [f"{name}-{number}" for number, name in enumerate(names, start=1)]
        return dict(zip(names, parts, strict=True))

    def _in_measure(self, measure: str | None) -> "StudyFiles":
        """The table whose name has ``measure``, or else the files that hold each sample's."""
        if not measure or not self.others:
            return self
        tables = {table.label: table for table in (self, *self.others)[::-1] if not table.by_sample}
        by_sample = [table for table in (self, *self.others) if table.by_sample]
        if by_sample and not any(names_measure(label, measure) for label in tables):
            return by_sample[0]
        with naming(self.name):
            return tables[best_measure(list(tables)[::-1], measure)]

    def _note_choice(self, chosen: "StudyFiles", raw: RawStudy) -> None:
        names = {t: t.matrix[0].name + " and its like" * t.by_sample for t in (self, *self.others)}
        name = names.pop(chosen)
        note = advising(
            f"Took {name}, and not {some(names.values(), 4)}, of the same samples.",
            "profile chosen",
            argument="measure",
            advice="For another, pass a word of its name as measure=.",
            file=name,
            others=list(names.values()),
        )
        raw.notes.insert(0, note)
        raw.trust_counts(chosen.label)

    def _parts(
        self, sheet: str | None, decimal: str | None, cdf: PathLike | None, measure: str | None
    ) -> list[RawStudy]:
        with reading(self.matrix[0]) as first:
            kind = identify(first)
        if kind == "cel":
            return [read_arrays(self.matrix, cdf)]
        if kind == "rcc":
            return [read_lanes(self.matrix)]
        if self.by_sample or self.sample_sheet:
            return [read_by_sample(self.matrix, measure, self.sample_sheet)]
        return read_raw(self.matrix[0], sheet=sheet, decimal=decimal, measure=measure)

    @cached_property
    def samples(self) -> pd.Index:
        """The names that may be its samples; none if it cannot be read."""
        if self.by_sample:
            return as_text(sample_names(self.matrix))
        with suppress(InputError):
            if len(names := column_names(self.matrix[0])):
                return names
            parts = self.read().values()
            names = (
                min(unannotated(raw.expression), raw.expression.index, key=len) for raw in parts
            )
            return as_text(chain.from_iterable(names))
        return as_text([])

    def claimed(self, samples: pd.Index) -> list[str]:
        """The rivals that also have most of these samples. An accession is no clash."""
        if samples.str.match(_ACCESSION).all():
            return []
        return [
            rival.name
            for rival in self.rivals
            if rival is not self and not rival.clinical
            if samples.isin(rival.samples).sum()
            >= max(1, min(len(samples), len(rival.samples)) / 2)
        ]


def _chooses_measure(note: str) -> bool:
    return isinstance(note, Note) and "measure" in note.facts


def symbols_from(hgnc: PathLike | pd.Series | bool | None) -> pd.Series | None:
    """The lookup that the ``hgnc`` argument asks for."""
    if isinstance(hgnc, pd.Series):
        return hgnc
    if hgnc is None or isinstance(hgnc, bool):
        return read_hgnc() if hgnc else None
    return read_hgnc(hgnc)


def assemble(
    name: str,
    raw: RawStudy,
    files: StudyFiles,
    *,
    clinical: Table | Sequence[Table] | None = None,
    platform: Table | bool | None = None,
    tables: Mapping[str, Table] | None = None,
    tx2gene: Table | bool | None = None,
    hgnc: PathLike | pd.Series | bool | None = None,
    decimal: str | None = None,
    log: bool | str = "auto",
    samples_in: str = "auto",
    **options: Any,
) -> list[Study]:
    """Prepare a raw matrix with the files that go with it. Arguments overrule ``files``."""
    notes = [*files.notes, *raw.notes]
    described = _clinical_tables(name, raw, files, clinical, decimal, notes)
    probes = _platform(raw, files, platform, notes)
    extras = {
        kind: _feature_table(table, files.sequenced, notes)
        for kind, table in {**files.tables, **(tables or {})}.items()
    }
    symbols = symbols_from(hgnc)
    with naming(str(files.matrix[0] if len(files.matrix) == 1 else name)):
        values = _genes(raw, files, tx2gene, notes)
        if samples_in == "auto":
            samples_in = raw.samples_in
        if samples_in == "auto":
            _check_is_matrix(values, described)
        if probes is not None:
            values = name_probes(values, probes, notes)
        return prepare_studies(
            name,
            values,
            described,
            log=raw.log if log == "auto" else log,
            samples_in=samples_in,
            symbols=symbols,
            tables=extras,
            notes=notes,
            **{"simulated": raw.simulated, **options},
        )


def _check_is_matrix(values: pd.DataFrame, clinical: list[pd.DataFrame]) -> None:
    """Refuse a plain table that is clinical, or whose samples may be on either side."""
    columns, known = as_text(values.columns), known_samples(clinical)
    axis = samples_axis(values.index, columns, known)[0]
    genes = axis == "rows" and has_genes(columns)
    if values.shape[1] < 200 and not genes:
        plain = axis == "rows" or all(kind.kind == "f" for kind in values.dtypes)
        table = values if plain else split_rows(values, [])[0]
        numbers, _ = split_annotation(table, [])
        words = [name for name in values if name not in numbers and not is_annotation(name)]
        worded = words and len(words) >= numbers.shape[1] and axis != "columns"
        if find_endpoints(distinct_columns(values)) or worded or numbers.empty:
            raise InputError(
                f"It looks like a clinical table ({some(values.columns, 4)}), not expression.",
                argument="clinical",
                advice="Pass it as clinical=, beside a matrix.",
            )
    wide = values.shape[1] > max(_MANY_SAMPLES, len(values))
    if wide and not axis:
        raise InputError(
            f"Nothing shows whether its rows ({some(values.index)}) or its columns "
            f"({some(values.columns)}) are the samples.",
            argument="samples_in",
            advice="Pass samples_in='rows' or 'columns'.",
        )


def _clinical_tables(
    name: str,
    raw: RawStudy,
    files: StudyFiles,
    given: Table | Sequence[Table] | None,
    decimal: str | None,
    notes: list[str],
) -> list[pd.DataFrame]:
    samples = unannotated(raw.expression)
    sources = files.clinical if given is None else given
    sources = sources if isinstance(sources, list | tuple) else [sources]
    tables = given_tables(sources, samples, decimal, notes)
    # Names such as S1 recur between studies, so only accessions add to a study's own table.
    accessions = samples.str.match(_ACCESSION).all()
    if given is None and files.nearby and (accessions or not tables):
        names = [samples, *patients_in(raw.clinical), as_text(raw.expression.index[:2000])]
        tables += nearby_tables(files.nearby, name, names, files.claimed, decimal, notes)
        if not tables and raw.clinical is None:
            text = (
                f"No clinical data: {some(path.name for path in files.nearby)} does not name this "
                f"study's samples ({some(samples)})."
            )
            notes.append(Note(text, "no clinical data"))
    return tables if raw.clinical is None else [*tables, raw.clinical]


def _genes(
    raw: RawStudy, files: StudyFiles, given: Table | bool | None, notes: list[str]
) -> pd.DataFrame:
    """The matrix with any transcripts summed into genes."""
    # The folder's table serves only the studies that can use it.
    fits = raw.transcripts or identifier_kind(as_text(raw.expression.index[:500])) == "Ensembl IDs"
    source = (files.tx2gene if fits else None) if given is None or given is True else given
    if source is False or (source is None and not raw.transcripts):
        return raw.expression
    mapping = None if source is None else read_tx2gene(source)
    listed = mapping is not None and raw.expression.index.isin(mapping.index).mean() > 0.5
    if raw.transcripts or listed or are_transcripts(raw.expression.index):
        if not raw.transcripts and raw.expression.select_dtypes("number").max().max() < LARGEST_LOG:
            raise InputError(
                "Logarithms cannot be summed into genes.",
                argument="tx2gene",
                advice="Pass tx2gene=False.",
            )
        return sum_transcripts(raw.expression, mapping, notes)
    return raw.expression if mapping is None else with_symbols(raw.expression, mapping)


def _platform(
    raw: RawStudy, files: StudyFiles, given: Table | bool | None, notes: list[str]
) -> pd.DataFrame | None:
    if isinstance(given, pd.DataFrame):
        return given
    if given is False:
        return None
    if given is not None and given is not True and not is_accession(given):
        return read_platform(given, raw.accession)
    path = files.platforms.get("") or files.platforms.get(raw.accession)
    table = raw.platform if path is None else read_platform(path, raw.accession)
    if table is not None and platform_genes(table).shape[1]:
        return table
    # A sister platform has the same probes. Numbers would match any platform, so they do not count.
    rows = as_text(raw.expression.index)
    for other in files.platforms.values() if identifier_kind(rows[:500]) == "probe IDs" else ():
        genes = platform_genes(table := read_platform(other))
        if genes.shape[1] and rows.isin(genes.index).sum() > min(len(rows), len(genes)) / 2:
            notes.append(f"Named the probes by {other.name}, which lists them.")
            return table
    if raw.accession:
        note = advising(
            f"The rows keep the names that platform {raw.accession} gives them.",
            "genes unnamed",
            argument="platform",
            advice="If they are probes, pass a table of their genes as platform=, or put its file "
            "in the folder.",
            platform=raw.accession,
        )
        notes.append(note)
    return None


def is_accession(platform: object) -> bool:
    return isinstance(platform, str) and bool(re.fullmatch(r"GPL\d+", platform))


def _feature_table(source: Table, sequenced: list[str], notes: list[str]) -> pd.DataFrame:
    if isinstance(source, pd.DataFrame):
        return source
    with reading(source) as file:
        listed = identify(file) == "maf"
    return mutated_genes(source, notes, sequenced) if listed else read_matrix(source)

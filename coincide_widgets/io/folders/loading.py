"""Reading one study, or every study of a folder."""

import inspect
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from ...core.data.collection import Collection
from ...core.data.splitting import named_parts
from ...core.data.study import Study
from ...core.errors import InputError
from ...core.prepare.text import as_list, some
from ...core.runtime.memory import release_freed
from ...core.runtime.progress import stage
from ..calls import call_text
from ..files import PathLike, extension, reading, stem
from ..formats.detection import identify
from ..formats.raw import RawStudy
from .archives import unpack
from .scanning import Contents, name_and_role, scan, with_namesakes
from .studies import READ_OPTIONS, StudyFiles, Table, assemble, is_accession, symbols_from

Options = Mapping[str, Any]


@contextmanager
def opened(path: PathLike, *, namesakes: bool = False) -> Iterator[Contents]:
    """The contents of a folder, an archive, or a single file with or without its ``namesakes``."""
    with reading(path) as place:
        if not place.exists():
            raise InputError("There is no such file or folder. Check the path.")
        archive = place.is_file() and identify(place) == "archive"
    if archive:
        with tempfile.TemporaryDirectory() as scratch:
            yield scan(innermost(unpack(place, Path(scratch) / stem(place))))
    elif place.is_dir():
        yield scan(place)
    else:
        study = StudyFiles(name_and_role(place)[0] or stem(place), [place])
        yield Contents([with_namesakes(study) if namesakes else study])


def innermost(folder: Path) -> Path:
    """Archives usually wrap their files in one folder."""
    entries = [entry for entry in folder.iterdir() if not entry.name.startswith(".")]
    return innermost(entries[0]) if len(entries) == 1 and entries[0].is_dir() else folder


def _defaults() -> dict[str, Any]:
    """The options of one study, which `read_study` defines."""
    parameters = inspect.signature(read_study).parameters
    return {key: p.default for key, p in parameters.items() if key not in ("path", "name", "part")}


def options_given(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Among a function's arguments, the options of a study that are not at their defaults."""
    return {
        key: arguments[key]
        for key, default in _defaults().items()
        if type(arguments[key]) is not type(default) or arguments[key] != default
    }


def read_files(files: StudyFiles, settings: Options) -> dict[str, RawStudy]:
    return files.read(*map(settings.get, READ_OPTIONS))


def prepare_study(name: str, raw: RawStudy, files: StudyFiles, settings: Options) -> Study:
    return _prepare_parts(name, raw, files, settings)[0]


def _prepare_parts(name: str, raw: RawStudy, files: StudyFiles, settings: Options) -> list[Study]:
    own = {k: v for k, v in settings.items() if k == "decimal" or k not in READ_OPTIONS}
    return assemble(name, raw, files, **own)


def read_study(
    path: PathLike,
    clinical: Table | Sequence[Table] | None = None,
    platform: Table | bool | None = None,
    *,
    name: str | None = None,
    part: str | None = None,
    tx2gene: Table | bool | None = None,
    cdf: PathLike | None = None,
    measure: str | None = None,
    sheet: str | None = None,
    decimal: str | None = None,
    samples_in: str = "auto",
    log: bool | str = "auto",
    hgnc: PathLike | pd.Series | bool | None = None,
    exclude: Mapping[str, Iterable[Any]] | None = None,
    endpoints: Mapping[str, Mapping[str, Any] | None] | bool = True,
    time_unit: str = "",
    event_values: Iterable[Any] = (),
    tables: Mapping[str, Table] | None = None,
    simulated: bool | None = None,
) -> Study:
    """Read and prepare one study.

    Parameters
    ----------
    path
        An expression file of any supported format, or one study's folder or archive.
    clinical
        A clinical table or a list of them: paths or DataFrames.
    platform
        A table of probes and their genes. ``False`` keeps the probes.
    name
        The study's name. By default the file's.
    part
        Which study to take from a file or folder that holds several.
    tx2gene
        A table of transcripts and their genes. By default the folder's ``tx2gene`` or ``t2g``
        file, RSEM's own column or GENCODE's names. ``False`` keeps the transcripts.
    cdf
        The CDF file of the chip, for CEL files.
    measure
        Which of a pipeline's files, a table's columns or R's assays to take, by a word of its
        name, such as ``"tpm"``. By default counts, or for proteins LFQ intensities.
    sheet, decimal
        A workbook's sheet, and the decimal mark where ``1,234`` could be read in two ways.
    hgnc
        ``True`` to download HGNC's table of current symbols, or the path of your copy. A copy in
        the folder is used unasked. Unmatched symbols stay, and unmatched IDs are dropped.
    tables
        Further tables by kind, as paths or DataFrames: ``{"mutations": "A.maf"}``.
    samples_in, log, exclude, endpoints, time_unit, event_values, simulated
        As in `Study`.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "A.csv")
    ...     _ = path.write_text("gene,P1,P2\\nTP53,7.1,6.4\\nESR1,9.5,3.2\\n")
    ...     read_study(path).headline()
    'Study A: 2 genes × 2 samples.'
    """
    options = options_given(locals())
    with opened(path) as contents:
        candidates = [files for files in contents.studies if files.name == part] or contents.studies
        parts: dict[str, tuple[RawStudy, StudyFiles]] = {}
        for files in candidates:
            read = read_files(files, options) if len(candidates) == 1 else {}
            parts |= {key: (raw, files) for key, raw in read.items()}
        names = list(parts) or [files.name for files in candidates[len(candidates) == 1 :]]
        chosen = [key for key in parts if part in (None, key, parts[key][0].part)]
        if is_accession(platform):
            chosen = [key for key in chosen if parts[key][0].accession == platform]
        if not names:
            raise InputError(f"{path}: {_NO_STUDY}")
        if len(chosen) != 1:
            raise InputError(
                f"{path}: It holds {some(names, 40)}. Choose one with part=, or read all with load."
            )
        return prepare_study(
            name or chosen[0], *parts[chosen[0]], {"hgnc": contents.hgnc, **options}
        )


_NO_STUDY = (
    "It holds no expression data. Give matrices such as A.expression.tsv, GEO, GCT or cBioPortal "
    "files, counts, or an ExpressionSet or SummarizedExperiment."
)


def load(
    folder: PathLike,
    only: Iterable[str] | None = None,
    *,
    study_key: str | None = None,
    options: Mapping[str, Options] | None = None,
    clinical: Table | Sequence[Table] | None = None,
    platform: Table | bool | None = None,
    tx2gene: Table | bool | None = None,
    cdf: PathLike | None = None,
    measure: str | None = None,
    sheet: str | None = None,
    decimal: str | None = None,
    samples_in: str = "auto",
    log: bool | str = "auto",
    hgnc: PathLike | pd.Series | bool | None = None,
    exclude: Mapping[str, Iterable[Any]] | None = None,
    endpoints: Mapping[str, Mapping[str, Any] | None] | bool = True,
    time_unit: str = "",
    event_values: Iterable[Any] = (),
    tables: Mapping[str, Table] | None = None,
    simulated: bool | None = None,
) -> Collection:
    """Read every study of a folder, which may mix formats.

    Parameters
    ----------
    folder
        A folder, an archive, or one file with the tables beside it that carry its name.
        Clinical tables, a table of transcripts and a CDF may lie in a subfolder named like
        ``clinical`` or ``ref``. A damaged matrix stops the load; ``only`` reads the others.
    only
        The names of the studies to read, in the order wanted.
    study_key
        A clinical column, such as the recruiting centre, each of whose values makes a study.
    options
        Arguments of `read_study` by study name: ``{"A": {"time_unit": "days"}}``.
    clinical, platform, ...
        Arguments of `read_study` for every study, such as ``hgnc=True``.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     for name in ("A.expression.csv", "B.expression.csv"):
    ...         _ = pathlib.Path(folder, name).write_text("gene,P1,P2\\nTP53,7,6.4\\nESR1,9,3.2\\n")
    ...     load(folder).names
    ['A', 'B']
    """
    shared = options_given(locals())
    only = None if only is None else as_list(only)
    with opened(folder, namesakes=True) as contents:
        studies = read_contents(contents, str(folder), only, options or {}, shared, study_key)
    source = call_text(
        "cw.load", folder, only=only, study_key=study_key, options=options or None, **shared
    )
    return Collection(studies, source=source, notes=contents.notes)


def read_contents(
    contents: Contents,
    place: str,
    only: list[str] | None,
    options: Mapping[str, Options],
    shared: Options,
    study_key: str | None = None,
) -> list[Study]:
    """The prepared studies of a scanned folder."""
    known = sorted(_defaults())
    if unknown := [key for own in options.values() for key in own if key not in known]:
        raise InputError(f"There is no option {some(unknown)}. Choose from {some(known, 20)}.")
    shared = {**shared, "hgnc": symbols_from(shared.get("hgnc", contents.hgnc))}
    names = [files.name for files in contents.studies]
    # Only opening an R or SOFT file shows the names of the studies in it.
    search = only is None or not set(only) <= set(names)
    studies: list[tuple[str, list[Study]]] = []
    with stage("Reading studies") as advance:
        for done, files in enumerate(contents.studies):
            several = extension(files.matrix[0]) in ("rda", "rdata", "rds", "soft")
            if only is not None and files.name not in only and not (search and several):
                continue
            settings = {**shared, **options.get(files.name, {})}
            try:
                parts = read_files(files, settings)
            except InputError as error:
                if only is None and len(contents.studies) > 1:
                    raise InputError(f"{error} To read the rest, name them with only=.") from error
                if only is None or files.name in only:
                    raise
                contents.notes.append(f"{files.matrix[0].name} could not be read.")
                continue
            if not parts:
                contents.notes.append(f"{files.matrix[0].name} holds no expression data.")
            names += parts
            for name, raw in parts.items():
                if only is None or name in only or files.name in only:
                    own = {**settings, **options.get(name, {}), "study_key": study_key}
                    studies.append((name, _prepare_parts(name, raw, files, own)))
                advance(done / len(contents.studies))
    pa.default_memory_pool().release_unused()  # or the parser keeps its buffers for good
    release_freed()
    if names and (unknown := [name for name in [*(only or []), *options] if name not in names]):
        raise InputError(f"{place} has no study {some(unknown)}. Choose from {some(names, 40)}.")
    if not studies:
        raise InputError(f"{place}: {_NO_STUDY} {' '.join(contents.notes)}".strip())
    order = {name: position for position, name in enumerate(only or [])}
    return named_parts(sorted(studies, key=lambda pair: order.get(pair[0], len(order))), study_key)

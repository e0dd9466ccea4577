"""Public studies and gene sets by name."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from statistics import median
from typing import Any

import pandas as pd

from ...core.data.collection import Collection
from ...core.data.notes import Note
from ...core.data.study import Study
from ...core.errors import InputError
from ...core.prepare.text import as_list, some
from ..calls import call_text
from ..files import PathLike, read_bytes, read_text
from ..folders.archives import DamagedArchive, unpack
from ..folders.loading import Options, innermost, options_given, read_contents
from ..folders.scanning import Contents, scan
from ..folders.studies import StudyFiles, Table, is_accession
from ..formats.gene_sets import NotedGeneSets, read_gene_sets
from . import addresses
from .downloads import download, of_format
from .geo_downloads import geo_files

CURATED = ("ovarian", "breast")
# The CoINcIDE authors kept studies of 40 samples and 10,000 genes, about this share of the usual.
_FEWEST_SAMPLES = 40
_LEAST_GENE_SHARE = 0.6


def fetch(
    name: str,
    only: Iterable[str] | None = None,
    *,
    everything: bool = False,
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
) -> Collection | NotedGeneSets:
    """Download public data once, and read it.

    Parameters
    ----------
    name
        ``"ovarian"`` or ``"breast"`` for a curated collection, a GEO series or DataSet such as
        ``"GSE2034"``, a cBioPortal study such as ``"brca_metabric"``, a TCGA cohort such as
        ``"TCGA-BRCA"``, ``"hallmark"`` or ``"reactome"``.
    only, study_key, options, clinical, ...
        As in `load`.
    everything
        Keep a curated collection's small studies and gene panels, which are otherwise left out.

    Returns
    -------
    Collection, or for ``"hallmark"`` and ``"reactome"`` a mapping of set name to genes. The
    ``notes`` of either give the provider's terms.

    Examples
    --------
    >>> fetch("ovarian", only=["GSE9891", "TCGA"]).names  # doctest: +SKIP
    ['GSE9891', 'TCGA']
    """
    shared = options_given(locals())
    key, only = str(name).strip().lower(), None if only is None else as_list(only)
    if key in addresses.GENE_SETS:
        sets = read_gene_sets(download(addresses.GENE_SETS[key], "gene-sets", check=_gene_sets))
        sets.source, sets.notes = call_text("cw.fetch", key), (*sets.notes, _terms(key))
        return sets

    def own_genes(study: str) -> bool:
        given = (options or {}).get(study, {}).get("platform", platform)
        return not (given is None or given is True or is_accession(given))

    contents = downloaded(name, only, own_genes)
    studies = read_contents(contents, key, only, options or {}, shared)
    if key in CURATED and only is None and not everything:
        studies = large_studies(studies, contents.notes)
    given = {"only": only, "everything": everything or None, "options": options, **shared}
    source = call_text("cw.fetch", name, study_key=study_key, **given)
    return Collection(studies, study_key=study_key, source=source, notes=contents.notes)


def downloaded(
    name: str, only: list[str] | None = None, own_genes: Callable[[str], bool] = lambda _: False
) -> Contents:
    """The files of a public collection or study, not yet read."""
    key = str(name).strip().lower()
    if key in CURATED:
        provider, contents = key, _ovarian(only) if key == "ovarian" else _breast()
    elif re.fullmatch(r"g(?:se|ds)\d+", key):
        provider, contents = "GEO", geo_files(key.upper(), only, own_genes)
    elif key.startswith("tcga-"):
        provider, contents = "Xena", _xena(key.upper())
    elif re.fullmatch(r"[a-z0-9]+(?:_[a-z0-9]+)+", key):
        folder = _unpacked(addresses.CBIOPORTAL.format(key), "cbioportal", key)
        provider, contents = "cBioPortal", scan(folder)
    else:
        raise InputError(
            f"There is nothing to fetch called {name!r}. Use 'ovarian', 'breast', 'hallmark', "
            "'reactome', a GEO accession such as 'GSE2034', a TCGA cohort such as 'TCGA-BRCA' or "
            "a cBioPortal ID such as 'brca_metabric'."
        )
    contents.notes.append(_terms(provider))
    return contents


def _terms(provider: str) -> Note:
    return Note(addresses.TERMS[provider], "licence", provider=provider)


def _gene_sets(path: Path) -> None:
    if not re.match(r"[^\t\n]+\t[^\t\n]*\t\S", read_text(path)):
        raise InputError("It is not a GMT file.")


def large_studies(studies: list[Study], notes: list[str]) -> list[Study]:
    fewest_genes = _LEAST_GENE_SHARE * median(len(study.expression) for study in studies)
    small = [
        study.name
        for study in studies
        if len(study.expression) < fewest_genes or study.expression.shape[1] < _FEWEST_SAMPLES
    ]
    if len(small) in (0, len(studies)):
        return studies
    text = (
        f"Left out, with under {_FEWEST_SAMPLES} samples or {fewest_genes:,.0f} genes: "
        f"{', '.join(small)}. everything=True keeps them."
    )
    notes.append(Note(text, "studies left out", studies=small))
    return [study for study in studies if study.name not in small]


def _ovarian(only: list[str] | None) -> Contents:
    known = addresses.OVARIAN_MD5
    if unknown := [name for name in only or [] if name not in known]:
        raise InputError(
            f"There is no ovarian study {some(unknown)}. Choose from {some(known, 40)}."
        )
    files = {
        name: download(
            addresses.OVARIAN.format(name), "ovarian", check=of_format("r"), md5=known[name]
        )
        for name in only or known
    }
    return Contents([StudyFiles(name, [path]) for name, path in files.items()])


def _unpacked(address: str, provider: str, name: str) -> Path:
    """An archive's folder. An archive that does not unpack is not kept."""
    archive = download(address, provider, check=of_format("archive"))
    folder = archive.with_name(name)
    try:
        return innermost(folder if folder.is_dir() else unpack(archive, folder))
    except DamagedArchive as error:
        archive.replace(archive.with_name(f"{archive.name}.unreadable"))
        raise InputError(f"{address} gave a damaged archive. Try again later.") from error


def _breast() -> Contents:
    # Each ExpressionSet carries its rows of the archive's clinicalData.rda.
    folder = _unpacked(addresses.BREAST, "breast", "curatedBreastData")
    return Contents([StudyFiles("breast", [folder / "curatedBreastDataExprSetList.rda"])])


def _xena(name: str) -> Contents:
    cohort = name.removeprefix("TCGA-")
    if cohort not in addresses.TCGA_COHORTS:
        raise InputError(
            f"There is no TCGA cohort {cohort}. Choose from {some(addresses.TCGA_COHORTS, 40)}."
        )
    matrix, *clinical = (
        download(address.format(cohort), f"xena/{name}", file, check=_of_tcga_samples)
        for file, address in addresses.XENA.items()
    )
    return Contents([StudyFiles(name, [matrix], clinical)])


def _of_tcga_samples(path: Path) -> None:
    if not re.search(rb"\tTCGA-|\nTCGA-\S+\t", read_bytes(path, 1 << 16)):
        raise InputError("It is not a table of TCGA samples.")

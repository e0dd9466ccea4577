"""GEO's series and DataSets, with their platforms, and NCBI's counts for RNA-seq series."""

import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from ...core.data.notes import Note, advising
from ...core.errors import InputError
from ...core.prepare.text import some
from ..files import read_bytes, read_text, reading
from ..folders.scanning import Contents, name_and_role
from ..folders.studies import StudyFiles
from ..formats.detection import read_platform
from ..formats.geo import series_platform, series_samples
from . import addresses
from .downloads import NotOnServer, cache_folder, download, of_format


def geo_files(accession: str, only: list[str] | None, own_genes: Callable[[str], bool]) -> Contents:
    """``own_genes`` says, by a study's name, whether it needs no platform from GEO."""
    address, folder = addresses.geo_folder(accession), f"geo/{accession}"
    if accession.startswith("GDS"):
        path = download(f"{address}/soft/{accession}.soft.gz", folder, check=of_format("soft"))
        return Contents([StudyFiles(accession, [path])])
    contents, empty = Contents(), []
    for path in _series_matrices(accession, f"{address}/matrix/", folder, only):
        name = name_and_role(path)[0]
        with reading(path):
            platform = series_platform(read_text(path))
        if platform:
            platforms = {} if own_genes(name) else {platform: _platform(platform)}
            contents.studies.append(StudyFiles(name, [path], platforms=platforms))
        else:
            empty.append(path)
    unnamed = all(own_genes(name_and_role(path)[0]) for path in empty)
    counted = _counted(accession, empty, folder, unnamed) if empty else {}
    contents.studies += counted.values()
    for name in (name_and_role(p)[0] for p in empty if contents.studies and p not in counted):
        text = f"Left out {name}: it has no values, and NCBI has computed no counts for it."
        contents.notes.append(Note(text, "study left out", study=name))
    # Reading a series with no values is refused, with its supplementary files listed.
    contents.studies = contents.studies or [StudyFiles(name_and_role(p)[0], [p]) for p in empty]
    return contents


def _counted(
    accession: str, series: list[Path], folder: str, unnamed: bool
) -> dict[Path, StudyFiles]:
    """The series whose samples NCBI has counted, as it does for most human RNA-seq."""
    name = f"{accession}_raw_counts_GRCh38.p13_NCBI.tsv.gz"
    try:
        counts = download(
            addresses.GEO_COUNTS.format(accession, name), folder, name, check=_by_gene
        )
    except NotOnServer:
        return {}
    notes: list[str] = [Note("Took the counts that NCBI computed from the reads.", "NCBI counts")]
    try:
        platforms = {} if unnamed else {"": _gene_table()}
    except InputError as error:
        text = f"{error} The genes keep their Entrez IDs."
        note = advising(text, "genes unnamed", argument="hgnc", advice="hgnc=True names them.")
        platforms, notes = {}, [*notes, note]
    samples = set(re.findall(r"GSM\d+", _first_line(counts)))
    studies = {}
    for path in series:
        with reading(path):
            listed = series_samples(read_text(path)).index
        if own := [sample for sample in listed if sample in samples]:
            studies[path] = StudyFiles(
                name_and_role(path)[0], [counts], [path], platforms=platforms, notes=notes, keep=own
            )
    return studies


def _gene_table() -> Path:
    first, second = addresses.GEO_GENE_TABLES
    try:
        return download(first, "geo", addresses.GEO_GENES, check=_by_gene)
    except NotOnServer:
        return download(second, "geo", addresses.GEO_GENES, check=_by_gene)


def _first_line(path: Path) -> str:
    return read_bytes(path, 1 << 20).partition(b"\n")[0].decode("latin-1")


def _by_gene(path: Path) -> None:
    of_format("table")(path)
    if not _first_line(path).startswith("GeneID\t"):
        raise InputError("It is not a table of genes.")


def _series_matrices(
    accession: str, address: str, folder: str, only: list[str] | None
) -> list[Path]:
    """A series has one matrix for each platform, which its folder's listing names."""
    place = cache_folder() / folder
    by_hand = sorted(p for p in place.glob("*_series_matrix.txt*") if p.suffix != ".unreadable")
    if by_hand and not (place / "index.html").exists():
        return _asked_for(by_hand, only)
    pattern = rf"{accession}(?:-GPL\d+)?_series_matrix\.txt\.gz".encode()

    def names_in(listing: Path) -> list[str]:
        if not (names := re.findall(pattern, listing.read_bytes())):
            raise InputError("It lists no series matrix.")
        return sorted({name.decode() for name in names})

    try:
        listing = download(address, folder, "index.html", check=names_in)
    except InputError as error:
        cause = str(error).partition(" To go on by hand")[0]
        raise InputError(
            f"{accession} could not be listed; check that it is public. {cause} To go on by hand, "
            f"download the files at {address} and save them in {place}"
        ) from error
    check = of_format("series matrix")
    wanted = _asked_for([Path(name) for name in names_in(listing)], only)
    return [download(address + path.name, folder, check=check) for path in wanted]


def _asked_for(matrices: list[Path], only: list[str] | None) -> list[Path]:
    names = {name_and_role(path)[0]: path for path in matrices}
    if unknown := [name for name in only or [] if name not in names]:
        raise InputError(f"The series has no study {some(unknown)}. Choose from {some(names, 40)}.")
    return [names[name] for name in dict.fromkeys(only)] if only else matrices


def _platform(accession: str) -> Path:
    table, check = cache_folder() / "geo" / f"{accession}.soft", of_format("platform", "soft")
    if not table.exists():
        with suppress(NotOnServer):
            address = f"{addresses.geo_folder(accession)}/annot/{accession}.annot.gz"
            return download(address, "geo", check=check)
    # GEO annotates only the common platforms; the rest have their submitter's table.
    return download(addresses.GEO_TABLE.format(accession), "geo", table.name, check=_whole_table)


def _whole_table(path: Path) -> None:
    """GEO streams this table with no length, so only its end mark shows that it is whole."""
    of_format("platform", "soft")(path)
    read_platform(path)

"""The files of a cBioPortal study folder."""

import re
from pathlib import Path

from ..core.prepare.text import some
from .files import read_text, reading, stem
from .studies import StudyFiles

_EXPRESSION = re.compile(r"(?i)data_(?!mirna).*?(?:mrna|rna_seq|expression)")
_OWN = re.compile(r"data_|meta_")
_TABLES = {
    "mutations": r"data_mutations(?:_extended)?",
    "copy_number": r"data_cna(?:_discrete)?|data_log2_?cna|data_linear_cna",
}


def cbioportal_files(folder: Path, files: list[Path]) -> tuple[list[StudyFiles], list[Path]]:
    """The folder's cBioPortal study, if it has one, and the files that are not part of it."""
    profiles = [path for path in files if _EXPRESSION.match(path.name)]
    clinical = [path for path in files if re.match(r"data_(?:bcr_)?clinical", path.name)]
    marked = clinical or any(path.name == "meta_study.txt" for path in files)
    if not profiles or not marked:
        return [], files
    # Z-scores have lost each gene's level, and RNA-seq covers more genes than an array.
    profiles.sort(key=lambda p: ("zscore" in p.name.lower(), "seq" not in p.name.lower(), p.name))
    study = StudyFiles(folder.resolve().name, profiles[:1], clinical)
    if len(profiles) > 1:
        study.notes.append(
            f"Took {profiles[0].name}, and not {some((p.name for p in profiles[1:]), 5)}. "
            "For another profile, pass its file to read_study."
        )
    for kind, pattern in _TABLES.items():
        if found := [path for path in files if re.fullmatch(pattern, stem(path), re.IGNORECASE)]:
            study.tables[kind] = found[0]
    study.sequenced = _sequenced(folder / "case_lists" / "cases_sequenced.txt")
    used = [*profiles, *clinical, *study.tables.values()]
    if unread := [p.name for p in files if p.name.startswith("data_") and p not in used]:
        study.notes.append(f"Not read: {some(unread, 8)}.")
    return [study], [path for path in files if not _OWN.match(path.name)]


def _sequenced(case_list: Path) -> list[str]:
    if not case_list.is_file():
        return []
    with reading(case_list):
        return " ".join(re.findall(r"case_list_ids:(.*)", read_text(case_list))).split()

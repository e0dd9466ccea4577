"""The files that ``coincide run`` writes, told by their content from others of the same name."""

import re
from pathlib import Path

from ..core.errors import InputError
from ..core.prepare.text import some

_SIGNS = {
    "assignments.tsv": rb"study\tsample\tcluster\tsubtype\r?\n",
    "subtypes.tsv": rb"subtype\tpatients\tclusters\tstudies\tshape\r?\n",
    "edges.tsv": rb"source\ttarget\tweight\tfraction\tp\tnode_a\tnode_b\r?\n",
    "map.tsv": rb"study\tsample\tx\ty\tcluster\r?\n",
    "notes.tsv": rb"about\tnote\r?\n",
    "markers.tsv": rb"group\tgene\teffect\t.*\tdescriptive_fdr\tmarker\r?\n",
    "enrichment.tsv": rb"subtype\tset\teffect\t.*\tdescriptive_fdr\r?\n",
    "survival.tsv": rb"endpoint\t.*\tstratified_logrank_p\r?\n",
    "methods.txt": rb".*Analyses used coincide_widgets ",
    "report.html": rb'(?s).*<main id="cw-report">',
}
_HEAD_BYTES = 1 << 18


def is_result(path: Path) -> bool:
    if path.name not in _SIGNS or not path.is_file():
        return False
    with path.open("rb") as file:
        return re.match(_SIGNS[path.name], file.read(_HEAD_BYTES)) is not None


def prepare(folder: Path) -> None:
    """Make the folder, or refuse one in which a run would replace a file from elsewhere."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        taken = [name for name in _SIGNS if (folder / name).exists()]
        others = [name for name in taken if not is_result(folder / name)]
    except OSError as error:
        raise InputError(f"Cannot use the folder {folder}: {error.strerror}.") from error
    if others:
        raise InputError(
            f"{folder} holds {some(others, len(others))}, which coincide did not write and would "
            "replace. Give --out another folder."
        )


def remove_earlier_results(folder: Path, *, keeping: list[Path]) -> None:
    """A table that this run had nothing for must not linger as if it were this run's."""
    for path in {folder / name for name in _SIGNS}.difference(keeping):
        if is_result(path):
            path.unlink()

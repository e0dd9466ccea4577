"""Loading a folder of tab-separated studies."""

from pathlib import Path

import pandas as pd

from ..core.collection import Collection
from ..core.study import Study


def read_matrix(path):
    return pd.read_csv(path, sep="\t", index_col=0)


def read_study(path, clinical=None, platform=None, *, log="auto", tables=None):
    table = None if clinical is None else read_matrix(clinical)
    return Study(Path(path).name.split(".")[0], read_matrix(path), table, log=log, tables=tables)


def read_gene_sets(path):
    rows = [line.split("\t") for line in Path(path).read_text().splitlines()]
    return {row[0]: list(dict.fromkeys(filter(None, row[2:]))) for row in rows}


def load(folder, only=None):
    root = Path(folder)
    studies = []
    for name in only or sorted(p.name.split(".")[0] for p in root.glob("*.expression.*")):
        files = {p.name.split(".")[1]: p for p in root.glob(f"{name}.*")}
        path, clinical = files.pop("expression"), files.pop("clinical", None)
        studies.append(
            read_study(path, clinical, tables={k: read_matrix(p) for k, p in files.items()})
        )
    return Collection(studies, source=f"cw.load({str(folder)!r}, only={only!r})")

"""Reading and preparing a study, against pandas reading the same file and no more."""

import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

import coincide_widgets as cw
from benchmarks.command_line import command_for
from benchmarks.measuring import row, seconds


def _simulated(genes, samples, *, counts=False):
    rng = np.random.default_rng(0)
    values = rng.normal(7, 2, (genes, 1)) + rng.normal(0, 0.7, (genes, samples))
    values = rng.poisson(2**values) if counts else values.round(3)
    table = pd.DataFrame(values).rename(index="GENE{}".format, columns="sample{}".format)
    return table.rename_axis("gene")


def _compare(work, table, target=None, **dialect):
    dialect = {"sep": "\t", **dialect}
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "study.txt.gz"
        table.to_csv(path, compression={"method": "gzip", "compresslevel": 1}, **dialect)
        ours = seconds(lambda: cw.read_study(path), 2)
        peer = seconds(lambda: pd.read_csv(path, index_col=0, **dialect), 2)
    work = f"Read and prepare {len(table):,} × {table.shape[1]:,} gzipped {work}"
    return row(work, ours, "`pandas.read_csv`", peer, target)


def _folder():
    """``cw.load`` of plain files at paper scale, in processor time."""
    with tempfile.TemporaryDirectory() as name:
        command_for(Path(name), 1, 15_000)
        start = time.process_time()
        cw.load(name)
        middle = time.process_time()
        for file in Path(name).glob("*.expression.tsv"):
            pd.read_csv(file, sep="\t", index_col=0)
        peer = time.process_time() - middle
    work = "Load 24 studies, 3,105 patients × 15,000 genes, from plain TSV (processor time)"
    return row(work, middle - start, "`pandas.read_csv`", peer, 1)


def run() -> list[dict]:
    return [
        _compare("log values", _simulated(20_000, 1_000), target=1 / 1.5),
        _compare("counts", _simulated(60_000, 200, counts=True)),
        _compare("values with decimal commas", _simulated(20_000, 200), sep=";", decimal=","),
        _folder(),
    ]

"""Reading and preparing a study, against pandas reading the same file and no more."""

import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

import coincide_widgets as cw


def _simulated(genes, samples, *, counts=False):
    rng = np.random.default_rng(0)
    values = rng.normal(7, 2, (genes, 1)) + rng.normal(0, 0.7, (genes, samples))
    values = rng.poisson(2**values) if counts else values.round(3)
    table = pd.DataFrame(values).rename(index="GENE{}".format, columns="sample{}".format)
    return table.rename_axis("gene")


def _seconds(work):
    times = []
    for _ in range(2):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def _compare(work, table, target=None, **dialect):
    dialect = {"sep": "\t", **dialect}
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "study.txt.gz"
        table.to_csv(path, compression={"method": "gzip", "compresslevel": 1}, **dialect)
        ours = _seconds(lambda: cw.read_study(path))
        peer = _seconds(lambda: pd.read_csv(path, index_col=0, **dialect))
    return {
        "work": f"Read and prepare {len(table):,} × {table.shape[1]:,} gzipped {work}",
        "peer": "pandas.read_csv",
        "ours_s": ours,
        "peer_s": peer,
        "ratio": peer / ours,
        "target": target,
    }


def run() -> list[dict]:
    return [
        _compare("log values", _simulated(20_000, 1_000), target=1 / 1.5),
        _compare("counts", _simulated(60_000, 200, counts=True)),
        _compare("values with decimal commas", _simulated(20_000, 200), sep=";", decimal=","),
    ]

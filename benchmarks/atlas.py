"""Opening the explorer on a simulated atlas, beside scanpy's usual steps on the same matrix."""

import subprocess
import sys
import time

import numpy as np

import coincide_widgets as cw
from benchmarks.measuring import peak_while, row, timed
from benchmarks.opening import moments_of

SEED = 41


def by_scanpy(studies):
    # The first import after an install compiles for a minute, which is not its usual time.
    subprocess.run([sys.executable, "-c", "import umap"], check=True)
    import scanpy as sc

    data = sc.AnnData(np.vstack([study.expression.to_numpy(np.float32).T for study in studies]))
    start = time.perf_counter()
    sc.pp.pca(data)
    sc.pp.neighbors(data, transformer="sklearn")  # exact, and needs no compiling
    sc.tl.leiden(data, flavor="igraph", n_iterations=2)
    sc.tl.umap(data)
    return time.perf_counter() - start


def run():
    studies = cw.simulate.atlas(seed=SEED)
    seconds, peak = peak_while(lambda: moments_of(studies))
    found = timed(cw.discover, cw.simulate.atlas(seed=SEED))[0]
    peer = "scanpy's PCA, neighbours, Leiden and UMAP", by_scanpy(studies)
    return [
        row(f"Opening an atlas; its peak is {peak:,.0f} MB", seconds["all"], *peer, 1),
        row("The same, until a first map", seconds["_map"], *peer, 4),
        row("`discover` on it, with sample QC", found),
    ]

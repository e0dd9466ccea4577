"""Consensus clustering against scikit-learn and R, discover and its evidence, and growth."""

import multiprocessing
import resource
import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from joblib import Parallel, cpu_count, delayed, parallel_config
from sklearn.cluster import KMeans

import coincide_widgets as cw
from benchmarks.measuring import row, timed
from coincide_widgets.core.simulate.general import PAPER_SIZES
from coincide_widgets.core.subtypes.network.consensus import SUBSAMPLE_SHARE, cluster_each
from coincide_widgets.core.subtypes.settings import Settings

RESAMPLES, STARTS, MAX_K = 500, 15, 10

# The package's own k-means runs one start, so it is given R's kmeans with as many as ours.
R_SCRIPT = f"""
suppressMessages(library(ConsensusClusterPlus))
pdf(NULL)
resamples <- as.integer(commandArgs(TRUE))
matrices <- lapply(list.files(pattern = "csv$"), function(f) as.matrix(read.csv(f)))
plain <- stats::kmeans
starts <- function(x, k, ...) plain(x, k, iter.max = 20, nstart = {STARTS})
algorithm <- ConsensusClusterPlus:::ccRun
environment(algorithm) <- list2env(list(kmeans = starts), parent = environment(algorithm))
for (reps in resamples) cat(system.time(for (m in matrices) suppressWarnings(suppressMessages(
  algorithm(m, maxK = {MAX_K}, repCount = reps, pItem = {SUBSAMPLE_SHARE}, pFeature = 1,
            clusterAlg = "km", distance = "euclidean", verbose = FALSE))))[["elapsed"]], "")
"""


def ours(matrices):
    settings = Settings(resamples=RESAMPLES, starts=STARTS, max_k=MAX_K)
    return timed(cluster_each, matrices, settings)[0]


def one_resample(samples, seed):
    drawn = np.random.default_rng(seed).permutation(samples)[: int(SUBSAMPLE_SHARE * len(samples))]
    for k in range(2, MAX_K + 1):
        KMeans(k, init="random", n_init=STARTS, max_iter=20, random_state=seed).fit(drawn)


def scikit_learn(matrices, resamples):
    """A KMeans loop with one process a core, which is faster than its own threads."""
    arrays = sorted((matrix.to_numpy().T for matrix in matrices.values()), key=len, reverse=True)
    with parallel_config("loky", inner_max_num_threads=1), Parallel(-1) as pool:
        pool(delayed(one_resample)(arrays[-1], seed) for seed in range(2 * cpu_count()))  # imports
        tasks = [delayed(one_resample)(a, seed) for a in arrays for seed in range(resamples)]
        return timed(lambda: pool(tasks))[0] * RESAMPLES / resamples


def consensus_cluster_plus(matrices, resamples=2):
    """R's time, as if it shared the studies evenly among the cores; None if it is not installed."""
    if not shutil.which("Rscript"):
        return None
    with tempfile.TemporaryDirectory() as folder:
        for name, matrix in matrices.items():
            matrix.to_csv(Path(folder) / f"{name}.csv", index=False)
        (Path(folder) / "peer.R").write_text(R_SCRIPT)
        command = ["Rscript", "peer.R", str(resamples)]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    return None if done.returncode else float(done.stdout) * RESAMPLES / resamples / cpu_count()


def run():
    cw.discover(cw.simulate.collection((30,) * 3), resamples=2)  # compiles
    studies = cw.simulate.paper_scale(seed=31)
    checking, _ = timed(lambda: studies.counted)
    discovery, found = timed(cw.discover, studies)
    rows = [
        row("Finding repeats, failed samples and outlier studies, paper scale", checking),
        row("`discover`, every level, paper scale", discovery),
        row("Evidence, paper scale", timed(found.evidence)[0], "Our `discover`", discovery, 1),
    ]
    matrices = {s.name: s.expression.reindex(found.genes[:200]).dropna() for s in studies}
    work, consensus = "Consensus clustering, paper scale, 200 genes", ours(matrices)
    peer = "scikit-learn KMeans loop, from 4 of 500 resamples"
    rows.append(row(work, consensus, peer, scikit_learn(matrices, 4), 52))
    if seconds := consensus_cluster_plus(matrices):
        peer = "R's ConsensusClusterPlus with 15 starts, from 2 of 500 resamples"
        rows.append(row(work, consensus, peer, seconds))
    return rows


def _grown(sizes):
    cw.discover(cw.simulate.collection((30,) * 3), resamples=2)
    studies = cw.simulate.collection(sizes, genes=2000, missing_genes=0.02, seed=31)
    seconds, found = timed(cw.discover, studies)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    return seconds, peak, timed(found.evidence)[0]


def growth():
    rows = []
    for work, sizes in (
        ("24 studies of 3,105 patients", PAPER_SIZES),
        ("240 studies of 31,050 patients", PAPER_SIZES * 10),
        ("one study of 10,000 patients beside three of 200", (10_000, 200, 200, 200)),
    ):
        # A process of its own, so that the peak is this run's.
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            seconds, peak, evidence = pool.apply(_grown, (sizes,))
        rows.append(row(f"`discover`, {work}, 2,000 genes", seconds) | {"peak_mb": peak})
        rows.append(row("Its evidence", evidence))
    return rows

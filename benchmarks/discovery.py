"""Consensus clustering against scikit-learn and R, the rest of discover, and growth."""

import multiprocessing
import resource
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
from joblib import Parallel, cpu_count, delayed, parallel_config
from sklearn.cluster import KMeans

import coincide_widgets as cw
from benchmarks.measuring import row, timed
from coincide_widgets.core.simulate.general import PAPER_SIZES
from coincide_widgets.core.subtypes.consensus import SUBSAMPLE_SHARE, cluster_each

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
    options = {"resamples": RESAMPLES, "starts": STARTS, "max_k": MAX_K}
    return timed(lambda: cluster_each(matrices, seed=0, **options))[0]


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


def timed_discovery(studies, **options):
    """The seconds that discover spends in consensus clustering, and in all else."""
    marks = {}

    def mark(label, fraction):
        marks.setdefault((label, fraction), time.perf_counter())

    start = time.perf_counter()
    with cw.reporting(mark):
        found = cw.discover(studies, **options)
    consensus = marks["Finding the consensus", 1] - marks["Clustering", 0]
    return consensus, time.perf_counter() - start - consensus, found


def run():
    cw.discover(cw.simulate.collection((30,) * 3), resamples=2)  # compiles
    small = {"small": cw.simulate.collection((130,), genes=200).studies[0].expression}
    peer = "scikit-learn KMeans loop, from {} of 500 resamples".format
    work = "Consensus clustering, 130 patients, 200 genes"
    rows = [row(work, ours(small), peer(20), scikit_learn(small, 20), 10)]

    studies = cw.simulate.paper_scale()
    for genes, target, resamples in (200, 30, 4), (2000, 100, 1):
        consensus, rest, found = timed_discovery(studies, genes=genes, resamples=RESAMPLES)
        matrices = {s.name: s.expression.reindex(found.genes).dropna() for s in studies}
        work = f"Consensus clustering, paper scale, {genes:,} genes"
        rows.append(
            row(work, consensus, peer(resamples), scikit_learn(matrices, resamples), target)
        )
        if genes == 200 and (seconds := consensus_cluster_plus(matrices)):
            peer_name = "R's ConsensusClusterPlus with 15 starts, from 2 of 500 resamples"
            rows.append(row(work, consensus, peer_name, seconds, None))
        work = f"The rest of discover, every threshold, {genes:,} genes"
        rows.append(row(work, rest, "Our consensus step, 500 resamples", consensus, 2))

    consensus, rest, found = timed_discovery(studies)
    work = "discover with its defaults (100 resamples), paper scale"
    rows.append(row(work, consensus + rest))
    rows.append(row("Evidence, paper scale", timed(found.evidence)[0]))
    return rows


def _grown(sizes):
    studies = cw.simulate.collection(sizes, genes=2000, missing_genes=0.02)
    seconds, _ = timed(lambda: cw.discover(studies))
    return seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def growth():
    rows = []
    for work, sizes in (
        ("discover, 240 studies of 31,050 patients and 2,000 genes", PAPER_SIZES * 10),
        ("discover, one study of 10,000 patients beside three of 200", (10_000, 200, 200, 200)),
    ):
        # A process of its own, so that the peak is this run's.
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            seconds, peak = pool.apply(_grown, (sizes,))
        rows.append(row(work, seconds) | {"peak_mb": peak})
    return rows

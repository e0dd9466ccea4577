"""``coincide run`` from files to tables and a report, and how soon Ctrl+C stops it."""

import multiprocessing
import os
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.csv

import coincide_widgets as cw
from benchmarks.gsva import random_sets
from benchmarks.measuring import row, timed
from coincide_widgets.core.simulate.general import PAPER_SIZES


def command_for(folder, scale, genes):
    studies = cw.simulate.collection([scale * size for size in PAPER_SIZES], genes=genes, seed=12)
    for study in studies:
        table = pa.table(study.expression.round(4).rename_axis("gene").reset_index())
        plain = pyarrow.csv.WriteOptions(delimiter="\t", quoting_style="none")
        pyarrow.csv.write_csv(table, folder / f"{study.name}.expression.tsv", plain)
        study.clinical.to_csv(folder / f"{study.name}.clinical.csv")
    sets = random_sets(studies.shared_genes, 50)
    lines = ["\t".join([name, "simulated", *members]) for name, members in sets.items()]
    (folder / "sets.gmt").write_text("\n".join(lines))
    options = ["--gene-sets", folder / "sets.gmt", "--out", folder / "out"]
    return [Path(sys.executable).with_name("coincide"), "run", folder, *options]


def stopping(command, after):
    # A benchmark started in the background inherits an ignored SIGINT.
    def listen():
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    with subprocess.Popen(command, stdout=subprocess.DEVNULL, preexec_fn=listen) as process:
        time.sleep(after)
        process.send_signal(signal.SIGINT)
        return timed(process.wait)[0]


def finished(command):
    """The command's peak memory in MB, and the processor's seconds, its workers' included."""
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise subprocess.CalledProcessError(status, command)
    return usage.ru_maxrss / 1024, usage.ru_utime + usage.ru_stime


def measured(scale, genes, interrupts):
    with tempfile.TemporaryDirectory() as name:
        # A child's peak memory starts from its parent's, so another process makes the files.
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            command = pool.apply(command_for, (Path(name), scale, genes))
        whole, (peak, busy) = timed(finished, command)
        waits = [stopping(command, share * whole) for share in interrupts]
        files = Path(name).glob("*.expression.tsv")
        reading = sum(timed(pd.read_csv, file, sep="\t", index_col=0)[0] for file in files)
    work = f"`coincide run`, {scale * sum(PAPER_SIZES):,} patients, {genes:,} genes, 50 sets"
    work += f"; its peak is {peak:,.0f} MB, and it keeps {busy / whole:.2f} cores busy"
    stop = f"Ctrl+C until it has exited, the slowest of {len(waits)} moments"
    return [
        row(work, whole, "`pandas.read_csv` of its files", reading, 1 / 7),
        row(stop, max(waits), target="2 s"),
    ]


def run():
    return measured(1, 15_000, [0.15, 0.45])


def growth():
    return measured(10, 2000, [0.05, 0.15])

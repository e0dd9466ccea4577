"""``coincide run`` from files to tables and a report, and how soon Ctrl+C stops it."""

import resource
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import coincide_widgets as cw
from benchmarks.gsva import random_sets
from benchmarks.measuring import row, timed
from coincide_widgets.core.simulate.general import PAPER_SIZES


def command_for(folder, scale, genes):
    studies = cw.simulate.collection([scale * size for size in PAPER_SIZES], genes=genes, seed=12)
    for study in studies:
        study.expression.to_parquet(folder / f"{study.name}.expression.parquet")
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


def measured(scale, genes, interrupts):
    with tempfile.TemporaryDirectory() as name:
        command = command_for(Path(name), scale, genes)
        whole, _ = timed(subprocess.run, command, check=True, capture_output=True)
        waits = [stopping(command, share * whole) for share in interrupts]
    work = f"`coincide run`, {scale * sum(PAPER_SIZES):,} patients, {genes:,} genes, 50 sets"
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024
    stop = f"Ctrl+C until it has exited, the slowest of {len(waits)} moments"
    return [row(work, whole) | {"peak_mb": peak}, row(stop, max(waits), target="2 s")]


def run():
    return measured(1, 15_000, [0.15, 0.3, 0.5])


def growth():
    return measured(10, 2000, [0.05, 0.15])

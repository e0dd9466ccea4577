"""What a user waits for before any work starts: imports, compilation and the first panel."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.measuring import row, seconds

# The tour's first cell, on one core as on Binder.
TOUR = """
import json, os, resource, time
start = time.perf_counter()
os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
import coincide_widgets as cw

app = cw.explore(cw.demo(), gene_sets=cw.demo_gene_sets())
returned = time.perf_counter() - start
while len(app._network) < 1000:
    time.sleep(0.01)
first = time.perf_counter() - start
app.selection = app.subtypes.labels == "S1"
app.wait()
whole = time.perf_counter() - start
app.to_html(os.environ["REPORT"])
peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
print(json.dumps({"returned": returned, "first": first, "whole": whole, "peak": peak}))
"""


def quickest(*command):
    return seconds(lambda: subprocess.run(command, check=True, capture_output=True), 3)


def tour(folder):
    settings = {"NUMBA_CACHE_DIR": folder, "REPORT": str(Path(folder) / "report.html")}
    return json.loads(
        subprocess.check_output([sys.executable, "-c", TOUR], env=os.environ | settings)
    )


def run():
    scanpy = quickest(sys.executable, "-c", "import scanpy")
    imports = {
        "`import coincide_widgets`": quickest(sys.executable, "-c", "import coincide_widgets"),
        "`coincide --help`": quickest(Path(sys.executable).with_name("coincide"), "--help"),
    }
    with tempfile.TemporaryDirectory() as folder:
        cold, warm = tour(folder), tour(folder)
    whole = f"The same until all panels; with a report, the peak is {warm['peak']:.0f} MB"
    return [
        *(row(work, ours, "`import scanpy`", scanpy, 3) for work, ours in imports.items()),
        row("Compiling on the first run", cold["whole"] - warm["whole"], target="10 s"),
        row("The tour on one core, imports included, until `explore` returns", warm["returned"]),
        row("The same until the first live panel", warm["first"], target="10 s"),
        row(whole, warm["whole"], target="1 GB"),
    ]

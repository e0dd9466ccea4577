"""What a user waits for before any work starts: imports, compilation and the first panel."""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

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
    def once():
        start = time.perf_counter()
        subprocess.run(command, check=True, capture_output=True)
        return time.perf_counter() - start

    return min(once() for _ in range(3))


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
    peer = {"peer": "`import scanpy`", "peer_s": scanpy, "target": 3}
    rows = [
        {"work": work, "ours_s": seconds, "ratio": scanpy / seconds} | peer
        for work, seconds in imports.items()
    ]
    with tempfile.TemporaryDirectory() as folder:
        cold, warm = tour(folder), tour(folder)
    return [
        *rows,
        {
            "work": "Compiling on the first run",
            "ours_s": cold["whole"] - warm["whole"],
            "target": "10 s",
        },
        {
            "work": "The tour on one core: imports, and `explore` returns",
            "ours_s": warm["returned"],
        },
        {"work": "The same until the first live panel", "ours_s": warm["first"], "target": "10 s"},
        {
            "work": f"The same until all panels; the kernel peaks at {warm['peak']:.0f} MB",
            "ours_s": warm["whole"],
            "target": "1 GB",
        },
    ]

"""The workshop's memory as Binder counts it: the server, the kernel and every worker process."""

import os
import tempfile
from pathlib import Path

import nbformat
from nbclient import NotebookClient

from benchmarks.measuring import peak_while, row, timed
from tests.browser.jupyter import serving

NOTEBOOK = Path(__file__).parent.parent / "notebooks" / "6-workshop.ipynb"
EVERY_VIEW = """
from coincide_widgets.widgets.views import TITLES

app.inputs = {
    "gsea": {"Run GSEA": True},
    "evidence": {"Run the harder tests": True},
    "baselines": {"Join and cluster the studies": True},
    "placement": {"Samples": "study:SimA"},
    "validate": {"Cohort": "study:SimA"},
}
for app.tab in TITLES:
    app.wait()
"""


def run():
    notebook = nbformat.read(NOTEBOOK, 4)
    notebook.cells.append(nbformat.v4.new_code_cell(EVERY_VIEW))
    with tempfile.TemporaryDirectory() as folder, serving(Path(folder)):
        # Compiling takes memory too, and Binder compiles again on another kind of processor.
        cold = os.environ | {"NUMBA_CACHE_DIR": folder}
        client = NotebookClient(notebook, resources={"metadata": {"path": folder}})
        (seconds, _), peak = peak_while(lambda: timed(client.execute, env=cold))
    work = f"The workshop and every view, compiling included; its peak is {peak:,.0f} MB"
    return [row(work, seconds, target="2 GB")]

import os
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

import coincide_widgets as cw
from tests.io.mirror import simulated_mirror

NOTEBOOKS = sorted((Path(__file__).parents[1] / "notebooks").glob("*.ipynb"))

# Explorers work in the background, so a notebook can finish before one has failed.
JOIN_EXPLORERS = """
for each in list(globals().values()):
    if isinstance(each, cw.Explorer):
        each.wait()
"""


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_notebook_is_stripped_and_runs(path, tmp_path):
    notebook = nbformat.read(path, as_version=4)
    assert not any(cell.get("outputs") or cell.get("execution_count") for cell in notebook.cells)
    notebook.cells.append(nbformat.v4.new_code_cell(JOIN_EXPLORERS))
    served = [study.subset(study.expression.columns[:60]) for study in cw.demo()]
    with simulated_mirror(tmp_path, served) as mirror:
        client = NotebookClient(notebook, timeout=600, resources={"metadata": {"path": tmp_path}})
        client.execute(env=os.environ | mirror)

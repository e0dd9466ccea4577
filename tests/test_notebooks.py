import ast
import builtins
import os
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

from tests.io.mirror import simulated_mirror

pytestmark = pytest.mark.xdist_group("notebooks")

NOTEBOOKS = sorted((Path(__file__).parents[1] / "notebooks").glob("*.ipynb"))

# Explorers work in the background, so a notebook can finish before one has failed.
JOIN_EXPLORERS = """
for each in list(globals().values()):
    if isinstance(each, cw.Explorer):
        each.wait().close()
"""
# One kernel runs them all, and analyses the demo once: that takes longer than most notebooks do.
SAME_DEMO = """
import functools, coincide_widgets as cw
cw.demo, cw.demo_gene_sets = functools.cache(cw.demo), functools.cache(cw.demo_gene_sets)

def remembering(explore, first=[], cw=cw):
    def again(*given, **options):
        if given != (cw.demo(),) or options != {"gene_sets": cw.demo_gene_sets()}:
            return explore(*given, **options)
        app = explore(*first) if first else explore(*given, **options)
        first[:] = [app.wait().analysis]
        return app
    return again

cw.explore = remembering(cw.explore)
"""
AFRESH = "%reset -f\n__import__('os').chdir({folder!r})"
# What a student leaves behind, by words of the cell that asks for it.
STUDENT = {
    "**Name a subtype**": "app.rename({'S1': 'Stromal'}); app.split('Stromal'); app.wait()",
    "**Exercise 2.**": "app.threshold = 1",
    "**Exercise 6.**": "app.rename({'S2': 'stromal'}); app.threshold = 0",
    "**Exercise 8.**": "app.rebuild_map(values='raw'); app.colour_by = 'study'",
}


def run(kernel, cells):
    kernel.nb.cells = cells
    for at, cell in enumerate(cells):
        kernel.execute_cell(cell, at)


@pytest.fixture(scope="module")
def kernel(demo, tmp_path_factory):
    served = [study.subset(study.expression.columns[:60]) for study in demo]
    client = NotebookClient(nbformat.v4.new_notebook(), timeout=600, kernel_name="python3")
    with (
        simulated_mirror(tmp_path_factory.mktemp("mirror"), served) as mirror,
        client.setup_kernel(env=os.environ | mirror),
    ):
        run(client, [nbformat.v4.new_code_cell(SAME_DEMO)])
        yield client


@pytest.mark.parametrize(
    "path",
    [pytest.param(path, marks=[pytest.mark.long] * (path.stem[0] in "3457")) for path in NOTEBOOKS],
    ids=lambda path: path.stem,
)
def test_notebook_is_stripped_and_runs(path, kernel, tmp_path):
    notebook = nbformat.read(path, as_version=4)
    assert not any(cell.get("outputs") or cell.get("execution_count") for cell in notebook.cells)
    for cell in notebook.cells[:]:
        for steps in (code for words, code in STUDENT.items() if words in cell.source):
            notebook.cells.insert(notebook.cells.index(cell), nbformat.v4.new_code_cell(steps))
    notebook.cells.append(nbformat.v4.new_code_cell(JOIN_EXPLORERS))
    run(kernel, [nbformat.v4.new_code_cell(AFRESH.format(folder=str(tmp_path))), *notebook.cells])


def test_each_solution_runs_without_the_others():
    (workshop,) = (path for path in NOTEBOOKS if "workshop" in path.stem)
    known, solutions = set(vars(builtins)), 0
    for cell in nbformat.read(workshop, as_version=4).cells:
        nodes = list(ast.walk(ast.parse(cell.source))) if cell.cell_type == "code" else []
        names = [node for node in nodes if isinstance(node, ast.Name)]
        made = {name.id for name in names if isinstance(name.ctx, ast.Store)}
        made |= {node.asname or node.name for node in nodes if isinstance(node, ast.alias)}
        assert {name.id for name in names} <= known | made, cell.source
        if "solution" in cell.metadata.get("tags", ()):
            solutions += 1
        else:
            known |= made
    assert solutions == 10

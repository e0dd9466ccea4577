from unittest.mock import patch

import numpy as np
import pytest

import coincide_widgets as cw
from coincide_widgets.widgets.render import scenes


@pytest.fixture(scope="session")
def small():
    def with_more_columns(study):
        rng, n = np.random.default_rng(0), len(study.clinical)
        more = {"age": rng.integers(30, 80, n), "grade": rng.choice(["low", "high"], n)}
        return cw.Study(study.name, study.expression, study.clinical.assign(**more), simulated=True)

    made = cw.simulate.collection([40, 50, 45], genes=120, subtypes=2, effect=2, seed=3)
    return cw.Collection([with_more_columns(study) for study in made])


@pytest.fixture(scope="session")
def analysis(small):
    """What ``app`` shows, with one cache of slow answers. A file of tests may have its own."""
    genes = list(small.shared_genes)
    return cw.analyse(small, {f"set {at}": genes[at : at + 20] for at in range(0, 100, 20)})


@pytest.fixture(scope="module")
def first_panels():
    return {}


@pytest.fixture
def app(analysis, first_panels):
    """A new explorer. It opens on the same panels each time, so these are drawn only once."""
    draw = scenes.drawn

    def once(build, state):
        if state.cache is not analysis.cache:  # an earlier test's explorer is still drawing
            return draw(build, state)
        panel = getattr(build, "func", build)
        return first_panels.get(panel) or first_panels.setdefault(panel, draw(build, state))

    with patch.object(scenes, "drawn", once):
        explorer = cw.explore(analysis).wait()
    yield explorer
    explorer.close()

import pytest

import coincide_widgets as cw


@pytest.fixture(scope="package")
def cohorts():
    """Four small studies of three subtypes, each on its own platform."""
    return cw.simulate.collection([60] * 4, genes=400, subtypes=3, platform_shift=0.4, seed=3)


@pytest.fixture(scope="package")
def atlas(cohorts):
    return cw.build_map(cohorts.studies[:3])


@pytest.fixture(scope="package")
def new(cohorts):
    return cohorts.studies[3]

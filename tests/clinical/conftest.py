import pandas as pd
import pytest

from tests.clinical.cohorts import collect


@pytest.fixture(scope="session")
def r_output(reference):
    return lambda name: pd.read_csv(reference / "maps" / f"{name}.tsv", sep="\t")


@pytest.fixture(scope="session")
def r_table(r_output):
    names = {"time": "os_months", "event": "os_event"}
    return r_output("survival").drop(columns="id").rename(columns=names)


@pytest.fixture(scope="session")
def r_studies(r_table):
    return collect(r_table)

import pandas as pd
import pytest

import coincide_widgets as cw


@pytest.fixture(scope="session")
def from_r(reference):
    def read(name):
        path = reference / "maps" / f"{name}.tsv"
        return pd.read_csv(path, sep="\t", index_col=0, float_precision="round_trip")

    return read


@pytest.fixture(scope="session")
def r_sets(reference):
    lines = (reference / "maps" / "sets.gmt").read_text().splitlines()
    return {name: genes for name, _, *genes in (line.split("\t") for line in lines)}


@pytest.fixture(scope="session")
def demo_scores(demo):
    return cw.enrichment.score_collection(demo, cw.demo_gene_sets())


@pytest.fixture(scope="session")
def truth(demo):
    return demo.clinical["true_subtype"].astype("category")

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from joblib import parallel_config
from sklearn.manifold import trustworthiness
from sklearn.metrics import normalized_mutual_info_score

import coincide_widgets as cw
from coincide_widgets.core.maps.faithfulness import faithfulness
from coincide_widgets.core.maps.quality import nmi


@given(st.integers(0, 1000), st.integers(2, 9), st.integers(1, 9))
def test_nmi_matches_scikit_learn(seed, first, second):
    a, b = np.random.default_rng(seed).integers([first, second], size=(60, 2)).T
    assert nmi(a, b) == pytest.approx(normalized_mutual_info_score(a, b), abs=1e-12)


def test_trustworthiness_and_continuity_match_scikit_learn():
    table = np.random.default_rng(0).normal(size=(200, 8))
    scores = faithfulness(table, table[:, :2], 7)
    trust = trustworthiness(table, table[:, :2], n_neighbors=7)
    continuity = trustworthiness(table[:, :2], table, n_neighbors=7)
    assert (scores.trustworthiness, scores.continuity) == pytest.approx((trust, continuity), 1e-3)


def test_a_map_keeps_its_neighbours(atlas):
    assert atlas.faithfulness().trustworthiness > 0.85
    with pytest.raises(cw.InputError, match="k must"):
        atlas.faithfulness(90)


def test_patients_without_the_phenotype_are_left_out(atlas):
    quality = atlas.quality(atlas.labels.iloc[::2])
    assert (quality.pnmi, quality.patients) == (pytest.approx(1), 90)
    assert np.isnan(atlas.quality().pnmi)


def test_an_unrelated_phenotype_raises_no_alarm(atlas):
    coin = pd.Series(np.arange(180) % 2, atlas.studies.index)
    assert atlas.quality(coin).warning == ""


def test_a_sweep_finds_that_two_genes_are_too_few_on_any_number_of_workers(atlas):
    options = {"gene_shares": [0.005, 0.5], "components": [10], "seeds": 2}
    sweep = atlas.sweep("true_subtype", **options)
    assert sweep.best == {"gene_share": 0.5, "components": 10}
    adopted = cw.build_map(atlas.studies, **sweep.best).quality("true_subtype")
    assert sweep.runs["cnmi"][2] == pytest.approx(adopted.cnmi)
    with parallel_config(n_jobs=1):
        serial = atlas.sweep(**options)
    assert "eNMI" in serial.headline()
    pd.testing.assert_frame_equal(serial.against("true_subtype").runs, sweep.runs)

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from joblib import parallel_config

import coincide_widgets as cw


def test_a_map_keeps_its_neighbours(atlas):
    assert atlas.faithfulness().trustworthiness > 0.85
    shuffled = replace(atlas, coordinates=np.random.default_rng(0).permutation(atlas.coordinates))
    scores = shuffled.faithfulness()
    assert (scores.trustworthiness, scores.continuity) == pytest.approx((0.5, 0.5), abs=0.06)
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
    with parallel_config(n_jobs=2):
        threaded = atlas.sweep(**options)
    assert "eNMI" in threaded.headline()
    pd.testing.assert_frame_equal(threaded.against("true_subtype").runs, sweep.runs)

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from coincide_widgets import InputError
from coincide_widgets.core import normalise


@pytest.fixture
def read(reference):
    return lambda name: pd.read_csv(
        reference / "maps" / f"{name}.tsv", sep="\t", index_col=0, float_precision="round_trip"
    )


def same(ours, theirs, tolerance=1e-9):
    pd.testing.assert_frame_equal(ours, theirs, rtol=0, atol=tolerance, check_names=False)


def test_quantile_matches_limma(read):
    same(normalise.quantile(read("expr")), read("quantile"))


def test_quantile_to_a_stored_target(read):
    expression = read("expr")
    target = normalise.quantile_target(expression.iloc[:, :30])
    assert_allclose(target, read("quantile_target").index, atol=1e-9)
    same(normalise.quantile(expression.iloc[:, 30:], target), read("quantile_to_target"))
    same(normalise.quantile(expression.iloc[:450, 30:], target), read("quantile_to_target_450"))


def test_quantile_treats_gaps_as_absent_genes(read):
    expression = read("expr").iloc[:, 30:].copy()
    expression.iloc[450:] = np.nan
    result = normalise.quantile(expression, read("quantile_target").index.to_numpy())
    same(result.dropna(), read("quantile_to_target_450"))


def test_log_cpm_matches_voom(read):
    counts = read("counts")
    logged = normalise.log_cpm(counts[normalise.expressed_genes(counts)])
    same(logged, read("voom_logcpm"))
    same(normalise.quantile(logged), read("voom_logcpm_quantile"))


def test_log_cpm_refuses_logged_ratios():
    with pytest.raises(InputError, match="'b' has negative"):
        normalise.log_cpm(pd.DataFrame({"a": [1, 2], "b": [-1, 2]}))


def test_combat_matches_sva(read):
    expression, samples = read("expr"), read("samples")
    same(normalise.combat(expression, list(samples["batch"])), read("combat"), 1e-4)
    shuffled = samples.sample(frac=1, random_state=0)
    kept = normalise.combat(expression, shuffled["batch"], shuffled["group"].astype(str))
    same(kept, read("combat_group"), 1e-4)


def test_combat_accepts_standardised_batches(read):
    expression, batch = read("expr").iloc[:100], read("samples")["batch"]
    scaled = expression.T.groupby(batch).transform(lambda x: (x - x.mean()) / x.std()).T
    assert_allclose(normalise.combat(scaled, batch), scaled * np.sqrt(37 / 40), atol=1e-9)


def test_combat_names_what_it_cannot_do(read):
    expression, batch = read("expr"), read("samples")["batch"]
    with pytest.raises(InputError, match="confounded"):
        normalise.combat(expression, batch, batch)
    with pytest.raises(InputError, match="'lone' has one sample"):
        normalise.combat(expression, ["lone", *batch[1:]])
    with pytest.raises(InputError, match="39 batch labels for 40"):
        normalise.combat(expression, list(batch[1:]))


def test_bmc_centres_each_batch(read):
    expression, batch = read("expr"), read("samples")["batch"]
    same(
        normalise.bmc(expression, batch),
        expression - expression.T.groupby(batch).transform("mean").T,
    )

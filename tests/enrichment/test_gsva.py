import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from joblib import parallel_config
from scipy.sparse import csr_array

import coincide_widgets as cw
from coincide_widgets.core.enrichment import kernel_cdf, scoring, walk

INPUTS = {"gaussian": "expr", "poisson": "counts"}
SETTINGS = {"tau1_diff": "default", "tau025_max": "paper"}


def table(values):
    return pd.DataFrame(values, index=[f"g{i}" for i in range(len(values))])


def random_sets(rng, genes, count=40):
    return {f"s{i}": list(rng.choice(genes, rng.integers(10, 100), False)) for i in range(count)}


@pytest.mark.parametrize("kernel", INPUTS)
@pytest.mark.parametrize("setting", SETTINGS)
@pytest.mark.parametrize(("exact", "most", "mean"), [(True, 1e-10, 1e-10), (False, 5e-3, 1e-4)])
def test_gsva_matches_r(from_r, r_sets, kernel, setting, exact, most, mean):
    expected = from_r(f"gsva_{kernel}_{setting}")
    scores = cw.gsva(
        from_r(INPUTS[kernel]), r_sets, kernel=kernel, exact=exact, preset=SETTINGS[setting]
    )
    assert list(scores.index) == list(expected.index)
    assert list(scores.columns) == list(expected.columns)
    error = np.abs(scores.to_numpy() - expected.to_numpy())
    assert error.max() < most
    assert error.mean() < mean


@pytest.mark.parametrize(
    ("kernel", "function", "tolerance"),
    [
        ("gaussian", kernel_cdf.gaussian_exact, 1e-10),
        ("gaussian", kernel_cdf.gaussian_binned, 2e-4),
        ("poisson", kernel_cdf.poisson_exact, 1e-10),
        ("poisson", kernel_cdf.poisson_approximate, 2e-5),
    ],
)
def test_kernel_distributions_match_r(from_r, kernel, function, tolerance):
    log_odds = from_r(f"gsva_{kernel}_logodds")
    values = from_r(INPUTS[kernel]).loc[log_odds.index].to_numpy(float)
    expected = 1 / (1 + np.exp(-log_odds.to_numpy()))
    np.testing.assert_allclose(function(np.ascontiguousarray(values)), expected, atol=tolerance)


@pytest.mark.parametrize("samples", [kernel_cdf.FEW_SAMPLES + 1, 300, 1001])
def test_binned_scores_stay_near_exact_on_skewed_and_sparse_genes(samples):
    rng = np.random.default_rng(samples)
    values = rng.standard_t(3, (3000, samples))
    values[:500] = np.maximum(values[:500], 1.0)
    values[500:1000] = np.round(values[500:1000])
    values[1000, 0] = 1e6
    expression = table(values)
    sets = random_sets(rng, expression.index)
    error = (cw.gsva(expression, sets) - cw.gsva(expression, sets, exact=True)).abs().to_numpy()
    assert 0 < error.max() < 3e-3
    assert error.mean() < 5e-5


def test_poisson_approximation_holds_from_zero_to_a_million():
    rng = np.random.default_rng(0)
    counts = rng.poisson(np.geomspace(0.5, 1e6, 200)[:, None] * rng.lognormal(0, 0.3, (200, 50)))
    counts = counts.astype(float)
    np.testing.assert_allclose(
        kernel_cdf.poisson_approximate(counts), kernel_cdf.poisson_exact(counts), atol=2e-5
    )


@given(st.integers(0, 2**32), st.integers(3, 300), st.integers(1, 70), st.booleans())
def test_walk_at_members_equals_the_walk_over_all_genes(seed, genes, samples, max_diff):
    rng = np.random.default_rng(seed)
    cdf = rng.random((samples, genes)).round(2)
    member = rng.permutation(genes) < rng.integers(2, genes)
    weights = walk.rank_weights(genes, 0.7, exact=True)
    scores = walk.walk(walk.rank_genes(cdf), csr_array(member[None]), weights, max_diff=max_diff)

    hits = member[np.argsort(-cdf, axis=1, kind="stable")]
    climb = hits * weights
    path = np.cumsum(climb / climb.sum(1, keepdims=True) - ~hits / (~member).sum(), axis=1)
    high, low = path.max(1).clip(min=0), path.min(1).clip(max=0)
    if max_diff:
        np.testing.assert_allclose(scores[:, 0], high + low, atol=1e-12)
    else:
        np.testing.assert_allclose(np.abs(scores[:, 0]), np.maximum(high, -low), atol=1e-12)


def test_more_genes_than_sixteen_bits_can_number():
    expression = table(np.random.default_rng(0).normal(size=(70_000, 4)))
    expression.iloc[-20:, 0] += 50
    assert cw.gsva(expression, {"last": list(expression.index[-20:])}).iloc[0, 0] > 0.9


def test_threads_and_memory_order_do_not_change_scores():
    rng = np.random.default_rng(1)
    values = rng.normal(size=(1500, 150))
    sets = random_sets(rng, table(values).index)
    with parallel_config(backend="threading", n_jobs=1):
        alone = cw.gsva(table(values), sets)
    with parallel_config(backend="threading", n_jobs=3):
        shared = cw.gsva(table(np.asfortranarray(values)), sets)
    pd.testing.assert_frame_equal(alone, shared, check_exact=True)


def test_studies_score_alike_alone_in_turn_and_side_by_side(demo, monkeypatch):
    sets = cw.demo_gene_sets()
    together = cw.enrichment.score_collection(demo, sets).to_frame()
    for study in demo:
        alone = cw.enrichment.score_collection(study, sets).to_frame()
        np.testing.assert_array_equal(together.loc[alone.index, study.name], alone)
    monkeypatch.setattr(scoring, "VALUES_PER_TASK", 0)
    np.testing.assert_array_equal(cw.enrichment.score_collection(demo, sets).values, together)


def test_letter_case_repeats_and_containers_do_not_matter(from_r, r_sets):
    untidy = {name: (*map(str.lower, genes), *genes[:2]) for name, genes in r_sets.items()}
    pd.testing.assert_frame_equal(cw.gsva(from_r("expr"), untidy), cw.gsva(from_r("expr"), r_sets))


def test_dropped_sets_are_announced(from_r, r_sets):
    with pytest.warns(UserWarning, match="fewer than 5 measured genes: tiny, empty"):
        scores = cw.gsva(from_r("expr"), r_sets | {"tiny": ["G001"], "empty": []})
    assert len(scores) == len(r_sets)
    assert "do not vary" in " ".join(scores.attrs["notes"])


def test_counts_are_not_scored_by_their_library_size():
    rng = np.random.default_rng(2)
    depth = np.geomspace(1, 30, 30)
    counts = table(rng.poisson(np.geomspace(20, 5000, 400)[:, None] * depth))
    with pytest.warns(UserWarning, match="log-CPM"):
        scores = cw.gsva(counts, {"high": list(counts.index[-60:])})
    assert abs(np.corrcoef(scores.iloc[0], depth)[0, 1]) < 0.5
    paper = cw.gsva(counts, {"high": list(counts.index[-60:])}, preset="paper")
    assert paper.attrs["parameters"]["kernel"] == "poisson"


@pytest.mark.parametrize(
    ("change", "options", "words"),
    [
        (lambda x: x.T, {}, "genes in the rows"),
        (lambda x: x.set_axis([f"ENSG{i:011d}" for i in range(len(x))]), {}, "Ensembl"),
        (lambda x: x.iloc[:, :2], {}, "at least 3 samples"),
        (lambda x: x.mask(x > 10), {}, "missing"),
        (lambda x: pd.concat([x, x.iloc[:1]]), {}, "repeat"),
        (lambda x: x.assign(symbol="A"), {}, "other than numbers"),
        (lambda x: x * 0 + 0.5, {}, "vary"),
        (lambda x: x.to_numpy(), {}, "DataFrame"),
        (lambda x: x, {"kernel": "poisson"}, "whole counts"),
        (lambda x: x, {"kernel": "box"}, "kernel must"),
        (lambda x: x, {"preset": "best"}, "no preset"),
        (lambda x: x, {"min_size": 400}, "No gene set"),
    ],
)
def test_bad_input_is_explained(from_r, r_sets, change, options, words):
    with pytest.raises(cw.InputError, match=words):
        cw.gsva(change(from_r("expr")), r_sets, **options)


@pytest.mark.parametrize("sets", [{}, "hallmark.gmt", {"one": "G001"}, {"none": []}, {"n": None}])
def test_bad_gene_sets_are_refused(from_r, sets):
    with pytest.raises(cw.InputError):
        cw.gsva(from_r("expr"), sets)


@pytest.mark.parametrize(("name", "tolerance"), [("ssgsea", 1e-10), ("ssgsea_raw", 1e-8)])
def test_ssgsea_matches_r(from_r, r_sets, name, tolerance):
    scores = cw.enrichment.ssgsea(from_r("expr"), r_sets, normalise=name == "ssgsea")
    np.testing.assert_allclose(scores, from_r(name), atol=tolerance, rtol=0)


def test_raw_ssgsea_of_one_sample_ignores_the_others(from_r, r_sets):
    alone = cw.enrichment.ssgsea(from_r("expr").iloc[:, [3]], r_sets, normalise=False)
    np.testing.assert_allclose(alone.iloc[:, 0], from_r("ssgsea_raw").iloc[:, 3], atol=1e-8)


def test_a_blank_cell_among_a_sets_genes_is_no_gene(demo):
    expression = demo["SimA"].expression.iloc[:60]
    genes = list(expression.index[:20])
    scores = cw.gsva(expression, {"clean": genes, "blank": [*genes, np.nan]})
    np.testing.assert_array_equal(scores.loc["blank"], scores.loc["clean"])


def test_ssgsea_depends_on_ranks_alone_however_close_the_values():
    steps = np.random.default_rng(0).integers(0, 40, (60, 70))  # with ties
    genes = [f"G{number}" for number in range(60)]
    sets = {"first": genes[:10], "third": genes[::3]}
    plain, close = (
        cw.enrichment.ssgsea(pd.DataFrame(values, genes), sets)
        for values in (steps - 20.0, 1 + steps * np.finfo(float).eps)
    )
    np.testing.assert_array_equal(plain, close)

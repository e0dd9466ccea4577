from dataclasses import replace
from functools import reduce

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from joblib import parallel_config
from scipy import stats

import coincide_widgets as cw
from coincide_widgets.core.enrichment.hypergeometric import stratified_tail

T_CELLS = "SIMULATED_T_CELL_INFILTRATION"


@pytest.fixture(scope="module")
def noise():
    rng = np.random.default_rng(0)
    expression = pd.DataFrame(rng.normal(size=(400, 120)), [f"g{i}" for i in range(400)])
    sets = {f"s{i}": list(rng.choice(expression.index, 5 + 3 * i, False)) for i in range(30)}
    return cw.Collection([cw.Study("noise", expression, log=False)]), sets


@pytest.mark.parametrize("options", [{}, {"preset": "paper"}, {"method": "ssgsea"}])
def test_p_values_are_uniform_without_signal_and_never_zero(noise, options):
    significance = cw.enrichment.score_collection(*noise, **options).significance()
    for p in (significance.up.to_numpy(), significance.down.to_numpy()):
        assert p.min() > 0
        assert np.mean(p <= 0.05) == pytest.approx(0.05, abs=0.012)
        assert p.mean() == pytest.approx(0.5, abs=0.02)


def test_p_values_count_the_null_scores_ties_included(noise):
    found = cw.enrichment.score_collection(*noise).significance(permutations=30)
    (null,) = found.nulls
    scores, random = found.by_sample.round(1), null.scores.round(1)
    tied = replace(found, by_sample=scores, nulls=(null._replace(scores=random),))
    for p, beyond in ((tied.up, np.greater_equal), (tied.down, np.less_equal)):
        counted = beyond(random, scores[..., None]).sum(axis=2)
        np.testing.assert_allclose(p.T, (counted + 1) / 31, rtol=1e-6)
        assert (p <= 0.05).to_numpy().any()
    assert tied.summary()["samples_up"].tolist() == (tied.up <= 0.05).sum(axis=1).tolist()


def test_enrichment_in_one_study_is_the_hypergeometric_test(noise):
    significance = cw.enrichment.score_collection(*noise).significance()
    inside = np.arange(120) < 40
    table = significance.enriched(inside).set_index(["direction", "set"])
    passed = significance.down <= 0.05
    expected = stats.hypergeom.sf(
        passed.loc[:, inside].sum(axis=1) - 1, 120, passed.sum(axis=1), 40
    )
    np.testing.assert_allclose(table["descriptive_p"]["down"][passed.index], expected)


@given(st.integers(0, 2**32))
def test_the_stratified_tail_equals_enumeration(seed):
    rng = np.random.default_rng(seed)
    total = rng.integers(6, 25, 3)
    marked, drawn = rng.integers(0, total + 1), rng.integers(0, total + 1)
    found = rng.hypergeometric(marked, total - marked, drawn).sum()
    draws = np.indices((25, 25, 25)).reshape(3, -1).T
    chances = stats.hypergeom.pmf(np.arange(25)[:, None], total, marked, drawn)
    joint = chances[draws, np.arange(3)].prod(axis=1)
    tail = stratified_tail(np.array([found]), np.stack([total, marked, drawn])[:, :, None])
    assert tail[0] == pytest.approx(joint[draws.sum(axis=1) >= found].sum())


def test_the_stratified_tail_keeps_its_digits_far_out_in_large_studies():
    urns = np.array([[5000, 900, 40], [2500, 50, 40], [1200, 700, 7]])
    chances = [stats.hypergeom.pmf(np.arange(urn[2] + 1), *urn) for urn in urns.T]
    tails = np.cumsum(reduce(np.convolve, chances)[::-1])[::-1]
    found = np.flatnonzero(tails > 1e-200)
    ours = stratified_tail(found, np.repeat(urns[:, :, None], len(found), axis=2))
    np.testing.assert_allclose(ours, tails[found], rtol=1e-8)


@pytest.mark.parametrize("alpha", [0.001, 1 / 101, 0.05, 0.5, 1 - 1e-12])
def test_the_patients_counted_are_those_whose_p_values_pass(noise, alpha):
    significance = cw.enrichment.score_collection(*noise).significance(100)
    table = significance.enriched(np.arange(120) < 40, alpha).set_index(["direction", "set"])
    for direction in ("up", "down"):
        passed = (getattr(significance, direction).iloc[:, :40] <= np.float32(alpha)).sum(axis=1)
        assert table["significant"][direction].to_dict() == passed.to_dict()


def test_each_subtype_is_enriched_for_its_programme(demo_scores, truth):
    table = demo_scores.significance(seed=3).enriched(truth)
    best = table[table["direction"] == "up"].groupby("group").head(2).set_index(["group", "set"])
    assert best.loc[("immune", T_CELLS), "descriptive_fdr"] < 1e-10
    assert ("stromal", "SIMULATED_EXTRACELLULAR_MATRIX") in best.index


def test_seeds_fix_permutations_at_any_thread_count(noise):
    studies, sets = noise
    scores, results = cw.enrichment.score_collection(studies, sets), []
    for jobs, seed in [(1, 0), (3, 0), (1, 1)]:
        with parallel_config(backend="threading", n_jobs=jobs):
            gsea = cw.enrichment.gsea(
                studies, np.arange(120) < 40, sets, permutations=200, seed=seed
            )
            results.append((gsea.table, scores.significance(200, seed).up))
    for first, same, other in zip(*results, strict=True):
        assert first.equals(same)
        assert not first.equals(other)


def test_gsea_of_one_study_follows_the_definition(noise):
    studies, sets = noise
    inside = np.arange(120) < 40
    result = cw.enrichment.gsea(studies, inside, sets, permutations=500)
    ours, theirs = (studies["noise"].expression.loc[:, side] for side in (inside, ~inside))
    statistic = (ours.mean(axis=1) - theirs.mean(axis=1)) / (ours.std(axis=1) + theirs.std(axis=1))
    statistic = statistic.sort_values(ascending=False)
    np.testing.assert_allclose(result.ranking[statistic.index], statistic, atol=1e-5)
    for name, score in result.table[["set", "score"]].to_numpy():
        member = statistic.index.isin(sets[name])
        climb = statistic.abs().to_numpy() * member
        path = np.cumsum(climb / climb.sum() - ~member / (~member).sum())
        assert score == pytest.approx(path[np.abs(path).argmax()], abs=1e-5)
        np.testing.assert_allclose(result.running_sum(name)["running_sum"], path, atol=1e-5)
    assert stats.kstest(result.table["descriptive_p"], "uniform").pvalue > 0.01
    assert result.table["normalised"].abs().mean() == pytest.approx(1, abs=0.15)


def test_gsea_finds_the_programme_and_its_leading_edge(demo, truth):
    sets = cw.demo_gene_sets()
    result = cw.enrichment.gsea(demo, truth == "immune", sets, permutations=100)
    assert T_CELLS in result.table["set"].head(2).tolist()
    edge = result.leading_edge(T_CELLS)
    assert 20 <= len(edge) < len(sets[T_CELLS])
    assert set(edge) < set(sets[T_CELLS])
    assert result.ranking[result.leading_edge("SIMULATED_CELL_CYCLE")].max() < 0


def test_gsea_does_not_mistake_a_study_for_biology(noise):
    studies, sets = noise
    first, second = (studies["noise"].expression.iloc[:, half::2].copy() for half in (0, 1))
    second.loc[sets["s10"]] += 5
    shifted = cw.Collection([cw.Study("a", first, log=False), cw.Study("b", second, log=False)])
    mostly_b = np.r_[np.arange(60) < 6, np.arange(60) < 50]
    table = cw.enrichment.gsea(shifted, mostly_b, sets, permutations=200).table.set_index("set")
    assert table.loc["s10", "descriptive_p"] > 0.05
    with pytest.raises(cw.InputError, match="within their own study"):
        cw.enrichment.gsea(shifted, shifted.study_codes == 1, sets)


def test_a_signature_of_one_study_follows_pearson(demo, truth):
    study, inside = demo["SimB"], (truth["SimB"] == "stromal").to_numpy()
    signature = cw.enrichment.signature(cw.Collection([study]), inside)
    r = study.expression.corrwith(pd.Series(inside * 1.0, study.expression.columns), axis=1)
    assert signature.up == r.nlargest(20).index.tolist()
    assert signature.down == r.nsmallest(20).index.tolist()

    scores = (
        cw.gsva(demo["SimC"], signature.as_sets("S")).T.groupby(truth["SimC"].astype(str)).mean()
    )
    assert scores["S_UP"].idxmax() == scores["S_DOWN"].idxmin() == "stromal"


def test_over_representation_is_fishers_test_over_the_universe():
    universe = [f"G{i}" for i in range(200)]
    sets = {"hit": [*universe[:20], "stranger"], "miss": universe[100:130], "outside": ["x"]}
    listed = [gene.lower() for gene in universe[10:40]]
    table = cw.enrichment.over_representation([*listed, "stranger"], sets, universe)
    p = stats.fisher_exact([[10, 10], [20, 160]], alternative="greater").pvalue
    assert table[["set", "size", "overlap"]].to_numpy().tolist() == [
        ["hit", 20, 10],
        ["miss", 30, 0],
    ]
    np.testing.assert_allclose(table[["p", "fdr"]], [[p, 2 * p], [1, 1]])
    assert table["genes"][0] == ", ".join(universe[10:20])
    assert (cw.enrichment.over_representation([], sets, universe)["p"] == 1).all()


def test_one_real_set_stands_out_among_a_thousand(demo):
    study, rng = demo["SimA"], np.random.default_rng(0)
    genes = study.expression.index
    values, chosen = rng.normal(size=(len(genes), 40)), np.arange(40) < 20
    values[:30, chosen] += 1.5
    planted = cw.Study("A", pd.DataFrame(values, genes, study.expression.columns[:40]), log=False)
    sets = {f"random {n}": rng.choice(genes[30:], 30, replace=False) for n in range(1000)}
    table = cw.enrichment.gsea(planted, chosen, sets | {"real": genes[:30]}).table
    assert list(table["set"][table["descriptive_fdr"] < 0.05]) == ["real"]


def test_random_patients_have_no_signature(demo):
    assert cw.enrichment.signature(demo, np.arange(1000) % 50 == 0).table.empty

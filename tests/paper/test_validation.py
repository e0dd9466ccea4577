import numpy as np
import pandas as pd
import pytest
from lifelines.statistics import multivariate_logrank_test
from matplotlib.axes import Axes
from sklearn.metrics import adjusted_rand_score

import coincide_widgets as cw
from benchmarks.validation import by_chance
from tests.figures.reading import assert_fit_for_print


def like(study, values, name="new"):
    return cw.Study(name, values, study.clinical, log=False)


def permuted(study, seed):
    genes = np.random.default_rng(seed).permutation(study.expression.index)
    return like(study, study.expression.set_axis(genes))


def noise(study, seed):
    values = study.expression
    shuffled = np.random.default_rng(seed).permuted(values.to_numpy(), axis=1)
    return like(study, pd.DataFrame(shuffled, values.index, values.columns))


@pytest.fixture(scope="module")
def result(subtypes, new):
    return subtypes.validate(new)


def test_real_subtypes_hold(result, subtypes, new):
    assert result.holds and set(result.table["verdict"]) == {"holds"}
    assert list(result.table.index) == subtypes.present
    calls = subtypes.classify(new)
    assert result.calls[calls.columns].equals(calls) and result.already_known.empty
    assert result.share_fitting == calls["subtype"].notna().mean() > 0.9
    assert (result.table["igp"] > result.table["igp_by_chance"] + 0.2).all()
    assert (result.table[["markers", "distinct"]] > 0.9).all(axis=None)
    assert "hold in sim4 (simulated)" in repr(result)


def test_the_figures_are_those_of_other_tools(result, new):
    counts = result.own_clusters.stack()
    pairs = counts.index.repeat(counts).to_frame()
    assert result.agreement == pytest.approx(adjusted_rand_score(*pairs.T.to_numpy()))
    assert result.agreement > 0.9
    patients = new.outcomes["os"].join(result.calls.set_index("sample")["subtype"]).dropna()
    test = multivariate_logrank_test(patients["time"], patients["subtype"], patients["event"])
    assert result.survival.statistic == pytest.approx(test.test_statistic)
    assert result.concordance > 0.55


def test_reversed_outcomes_show_in_the_concordance(subtypes, new):
    clinical = new.clinical.assign(os_months=200 / (1 + new.clinical["os_months"]), os_event=1)
    result = subtypes.validate(cw.Study("new", new.expression, clinical))
    assert result.concordance < 0.45 and f"{result.concordance:.2f}" in result.notes[-1]


@pytest.mark.parametrize("centre", [False, True])
@pytest.mark.parametrize("null", [permuted, noise])
def test_a_cohort_without_the_subtypes_fails(subtypes, new, null, centre):
    result = subtypes.validate(null(new, 0), centre=centre)
    assert result.verdict == "fails" and not result.holds
    assert "do not hold" in result.headline() and "do not hold" in result.methods()


def test_another_disease_fails(subtypes):
    (other,) = cw.simulate.collection([80], genes=400, subtypes=3, marker_share=0.4, seed=9)
    assert subtypes.validate(other, centre=True).verdict == "fails"


def test_the_tests_do_not_rely_on_the_classifiers_refusals(subtypes, new):
    cohorts = [null(new, seed) for null in (permuted, noise) for seed in range(4)]
    tests = [test for cohort in cohorts for test in by_chance(subtypes, cohort)]
    assert len(tests) == 48 and sum(p <= limit for _, p, limit in tests) <= 3
    assert all(p <= limit for test, p, limit in by_chance(subtypes, new) if test == "markers")


def test_two_subtypes_that_are_one_here_are_not_confirmed(subtypes, new):
    truth, values = new.clinical["true_subtype"], new.expression.copy()
    means = values.T.groupby(truth).transform("mean").T
    joined = truth.index[truth != "T3"]
    values[joined] += values[joined].mean(axis=1).to_numpy()[:, None] - means[joined]
    result = subtypes.validate(like(new, values))
    names = subtypes.suggest_names()["name"]
    assert not result.holds
    assert not {"holds", "recurs"} & set(result.table["verdict"][names != "T3"])
    assert subtypes.validate(new.subset((truth != "T1").to_numpy())).holds  # merely absent


def test_cuts_of_a_gradient_recur_but_do_not_hold(subtypes, known, new):
    """Whether the gradient is in discovery too, or in the new cohort alone."""
    means = new.expression.T.groupby(new.clinical["true_subtype"]).mean().T
    middle, rng = means.mean(axis=1).to_numpy()[:, None], np.random.default_rng(0)

    def drawn(name):
        values = (means - middle) @ rng.normal(0, 0.6, (3, 90)) + middle
        return cw.Study(name, (values + rng.normal(size=values.shape)).add_prefix(name), log=False)

    for found in subtypes, cw.discover(map(drawn, "abc")):
        result = found.validate(drawn("d"))
        assert result.verdict == "recurs" and not result.table["separate"].any()
        assert result.explanation in result.methods() and result.explanation in repr(result)


def test_a_panels_agreement_is_measured_in_each_left_out_study(subtypes, known):
    result = subtypes.panel_accuracy([40, 10])
    assert result.by_study[["study", "genes"]].to_numpy().tolist() == [
        [name, size] for name in known.names for size in (10, 40)
    ]
    shares = result.summary()["agreement"]
    assert shares.min() > 0.9
    assert_fit_for_print(figure := cw.figures.panel_accuracy(result))
    lines = [line for plot in figure.findobj(Axes) for line in plot.get_lines()]
    assert lines[-1].get_ydata().tolist() == shares.tolist()


def test_known_patients_are_flagged_and_left_out(subtypes, known, new):
    old = known.studies[0].expression.iloc[:, :20]
    again = old + np.random.default_rng(0).normal(0, 0.3, old.shape)
    values = pd.concat(
        [again.set_axis([f"P{n}" for n in range(20)], axis=1), new.expression], axis=1
    )
    result = subtypes.validate(cw.Study("sim1", values))  # under a known study's name, too
    assert result.already_known["known_as"].tolist() == [f"sim1: {name}" for name in old.columns]
    assert result.patients == 90 and result.table["patients"].sum() <= 90
    assert result.survival is None
    methods = result.methods()
    assert "90 patients" in methods and "(20 samples)" in methods and "log-rank" not in methods


def test_too_few_new_patients_settle_nothing(subtypes, known, new):
    for study in (known.studies[1], new.subset(new.expression.columns[:10])):
        result = subtypes.validate(study)
        assert result.verdict == "cannot tell" and "needs 15" in result.explanation


def test_subtypes_that_the_threshold_dissolved_count_against_none(subtypes, new):
    fewest = next(subtypes.at(t) for t in subtypes.thresholds[::-1] if subtypes.at(t).present)
    result = fewest.validate(new)
    assert len(fewest.present) < 3 and result.share_fitting < 0.8 and result.holds


def test_an_unknown_endpoint_is_named(subtypes, new):
    with pytest.raises(cw.InputError, match="'dfs'"):
        subtypes.validate(new, "dfs")


def test_a_real_cohort_recurs_and_fails_once_permuted(shared):
    studies = cw.load(shared / "data" / "breast", only=["GSE1992", "GSE4335", "EXPO", "GSE25066"])
    subtypes = cw.discover(studies.only(studies.names[:3]))
    assert subtypes.validate(studies["GSE25066"]).verdict in ("holds", "recurs")
    assert subtypes.validate(permuted(studies["GSE25066"], 0)).verdict == "fails"

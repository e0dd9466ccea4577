import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose
from scipy.special import expit
from sklearn.metrics import roc_auc_score

from coincide_widgets import InputError
from coincide_widgets.core.clinical import response
from tests.clinical.cohorts import collect, trial


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(0)
    table = trial([[60, 30, 20], [20, 50, 40], [30, 30, 30]], [1, 1, 1])
    table["taxane"] = rng.integers(0, 2, len(table))
    group, study = (table[name].str[-1].astype(int) for name in ("group", "study"))
    table["y"] = (rng.random(len(table)) < expit(group - study + table["taxane"] - 0.5)).astype(int)
    return table.assign(pcr=table["y"].map({0: "RD", 1: "pCR"}))


def logit(formula, table):
    return smf.logit(formula, table).fit(disp=0)


@pytest.mark.parametrize("strata", ["study", "1"])
def test_the_model_matches_statsmodels(table, strata):
    ours = response(
        collect(table), "group", "pcr", treatments=["taxane"], stratify=strata == "study"
    )
    full, reduced = (
        logit(f"y ~ {strata} + {terms}", table) for terms in ("group + taxane", "taxane")
    )
    assert ours.positive == "pCR"
    assert_allclose(
        ours.odds_ratios[["coefficient", "se"]].T, [full.params[-3:], full.bse[-3:]], atol=1e-5
    )
    assert ours.statistic == pytest.approx(2 * (full.llf - reduced.llf))
    if strata == "1":
        assert ours.auc == pytest.approx(roc_auc_score(table["y"], full.predict().round(9)))


def test_held_out_auc_matches_a_plain_loop(table):
    ours = response(collect(table), "group", "y", treatments="taxane")
    areas, pairs = [], []
    for name, own in table.groupby("study"):
        rest = table[table["study"] != name]
        chance = logit("y ~ study + group + taxane", rest).predict(
            own.assign(study=rest["study"].iloc[0])
        )
        areas.append(roc_auc_score(own["y"], chance.round(9)))
        pairs.append(own["y"].sum() * (1 - own["y"]).sum())
    assert_allclose(ours.by_study["held_out_auc"], areas)
    assert ours.held_out_auc == pytest.approx(np.average(areas, weights=pairs))
    curve = ours.roc.query("model == 'study left out'")
    area = np.trapezoid(curve["true_positive_rate"], curve["false_positive_rate"])
    assert area == pytest.approx(ours.held_out_auc, abs=0.005)


def test_groups_get_no_credit_for_differences_between_studies():
    table = trial([[400, 40], [40, 400]], [1, 1])
    table["y"] = np.random.default_rng(1).random(880) < np.where(table["study"] == "S000", 0.1, 0.7)
    within, pooled = (response(collect(table), "group", "y", stratify=s) for s in (True, False))
    assert within.auc < 0.55 and within.p_value > 0.05 and pooled.auc > 0.7


def test_separation_keeps_the_test(table):
    perfect = response(collect(table.assign(y=table["group"] == "g1")), "group", "y")
    assert perfect.auc == perfect.held_out_auc == 1 and perfect.p_value < 1e-20
    assert perfect.odds_ratios["odds_ratio"].isna().all() and "No ratio" in perfect.notes[0]


def test_outcomes_that_cannot_be_modelled_are_named(table):
    graded = table.assign(y=pd.cut(table["os_months"], 3, labels=["CR", "PR", "PD"]).astype(str))
    graded.loc[graded["study"] == "S002", "y"] = "PD"
    with pytest.raises(InputError, match="needs two values"):
        response(collect(graded), "group", "y")
    model = response(collect(graded), "group", "y", positive=["cr", "PR"])
    assert model.positive == "CR or PR" and "S002" in model.notes[0]
    assert np.isnan(response(collect(table.assign(study="one")), "group", "y").held_out_auc)

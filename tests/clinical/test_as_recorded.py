"""Endpoints, stages and responses as studies record them."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import coincide_widgets as cw
from coincide_widgets.core.clinical import cox, response, survival
from coincide_widgets.core.clinical.levels import good_outcomes
from tests.clinical.cohorts import collect, trial


@pytest.fixture(scope="module")
def table():
    table, rng = trial([[50, 50], [50, 50], [30, 30]], [1, 2, 1], [1, 2]), np.random.default_rng(0)
    stages = ["Stage IIIB", "Stage IIA", "Stage IIB", "Stage I", "stage ia", "Stage IV", "Stage X"]
    return table.assign(stage=rng.choice(stages, 260), grade=rng.integers(1, 4, 260))


def as_endpoints(table):
    """The first study records rfs and a shorter dmfs, the second dmfs, and the third os."""
    for study, name, factor in (("S000", "rfs", 1), ("S000", "dmfs", 0.5), ("S001", "dmfs", 1)):
        own = table["study"] == study
        table = table.copy()
        table.loc[own, f"{name}_months"] = table["os_months"] * factor
        table.loc[own, f"{name}_event"] = table["os_event"]
    table.loc[table["study"] != "S002", ["os_months", "os_event"]] = np.nan
    return collect(table)


def test_each_study_gives_the_first_listed_endpoint_that_it_has(table):
    pooled = survival(as_endpoints(table), "group", ["rfs", "dmfs"])
    same = survival(collect(table[table["study"] != "S002"]), "group")
    assert pooled.curves.equals(same.curves) and pooled.p_value == same.p_value
    assert pooled.endpoints == {"S000": "rfs", "S001": "dmfs"} == pooled.cox().endpoints
    assert "RFS in S000; DMFS in S001" in repr(pooled) and "S002 (no RFS/DMFS)" in pooled.who()
    with pytest.raises(cw.InputError, match="No study has the endpoint 'pfi'"):
        survival(as_endpoints(table), "group", ["rfs", "pfi"])


def test_substages_become_a_few_ordered_stages(table):
    model = cox(collect(table), "group", covariates=["stage"])
    stages = model.hazard_ratios.query("variable == 'stage'")
    assert list(stages["level"]) == ["Stage II", "Stage III", "Stage IV"]
    assert set(stages["against"]) == {"Stage I"}
    assert model.patients == (table["stage"] != "Stage X").sum()


def test_merging_and_dropping_levels_is_recoding_them(table):
    changes = {"stage i": "early", "Stage II": "early", "Stage IV": None}
    levels = {"stage": changes, "grade": {1: "low", 2: "low"}}
    ours = cox(collect(table), "group", covariates=["stage", "grade"], levels=levels)
    kept = table[~table["stage"].isin(["Stage IV", "Stage X"])]
    coded = kept.assign(late=1 * (kept["stage"] == "Stage IIIB"), high=1 * (kept["grade"] == 3))
    theirs = cox(collect(coded), "group", covariates=["late", "high"])
    assert list(ours.hazard_ratios["level"]) == ["g1", "Stage III", "3"]
    assert_allclose(ours.hazard_ratios["coefficient"], theirs.hazard_ratios["coefficient"], 1e-4)
    for wrong, words in (({"stage": {"V": None}}, "no level v"), ({"age": {}}, "not in use")):
        with pytest.raises(cw.InputError, match=words):
            cox(collect(table), "group", covariates=["stage"], levels=wrong)


@pytest.mark.parametrize(
    ("good", "bad"),
    [
        ("complete response", "residual disease"),
        ("responder", "non_responder"),
        ("Responder", "NonResponder"),
        ("pCR", "no pCR"),
        ("R", "NR"),
        ("remission", "relapse"),
        ("CR/PR", "SD/PD"),
        ("complete response", "incomplete response"),
        ("sensitive", "resistant"),
        ("DCB", "NDB"),
    ],
)
def test_the_good_outcome_is_recognised(good, bad):
    assert good_outcomes([bad, good]) == [good]


def test_inflamed_melanomas_respond_more_often(real):
    studies = real("melanoma")
    interferon = ["STAT1", "IDO1", "CXCL9", "CXCL10", "HLA-DRA"]  # of Ayers et al. 2017
    scores = [study.expression.loc[interferon].rank(axis=1).mean() for study in studies]
    inflamed = np.concatenate([score > score.median() for score in scores])
    model = response(studies, inflamed, "response", reference="rest")
    assert (model.positive, len(model.studies)) == ("responder", 5)
    assert model.odds_ratios["lower"][0] > 1 and 0.55 < model.held_out_auc < 0.7
    assert model.fitted.nobs == model.patients
    assert model.fitted.params["group=selected"] == model.odds_ratios["coefficient"][0]
    recist = response(studies, inflamed, "recist", positive=["CR", "PR"], treatments="treatment")
    assert recist.p_value < 0.1 and "cannot be told apart from study" in recist.notes[0]


def test_what_rests_on_a_few_at_risk_is_marked_or_withheld():
    times = np.r_[np.arange(1, 41), 200, 240, 245, 250]
    events = np.r_[np.arange(40) % 8 == 0, 1, 1, 1, 0].astype(int)
    thin = pd.DataFrame({"study": "A", "group": "thin", "os_months": times, "os_event": events})
    whole = thin[:12].assign(group="whole", os_event=1)
    result = survival(collect(pd.concat([thin, whole], ignore_index=True)), "group")
    assert result.curves.query("group == 'thin'")["survival"].min() < 0.5
    assert_allclose(result.medians["median"], [240, 6.5])
    assert list(result.summary()["few_at_risk"]) == [True, False]  # nobody of the twelve was lost
    assert list(result.at(220)["survival"].isna()) == [True, False]
    assert result.at(20)["survival"].notna().all()
    assert result.restricted_means()["months"].iloc[0] <= 35


def test_a_group_gets_no_estimate_for_a_study_that_lacks_it():
    studies = collect(trial([[300, 300, 300], [600, 600, 0]], [0.2, 2]))
    result = survival(studies, "group")
    assert result.mix == ("S000",) and result.patients == 2100
    assert_allclose(result.at(36)["survival"], np.exp(-0.2 * 36 / 60), atol=0.04)
    assert result.table["adjusted"].all() and set(result.table["median_for_studies"]) == {"S000"}


def test_a_group_without_events_is_not_certain_to_survive():
    table = trial([[20, 20]], [1], [1, 1e-9]).assign(os_months=lambda t: t["os_months"].clip(0, 30))
    result = survival(collect(table), "group")
    assert result.at(30).loc["g1", "lower"] == pytest.approx(0.025 ** (1 / 20))
    assert result.restricted_means(30).loc["g1", "lower"] == pytest.approx(30 * 0.025 ** (1 / 20))


def test_stages_typed_as_numbers_are_stages_and_a_gap_is_counted_once(table):
    table = table.assign(
        stage=2 + table["grade"] % 2, msi=np.where(np.arange(260) < 13, None, table["grade"])
    )
    model = cox(collect(table), "group", covariates=["stage", "msi"])
    assert model.hazard_ratios.iloc[1, :3].tolist() == ["stage", "3", "2"]
    assert model.notes[0].count("13") == 1

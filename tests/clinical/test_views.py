from types import SimpleNamespace
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from lifelines import CoxPHFitter

import coincide_widgets as cw
from coincide_widgets.core import clinical
from coincide_widgets.core.clinical.columns import as_levels, tidy
from coincide_widgets.widgets.render import scenes
from coincide_widgets.widgets.state.memory import Memory
from tests.clinical.cohorts import as_recorded, collect, trial
from tests.widgets.driver import drawn


def keys(blocks, kind):
    return {block["key"] for block in blocks if block["kind"] == kind}


def column(blocks, table, name):
    block = next(block for block in blocks if block.get("key") == table)
    return list(next(c["values"] for c in block["columns"] if c["name"] == name))


def words(blocks):
    return " ".join(block.get("text", "") for block in blocks)


@pytest.fixture(scope="module")
def named(demo):
    truth = demo.clinical["true_subtype"]
    return {name: (truth == name).to_numpy() for name in ("immune", "stromal")}


def test_outcomes_show_what_the_functions_give(demo, demo_subtypes):
    inputs = {"Adjust for": ["age", "stage"], "Outcome": "response", "Treatments": ["treatment"]}
    inputs["By study"] = True
    blocks = drawn("outcomes", studies=demo, subtypes=demo_subtypes, inputs=inputs, horizon=60.0)
    figures = {"hazard_ratios", "hazard_ratios_by_study", "restricted_means", "roc"}
    assert keys(blocks, "figure") == figures | {"p_across_thresholds"}
    model = demo_subtypes.survival("os", horizon=60).cox(["age", "stage"])
    shown = column(blocks, "hazard_ratio_table", "hazard_ratio")
    assert shown == pytest.approx(list(model.hazard_ratios["hazard_ratio"]))
    assert "exploratory" in words(blocks)


def test_a_report_names_no_clinical_column(demo, demo_subtypes):
    blocks = drawn("outcomes", studies=demo, subtypes=demo_subtypes, offline=True)
    assert "hazard_ratios" in keys(blocks, "figure") and "true_subtype" not in str(blocks)


def test_the_clinical_tab_shows_what_the_functions_give(demo, named):
    inputs = {"explanation": "age", "associations": "response"}
    blocks = drawn("clinical", studies=demo, groups=named, selection=named["immune"], inputs=inputs)
    plots = {"make_up", "feature_in_selection", "associations", "drug_percentiles"}
    assert keys(blocks, "figure") >= plots and "age, with studies pooled" in words(blocks)
    expected = clinical.explain(demo, named["immune"]).table["feature"]
    assert column(blocks, "explanation", "feature") == list(expected)


def test_clicking_a_value_selects_its_patients(demo, named):
    memory, chosen = Memory(), []
    drawn("clinical", studies=demo, groups=named, inputs={"Composition by": "stage"}, memory=memory)
    app = SimpleNamespace(select=chosen.append)
    memory.actions["make_up_counts"](app, "II")
    memory.actions["make_up"](app, "1 1")
    second = (demo.clinical["stage"] == "II").to_numpy()
    assert np.array_equal(chosen, [second, second & named["stromal"]])


@pytest.mark.parametrize("tab", ["clinical", "outcomes"])
def test_nothing_to_compare_is_explained(demo, tab):
    assert "no subtypes, map clusters or named groups" in words(drawn(tab, studies=demo))
    whole = {name: demo.study_codes == code for code, name in enumerate(demo.names[:2])}
    blocks = drawn(tab, studies=demo, groups=whole, selection=whole[demo.names[0]])
    assert "between studies" in words(blocks)
    bare = cw.Collection(cw.Study(s.name, s.expression.iloc[:50], log=False) for s in demo)
    blocks = drawn(tab, studies=bare, groups={"odd": np.arange(len(bare.index)) % 2 == 1})
    assert any(block.get("tone") == "empty" for block in blocks)


def test_overlapping_named_groups_share_a_group_of_their_own(demo, named):
    old = (demo.clinical["age"] > 65).to_numpy()
    counts = clinical.make_up(demo, {"immune": named["immune"], "old": old}, "study").counts
    assert counts.sum(axis=1)["immune + old"] == (named["immune"] & old).sum()


def test_studies_are_fitted_only_when_asked_for(demo, named):
    assert "hazard_ratios_by_study" not in keys(
        drawn("outcomes", studies=demo, groups=named), "figure"
    )
    asked = drawn("outcomes", studies=demo, groups=named, inputs={"By study": True})
    assert "Heterogeneity between studies" in words(asked)


def test_outcomes_pool_endpoints_merge_levels_and_turn_a_response_round(demo, named):
    inputs = {"Pool with": ["os"], "Adjust for": ["stage"], "Levels": True}
    inputs |= {"Levels: drop stage": ["IV"], "Levels: merge stage 1": ["I", "II"]}
    no, yes = sorted(as_levels(tidy(demo.clinical["response"])).cat.categories)
    inputs |= {"Outcome": "response", "Counts as yes": [no]}
    blocks = drawn("outcomes", studies=demo, groups=named, endpoint="rfs", inputs=inputs)
    levels = {"stage": {"I": "I or II", "II": "I or II", "IV": None}}
    model = clinical.cox(demo, named, ["rfs", "os"], covariates=["stage"], levels=levels)
    shown = column(blocks, "hazard_ratio_table", "hazard_ratio")
    assert shown == pytest.approx(list(model.hazard_ratios["hazard_ratio"]))
    assert len(shown) == 2 and "OS in SimD" in words(blocks)
    odds = clinical.response(demo, named, "response", positive=yes).odds_ratios["odds_ratio"]
    assert column(blocks, "odds_ratios", "odds_ratio") == pytest.approx(list(1 / odds))


def control(blocks, key):
    return next(c for block in blocks for c in block.get("controls", ()) if c["key"] == key)


def test_ticks_belong_to_their_endpoint_and_show_what_is_modelled(demo, named):
    memory, inputs = Memory(), {"Outcome": "response", "Counts as yes": ["of another column"]}
    drawn("outcomes", studies=demo, groups=named, endpoint="rfs", memory=memory)
    app = SimpleNamespace(set_input=lambda _, key, value: inputs.update({key: value}))
    memory.actions["Pool with"](app, ["os"])
    pooled = drawn("outcomes", studies=demo, groups=named, endpoint="rfs", inputs=inputs)
    assert "pooled_survival" in keys(pooled, "figure")
    assert control(pooled, "Counts as yes")["value"] == [
        clinical.response(demo, named, "response").positive
    ]
    inputs["Pool with"] = ["rfs"]
    other = drawn("outcomes", studies=demo, groups=named, endpoint="os", inputs=inputs)
    assert "pooled_survival" not in keys(other, "figure") and "Pooled" not in words(other)


def test_outcomes_offer_the_further_analyses(reference):
    table = pd.read_csv(reference.parent / "outcomes" / "patients.tsv", sep="\t")
    studies = as_recorded(table)
    groups = {name: (table["group"] == name).to_numpy() for name in ("g1", "g2", "g3")}
    inputs = {"Adjust for": ["age"], "Treatment": "arm", "Added value": 1}
    blocks = drawn("outcomes", studies=studies, groups=groups, inputs=inputs)
    assert keys(blocks, "picture") == {
        *("hazards_by_period", "landmark_curves", "cumulative_incidence"),
        *("cause_specific_hazards", "added_value", "interaction"),
    }
    model = clinical.cox(studies, groups, covariates=["age"])
    for result in clinical.added_value(model), clinical.interaction(model, "arm"):
        assert result.headline() in words(blocks) and "lifelines" in result.methods()
    assert "do not allow for age" in words(blocks)


def test_an_auc_near_one_half_is_called_chance(demo):
    table = trial([[60, 60]] * 3, [1] * 3).assign(
        cured=np.random.default_rng(0).integers(0, 2, 360)
    )
    assert not clinical.response(collect(table), "group", "cured").beats_chance
    assert clinical.response(demo, "true_subtype", "response").beats_chance


def test_the_survival_panel_opens_with_lifelines_model_and_its_own_adjusted_p(demo, demo_subtypes):
    analysis = cw.Analysis(demo, subtypes=demo_subtypes)
    with patch.object(CoxPHFitter, "fit", autospec=True, side_effect=CoxPHFitter.fit) as fit:
        panel = scenes.survival(analysis)
    assert fit.call_count == 1
    caption = panel["captions"][panel["state_of"][round(200 * demo_subtypes.threshold)]]
    curves = analysis.survival()
    assert str(curves.search) in caption.replace("\u00a0", " ")
    assert f"{curves.cox().hazard_ratios['hazard_ratio'].max():.2f}" in caption
    assert f"{curves.median_follow_up:.0f} months" in caption

"""The levels on screen: what a drag shows, and one cohort."""

import numpy as np
import pytest

import coincide_widgets as cw
from coincide_widgets.core.subtypes.result import record_of
from coincide_widgets.plots import live
from coincide_widgets.widgets.render import scenes
from tests.widgets.driver import chips, header, unpack


@pytest.fixture(scope="module")
def analysis(demo, demo_subtypes, demo_atlas):
    return cw.Analysis(demo, subtypes=demo_subtypes, atlas=demo_atlas)


def test_every_threshold_shows_what_the_api_gives(app, demo_subtypes):
    content, curves, atlas = (unpack(each) for each in (app._network, app._survival, app._map))
    network = content["network"]
    for step in {*content["similarity"]["starts"].astype(int), *range(0, 201, 25)}:
        result, state = demo_subtypes.at(step / 200), int(content["state_of"][step])
        expected = result.labels.astype(object).fillna("unassigned")
        assert list(atlas["frames"][state]["points"]["group"]) == expected.tolist()

        nodes, shown, level = result.nodes, network["frames"][state]["nodes"], result.level - 1
        assert list(shown["group"]) == nodes["subtype"].astype(object).fillna("unassigned").tolist()
        assert list(shown["study"]) == nodes["study"].tolist()
        members = network["patient_nodes"][level]
        assert np.bincount(members[members >= 0]).tolist() == nodes["size"].tolist()
        ends = shown["x"][network["links"][level]["source"][: network["edge_counts"][step]]]
        np.testing.assert_allclose(np.sort(ends), np.sort(nodes["x"][result.edges["source"]]), 1e-6)

        frame, survival = curves["frames"][state], result.survival(app.endpoint)
        drawn = [frame[key]["survival"] for key in frame if key.startswith("curve")]
        last = sorted(shares[-1] for shares in drawn if len(shares) > 1)
        ends = survival.curves.groupby("group", observed=True)["survival"].last()
        np.testing.assert_allclose(last, sorted(ends), atol=5e-4)


def test_the_header_gives_the_level_and_marks_what_is_not_solid(app, demo_subtypes):
    levels = demo_subtypes.levels
    assert not levels["solid"].all()
    for level, row in levels.iterrows():
        app.threshold = row["threshold"]
        summary, shown = app.subtypes.summary(), header(app)
        assert shown["headline"].startswith(f"Level {level} of {len(levels)} · {len(summary)} ")
        assert shown["verdict"].startswith("Suggested") == row["suggested"]
        weak = {name for name, chip in chips(app).items() if chip.get("weak")}
        assert weak == set(summary.index[~summary["solid"]])
        assert shown["verdict"].endswith(app.subtypes.structure)


def test_each_level_is_wide_on_the_axis_and_has_a_stop(demo_subtypes):
    axis, levels = live.Axis.of(record_of(demo_subtypes)), demo_subtypes.levels
    assert np.diff(axis.runs)[: len(levels)].min() > 0.75 / (len(levels) + 1)
    assert axis.stops[: len(levels)] == levels["threshold"].tolist()
    assert (np.diff(axis.borders) > 0).all()
    assert axis.borders[-1] == pytest.approx(1)


@pytest.mark.parametrize("options", [{"clusters": "true_subtype"}, {"preset": "paper"}, None])
def test_networks_and_empty_results_are_drawn(small, options):
    noise = cw.simulate.collection([40, 40, 40], genes=100, subtypes=1, effect=0)
    found = cw.discover(small, resamples=20, **options) if options else cw.discover(noise)
    content = scenes.network(cw.Analysis(found.studies, subtypes=found))
    state = content["state_of"][round(200 * found.threshold)]
    assert "Level" not in content["legend"][state]["headline"]
    assert content["network"]["messages"][state] == found.explanation
    assert bool(found.present) == bool(options)


def test_one_cohort_has_everything_and_is_called_unconfirmed():
    (study,) = cw.simulate.collection([120], genes=400, subtypes=3, effect=2, seed=1)
    app = cw.explore(study, gene_sets={"first": study.expression.index[:20].tolist()})
    assert "no independent study has confirmed" in header(app)["caution"]
    assert len(app.subtypes.present) == 3
    assert unpack(app._map)["colouring"] == "subtype"
    assert "item" in unpack(app._survival)
    assert {"levels", "survival", "enrichment"} <= app.analysis.tables().keys()
    assert cw.analyse(study).subtypes.labels.equals(app.subtypes.labels)
    assert "No independent study has confirmed" in app.methods()


def test_the_table_of_patients_says_why_one_has_no_subtype(analysis):
    found = analysis.subtypes
    last = max(threshold for threshold in found.thresholds if found.at(threshold).present)
    table = analysis.at(last).patients()
    assert 0 < table["subtype"].isna().mean() < 1
    assert ((table["reason"] != "") == table["subtype"].isna()).all()
    assert table["fit"].between(0, 1).all()

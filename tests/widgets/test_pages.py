"""How views behave between drawings, and what they show in awkward cases."""

import json
import threading

import numpy as np
import pytest
from sklearn.metrics import silhouette_score

import coincide_widgets as cw
from coincide_widgets.core.data.palette import OTHER_PALETTE, PALETTE, UNASSIGNED
from coincide_widgets.core.integration import alignment
from coincide_widgets.core.maps import build
from coincide_widgets.core.runtime.progress import stage
from coincide_widgets.core.subtypes.network import consensus
from coincide_widgets.core.subtypes.network.study_consensus import consensus_of
from coincide_widgets.widgets.views import enrichment, placement
from tests.widgets.driver import drawn, send, shown_table, unpack, words


def controls(blocks):
    return {each["key"]: each for block in blocks for each in block.get("controls", ())}


def on_screen(app):
    return controls(unpack(app.wait()._page)["blocks"])


def held_up(monkeypatch, name):
    """Make a function of the placement view wait for an event; also gives its calls."""
    real, go_on, calls = getattr(placement, name), threading.Event(), []

    def slow(*arguments, **options):
        calls.append(arguments)
        with stage("Waiting") as advance:
            while not go_on.wait(0.01):
                advance(0.5)
        if name == "depletion":
            raise cw.InputError("The experiment ended.")
        return real(*arguments, **options)

    monkeypatch.setattr(placement, name, slow)
    return go_on, calls


def test_a_slow_button_runs_once_a_press_whatever_else_changes(app, monkeypatch):
    go_on, calls = held_up(monkeypatch, "depletion")
    run = "Run the depletion experiment"
    app.tab = "placement"
    send(app.wait(), action="input", tab="placement", key=run, value=1, time=1)
    app._jobs.wait("draw placement")
    send(app, action="input", tab="placement", key="Baseline", value="mean", time=2)
    app._jobs.wait("draw placement")
    for _ in range(3000):  # its thread may not have begun yet
        if calls or go_on.wait(0.01):
            break
    app.cancel()
    assert on_screen(app)[run]["enabled"]
    assert "Cancelled" in words(app)
    send(app, action="input", tab="placement", key="Cluster", value=app.atlas.names[1], time=3)
    assert "Cancelled" not in words(app)
    assert len(calls) == 1
    go_on.set()
    send(app, action="input", tab="placement", key=run, value=2, time=4)
    with pytest.raises(cw.InputError, match="ended"):
        app.wait()
    assert [cluster for _, cluster in calls] == list(app.atlas.names[:2])


def test_a_result_goes_when_what_it_was_run_on_changes(app):
    app.inputs, app.tab = {"baselines": {"Join and cluster the studies": True}}, "baselines"
    assert len(shown_table(app, "concatenation_scores"))
    app.inputs = {"placement": {"Cluster": app.atlas.names[0]}, **app.inputs}
    assert not on_screen(app)["Join and cluster the studies"]["enabled"]

    app.tab = "quality"
    with app.wait()._lock:
        app.rebuild_map(values="centred")
        assert {"quality", "_map"} <= set(app._outdated)
        assert "_survival" not in app._outdated
    assert on_screen(app)["Values"]["value"] == "centred"
    assert app._outdated == []


def test_cancelling_a_drawing_leaves_its_controls(app, monkeypatch):
    _, calls = held_up(monkeypatch, "_map_without")
    app.inputs, app.tab = {"placement": {"Samples": f"study:{app.studies.names[0]}"}}, "placement"
    while not calls:
        threading.Event().wait(0.01)
    app.cancel()
    assert "Samples" in on_screen(app)


def test_a_file_that_changed_is_read_again(app, small, tmp_path):
    path, app.tab = tmp_path / "patient.tsv", "placement"
    for time, sample in enumerate(small.studies[0].expression.columns[:2]):
        small.studies[0].expression[[sample]].to_csv(path, sep="\t")
        typed = {"key": "Expression file", "value": str(path), "time": time + 1}
        send(app.wait(), action="input", tab="placement", **typed)
        assert shown_table(app, "placed_samples")["sample"].tolist() == [sample]


def test_gene_sets_that_cannot_be_scored_leave_the_earlier_ones(app, analysis):
    app.use_gene_sets({"foreign": ["NOT", "THERE", "EITHER"]})
    with pytest.raises(cw.InputError):
        app.wait()
    assert app.gene_sets is app.analysis.gene_sets is analysis.gene_sets


def test_settings_that_lose_their_object_follow_the_screen(demo, demo_subtypes, demo_atlas):
    app = cw.explore(demo_subtypes, atlas=demo_atlas)
    only_os = next(study.name for study in demo if list(study.outcomes) == ["os"])
    app.groups = {"a": demo.study_codes == 0}
    app.curves, app.colour_by = f"study:{only_os}", "groups"
    app.endpoint, app.groups = "rfs", {}
    assert (app.curves, app.colour_by) == ("adjusted", "subtype")
    app.close()


def test_past_the_last_subtype_survival_advises_on_the_threshold(app):
    curves = unpack(app._survival)
    assert curves["messages"][int(curves["state_of"][-1])] == app.subtypes.at(1).explanation != ""


def test_nested_groups_all_show_and_one_named_none_holds_only_its_own(app):
    position = np.arange(len(app.studies.index))
    app.groups, app.colour_by = {"in": position < 10, "none": position < 30}, "groups"
    item = unpack(app.wait()._map)["item"]
    counts = {name: item.count(json.dumps(name)) for name in ("in + none", "none", "(none)")}
    assert [count // 10 for count in counts.values()] == [1, 2, 10]


def test_no_study_or_map_cluster_has_a_colour_twice_or_a_subtypes():
    colours = [*PALETTE, *OTHER_PALETTE, UNASSIGNED]
    assert len(set(colours)) == len(colours) > 30


def test_gsea_compares_the_two_groups_chosen_under_compare(app):
    app.selection = app.studies.index[::3].tolist()
    app.inputs, app.tab = {"compare": {"Compare": "S2", "with": "S1"}}, "gsea"
    first, second = (app.subtypes.labels == name for name in ("S2", "S1"))
    expected = cw.enrichment.gsea(app.studies, first, app.gene_sets, against=second).table
    np.testing.assert_allclose(shown_table(app, "gsea")["score"], expected["score"])
    assert "S2 against S1" in words(app)


def test_one_named_group_is_compared_with_the_rest(small):
    blocks = drawn("outcomes", studies=small, groups={"odd": np.arange(len(small.index)) % 2 == 1})
    assert "the rest" in dict(controls(blocks)["Reference"]["options"])


def test_sets_named_by_ids_show_their_titles_also_after_saving(app, small, tmp_path):
    genes = "\t".join(small.shared_genes[:15])
    (tmp_path / "wp.gmt").write_text(f"WP306\tFocal adhesion\t{genes}\nWP2\tna\t{genes}\n")
    app.use_gene_sets(cw.read_gene_sets(tmp_path / "wp.gmt"))
    app.selection = app.subtypes.labels == "S1"
    again = cw.reopen(app.save(tmp_path / "work.coincide"))
    titles = shown_table(again, "enrichment").set_index("set")["title"]
    assert titles.to_dict() == {"WP306": "Focal adhesion", "WP2": ""}


def test_without_gene_sets_a_button_downloads_some(analysis, monkeypatch):
    monkeypatch.setattr(enrichment, "fetch", {"hallmark": analysis.gene_sets}.get)
    app = cw.explore(analysis.subtypes, atlas=analysis.atlas).wait()
    send(app, action="input", tab="enrichment", key="hallmark", value=1)
    assert "hallmark" not in on_screen(app)
    assert list(app.scores.names) == list(analysis.gene_sets)
    app.close()


def test_replacing_is_only_for_the_name_that_it_was_offered_for(app, tmp_path):
    first, second = (tmp_path / name for name in ("first", "second"))
    app.tab = "share"
    for path, button in ((first, "Save analysis"), (second, "Save analysis: replace")):
        path.write_text("mine")
        with app.wait()._lock:  # no redraw comes between
            send(app, action="input", tab="share", key="Save analysis as", value=str(path))
            send(app, action="input", tab="share", key=button, value=1)
        assert "exists already" in app.wait()._notice
    assert first.read_text() == second.read_text() == "mine"


def test_a_groups_chip_counts_each_patient_once(small):
    first = small.studies[0]
    twice = cw.Collection([first, cw.Study("again", first.expression + 0.01, log=False)])
    app = cw.explore(cw.Analysis(twice, groups={"all": np.ones(80, dtype=bool)}))
    app.close()
    assert [chip[:2] for chip in app._group_sizes] == [("all", 40)]


# Users' scripts set these through `inputs`, so rewording a control must not change them.
CONTROL_IDS = {
    "enrichment": {"Gene sets (GMT or GMX)", "Show"},
    "markers": {"Markers of", "Group", "Show", "Druggable genes"},
    "gsea": {"Analysis"},
    "clinical": {"Groups", "Composition by"},
    "outcomes": {"Groups", "Reference", "Adjust for", "Outcome"},
    "compare": {"Compare", "with"},
    "consensus": {"Study", "Clusters (k)"},
    "quality": {"Values", "Bandwidth", "Phenotype", "Run the sweep"},
    "baselines": {"Join and cluster the studies", "Centroids"},
    "placement": {"Samples", "Expression file", "Baseline", "Cluster"},
    "matching": {"First map", "Second map"},
    "share": {"Save analysis as", "Save analysis", "Write report as", "Write report"},
}


def test_released_control_ids_stay(app):
    app.selection = app.subtypes.labels == "S1"
    for app.tab, expected in CONTROL_IDS.items():
        assert expected <= on_screen(app).keys()


def test_the_calls_show_while_the_map_without_their_study_is_drawn(app, monkeypatch):
    go_on, calls = held_up(monkeypatch, "_map_without")
    app.inputs, app.tab = {"placement": {"Samples": f"study:{app.studies.names[0]}"}}, "placement"
    while not calls:
        threading.Event().wait(0.01)
    *blocks, last = unpack(app._page)["blocks"]
    assert "calls" in [block.get("key") for block in blocks]
    assert last["text"].startswith("Drawing the map without")
    assert "placement" not in app._outdated
    go_on.set()
    assert len(shown_table(app, "placed_samples")) == len(shown_table(app, "calls")) == 40


def first_map(app):
    for _ in range(3000):
        if app._map and "item" in (content := unpack(app._map)):
            return content
        threading.Event().wait(0.02)


def test_a_large_map_shows_while_it_settles_and_ends_the_same(analysis, monkeypatch):
    monkeypatch.setattr(build, "FEWEST_SKETCHED", 100)
    go_on, clustered = threading.Event(), build.clustered
    monkeypatch.setattr(build, "clustered", lambda *given: go_on.wait(60) and clustered(*given))
    app = cw.explore(analysis.subtypes)
    sketch = first_map(app)
    go_on.set()
    assert "still settling" in sketch["captions"][0]
    assert sketch["colouring"] == "subtype" and "cluster" not in dict(sketch["colourings"])
    assert "pNMI" in unpack(app.wait()._map)["captions"][0]
    np.testing.assert_array_equal(app.atlas.coordinates, analysis.atlas.coordinates)
    app.close()


def test_a_first_map_does_not_wait_for_the_alignment(small, monkeypatch):
    monkeypatch.setattr(build, "FEWEST_SKETCHED", 100)
    go_on, fit = threading.Event(), alignment.fit_offsets
    monkeypatch.setattr(alignment, "fit_offsets", lambda *given: go_on.wait(60) and fit(*given))
    app = cw.explore(cw.Collection(small))  # which has no alignment yet
    sketch = first_map(app)
    go_on.set()
    assert "still settling" in sketch["captions"][0]
    points = build.first_sketch(small).coordinates
    assert silhouette_score(points, small.clinical["true_subtype"]) > 0.3
    assert silhouette_score(points, small.study_codes) < 0.05
    app.wait().close()


def test_one_studys_consensus_waits_for_no_other(small, monkeypatch):
    subtypes, name, clustered = cw.discover(small), small.names[1], []
    every = consensus.cluster_each
    monkeypatch.setattr(consensus, "cluster_each", lambda *x: clustered.extend(x[0]) or every(*x))
    drawn("consensus", studies=small, subtypes=subtypes, inputs={"Study": name})
    alone = consensus_of(subtypes, name)
    assert clustered == [name]
    assert alone.matrix(3).equals(subtypes.consensus[name].matrix(3))

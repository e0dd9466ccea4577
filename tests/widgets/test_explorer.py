import threading

import ipywidgets
import numpy as np
import pandas as pd
import pytest

import coincide_widgets as cw
from coincide_widgets.analysis import work
from coincide_widgets.core.runtime.progress import stage
from coincide_widgets.widgets import views
from tests.widgets.driver import send, shown_table, unpack, upload, words


def members(app, name):
    return (app.subtypes.labels == name).to_numpy()


def test_threshold_snaps_and_refuses_what_is_off_the_scale(app):
    app.threshold = 0.4321
    assert app.threshold == app.subtypes.threshold == 0.43
    with pytest.raises(cw.InputError):
        app.threshold = 1.5


def test_a_threshold_set_before_the_result_arrives_is_kept(small):
    app = cw.explore(small)
    app.threshold = 0.255
    assert app.wait().subtypes.threshold == 0.255


def test_traits_link_to_a_users_own_controls(app):
    slider, picker = ipywidgets.FloatSlider(max=1, step=0.005), ipywidgets.TagsInput()
    ipywidgets.link((app, "threshold"), (slider, "value"))
    ipywidgets.dlink((app, "selection"), (picker, "value"), lambda pairs: [s for _, s in pairs])
    slider.value = 0.6
    app.selection = [app.studies.index[3]]
    assert app.subtypes.threshold == 0.6
    assert picker.value == [app.studies.index[3][1]]


def test_the_table_on_screen_is_the_enrichment_attribute(app):
    assert app.enrichment is None
    assert "Select patients first" in words(app)
    app.selection = members(app, "S1")
    pd.testing.assert_frame_equal(shown_table(app, "enrichment"), app.enrichment, check_dtype=False)
    send(app, action="input", tab="enrichment", key="enrichment", value=app.enrichment["set"][0])
    assert unpack(app.wait()._map)["colouring"] == f"set:{app.enrichment['set'][0]}"


def test_a_selection_that_equals_a_study_is_explained(app):
    app.selection = app.studies.study_codes == 0
    assert "within their own study" in words(app)


def test_groups_never_overwrite_and_undo_walks_back(app):
    app.selection = members(app, "S1")
    first = app.selection
    assert app.keep_group("mine") == "mine"
    app.selection = members(app, "S2")
    assert app.keep_group("mine") == "mine 2"
    send(app, action="drop_group", name="mine")
    assert list(app.groups) == ["mine 2"]
    app.undo()
    assert app.groups["mine"] == first
    app.undo()
    app.undo()
    assert (app.selection, list(app.groups)) == (first, ["mine"])


def test_two_groups_compare_in_one_step(app):
    app.groups = {"a": members(app, "S1"), "b": members(app, "S2")}
    app.inputs = {"compare": {"Compare": "a", "with": "b"}}
    app.tab = "compare"
    expected = app.scores.contrast(members(app, "S1"), members(app, "S2")).table
    assert shown_table(app, "pathways")["set"].tolist() == expected["set"].tolist()
    assert len(shown_table(app, "genes")) == len(app.studies.shared_genes)
    assert "age" in set(shown_table(app, "variables")["feature"])
    assert "log-rank" in words(app)


@pytest.mark.parametrize("threshold", [None, 1.0])
def test_every_tab_draws_with_and_without_subtypes(app, threshold):
    app.selection = members(app, "S1")
    app.threshold = threshold or app.threshold
    for tab in views.TITLES:
        app.tab = tab
        page = unpack(app.wait()._page)
        assert page["tab"] == tab
        assert page["blocks"]


def test_the_map_takes_each_colouring(app):
    app.groups = {"a": members(app, "S1")}
    for way in ("cluster", "study", "groups", "clinical:age", "clinical:grade", "gene:SIM0001"):
        app.colour_by = way
        assert unpack(app.wait()._map)["colouring"] == way


def test_bad_settings_are_refused_and_change_nothing(app):
    for trait, value in (
        ("endpoint", "nope"),
        ("horizon", -1),
        ("curves", "study:nope"),
        ("colour_by", "gene:nope"),
        ("colour_by", "clinical:nope"),
        ("selection", [("SimA", "nope")]),
    ):
        before = getattr(app, trait)
        with pytest.raises(cw.InputError):
            setattr(app, trait, value)
        assert getattr(app, trait) == before, trait


def test_changes_made_while_others_run_all_take_effect():
    app = cw.explore(cw.simulate.collection([30] * 4, genes=120, subtypes=2, effect=2)).wait()
    with app._lock:  # nothing can finish meanwhile
        app.refine(k={"sim1": 2}, min_studies=4)
        app.refine(k={"sim2": 3})
        app.rebuild_map(components=5)
        app.rebuild_map(bandwidth=3.0)
    found = app.wait().subtypes
    assert (found.k["sim1"], found.k["sim2"], found.settings["min_studies"]) == (2, 3, 4)
    assert (app.atlas.parameters["components"], app.atlas.bandwidth) == (5, 3.0)

    app.refine(min_studies=99)
    with pytest.raises(cw.InputError):
        app.wait()
    app.refine(max_p=0.05)
    assert app.wait().subtypes.settings["min_studies"] == 4


def test_code_reproduces_the_state(small, tmp_path):
    for study in small:
        study.expression.to_csv(tmp_path / f"{study.name}.expression.tsv", sep="\t")
        study.clinical.to_csv(tmp_path / f"{study.name}.clinical.tsv", sep="\t")
    app = cw.explore(cw.load(tmp_path)).wait()
    send(app, action="refine", min_studies=3)
    app.rebuild_map(bandwidth=3.0)
    app.wait()
    app.threshold, app.horizon, app.colour_by = 0.5, 60, "clinical:grade"
    app.groups = {"it's": members(app, "S1")}
    app.selection = app.studies.index[5:40].tolist()
    app.add_gene_set("mine", [f"SIM{number:04}" for number in range(1, 20)])
    scope = {}
    exec(app.code(), scope)
    again = scope["app"].wait()
    for name in ("threshold", "horizon", "colour_by", "groups", "selection"):
        assert getattr(again, name) == getattr(app, name)
    pd.testing.assert_frame_equal(again.subtypes.assignments, app.subtypes.assignments)
    pd.testing.assert_frame_equal(again.atlas.points, app.atlas.points)
    pd.testing.assert_frame_equal(again.enrichment, app.enrichment)
    assert again.subtypes.settings["min_studies"] == 3


def test_methods_give_the_threshold_seed_versions_and_citations(app):
    app.threshold = 0.555
    for expected in ("0.555", "seed 0", f"numpy {np.__version__}", "Planey", "simulated"):
        assert expected in app.methods()


def test_missing_parts_are_explained_and_the_rest_works(small):
    bare = cw.Study("alone", small.studies[0].expression)
    app = cw.explore(bare, preset="paper").wait()
    assert "at least two" in unpack(app._network)["message"]
    assert "No study has survival data" in unpack(app._survival)["message"]
    assert "No gene sets" in words(app)
    assert unpack(app._map)["colouring"] == "cluster"
    with pytest.raises(cw.InputError, match="at least two"):
        _ = app.subtypes


def test_uploaded_gene_sets_are_kept_where_the_code_finds_them(app, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    content = "\t".join(["mine", "", *app.studies.shared_genes[:12]]).encode()
    label = "Gene sets (GMT or GMX)"
    path = upload(app, "../sets.gmt", content, piece=20)
    send(app, action="input", tab="enrichment", key=label, value=path)
    assert app.wait().scores.names == ("mine",)
    assert f"cw.read_gene_sets({path!r})" in app.code()
    assert [file.read_bytes() for file in tmp_path.glob("uploads-1/*")] == [content]


def test_explore_returns_at_once_and_can_be_cancelled_and_resumed(small, monkeypatch):
    go_on = threading.Event()

    def slow(studies, **parameters):
        with stage("Waiting") as advance:
            while not go_on.wait(0.01):
                advance(0.5)
        return cw.discover(studies, **parameters)

    monkeypatch.setattr(work, "discover", slow)
    app = cw.explore(small)
    app.cancel()
    assert unpack(app.wait()._network)["message"] == "Cancelled."
    go_on.set()
    app.resume()
    assert "legend" in unpack(app.wait()._network)
    assert "item" in unpack(app._map)


def test_a_failure_shows_in_words_and_wait_raises_it(small):
    app = cw.explore(small, genes=["NOT", "THERE"])
    with pytest.raises(cw.InputError) as failure:
        app.wait()
    assert unpack(app.wait()._network)["message"] == str(failure.value)
    assert "item" in unpack(app._map)


def test_misspelt_keywords_fail_at_once(small):
    with pytest.raises(TypeError, match="sede"):
        cw.explore(small, sede=1)


def test_a_text_summary_stands_in_where_widgets_cannot_load(app):
    data, _ = app._repr_mimebundle_()
    assert "3 studies" in data["text/plain"]
    assert app.subtypes.headline() in data["text/plain"]

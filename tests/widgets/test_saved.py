import gzip
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import coincide_widgets as cw
from coincide_widgets.analysis import read_analysis
from coincide_widgets.widgets import views
from coincide_widgets.widgets.render import scenes
from coincide_widgets.widgets.state import opening
from tests.data.saved.make import shown
from tests.saved.files import edited
from tests.widgets.driver import unpack

KEPT = Path(__file__).parents[1] / "data" / "saved"


@pytest.fixture
def no_recomputing(monkeypatch):
    for name in ("seek_subtypes", "build_map", "score_collection"):
        monkeypatch.setattr(opening, name, None)


@pytest.fixture
def undrawn(monkeypatch):
    """Call it, and explorers draw no more panels."""
    return lambda: monkeypatch.setattr(scenes, "drawn", lambda *_: {})


def test_an_analysis_reopens_as_it_was_left(app, tmp_path, no_recomputing):
    app.threshold, app.horizon, app.colour_by, app.tab = 0.55, 60, "study", "markers"
    app.groups = {"=1+1": app.subtypes.labels == "S2"}
    app.selection = app.studies.index[10:90].tolist()
    again = cw.reopen(app.save(tmp_path / "work.coincide")).wait()

    for name in ("threshold", "horizon", "colour_by", "tab", "groups", "selection", "gene_sets"):
        assert getattr(again, name) == getattr(app, name)
    assert again.code() == app.code()
    for study, same in zip(app.studies, again.studies, strict=True):
        pd.testing.assert_frame_equal(same.expression, study.expression)
        pd.testing.assert_frame_equal(same.clinical, study.clinical)
        assert same.tables.keys() == study.tables.keys()
    first = app.studies.studies[0].expression
    newcomers = cw.Study("new", first + np.random.default_rng(0).normal(size=first.shape))
    for result in (
        lambda each: each.subtypes.at(0.2).assignments,
        lambda each: each.enrichment,
        lambda each: each.subtypes.classify(newcomers),
        lambda each: each.atlas.place(newcomers),
    ):
        pd.testing.assert_frame_equal(result(again), result(app))


def test_an_analysis_with_no_subtypes_sets_or_selection_reopens(small, tmp_path):
    app = cw.explore(small.studies[0])
    again = cw.reopen(app.save(tmp_path / "work.coincide")).wait()
    assert (again.selection, again.groups, again.gene_sets) == ([], {}, None)
    assert again.atlas.points.equals(app.atlas.points)


def test_what_a_file_lacks_is_computed_only_on_request(small, tmp_path):
    app = cw.reopen(cw.Analysis(small).save(tmp_path / "bare.coincide")).wait()
    assert (app.analysis.subtypes, app.analysis.atlas, app._stopped) == (None, None, True)
    app.resume()
    assert app.subtypes.present == ["S1", "S2"]
    app.close()


def test_the_kept_version_1_file_opens_whole(no_recomputing):
    app = cw.reopen(KEPT / "version-1.coincide").wait()
    expected = pd.read_csv(KEPT / "version-1.tsv", sep="\t")
    patients = app.snapshot().patients()[list(expected)].astype(expected.dtypes.to_dict())
    pd.testing.assert_frame_equal(patients, expected)
    assert (app.threshold, app.horizon, app.colour_by) == (0.25, 60, "cluster")
    assert "Only cw.reopen" in app.code()
    first = app.studies.studies[0]
    own = expected[expected["study"] == first.name]
    assert (app.subtypes.classify(first)["subtype"].to_numpy() == own["subtype"]).mean() > 0.9
    assert len(app.atlas.place(first)) == len(own)
    assert app.subtypes.refine(max_p=0.05).present == app.subtypes.present
    for tab in views.TITLES:
        app.tab = tab
        assert unpack(app.wait()._page)["blocks"]


@pytest.mark.parametrize("record", sorted(KEPT.glob("*.json.gz")), ids=lambda path: path.name)
def test_a_kept_file_shows_what_it_showed_and_survives_another_save(
    record, tmp_path, no_recomputing, undrawn
):
    expected = json.loads(gzip.decompress(record.read_bytes()))
    app = cw.reopen(record.with_suffix("").with_suffix(".coincide")).wait()
    undrawn()
    again = cw.reopen(app.save(tmp_path / "again.coincide")).wait()
    # An older version recorded less.
    assert {key: value for key, value in shown(app).items() if key in expected} == expected
    assert shown(again, every=10) == shown(app, every=10)
    first = again.atlas.studies.studies[0]
    assert len(again.atlas.place(first)) == first.expression.shape[1]
    if len(again.studies) > 1:
        calls = again.subtypes.classify(again.studies.studies[0])["subtype"].astype(object)
        known = again.subtypes.labels[first.name].astype(object).reset_index(drop=True)
        assert (calls == known)[known.notna()].mean() > 0.8


def test_the_kept_edits_are_laid_on_what_is_found_again():
    app = cw.reopen(KEPT / "version-3-edits.coincide")
    inner = app.subtypes.labels == "Inner"
    app.unsplit()
    assert app.subtypes.colours["Basal"] == "#CC3311"
    app.undo()
    assert (app.subtypes.labels == "Inner").equals(inner)
    assert len(app.analysis.edits.put_back) == 1
    app.close()


@pytest.mark.parametrize("setting", [{"tab": "none"}, {"horizon": "soon"}, {"colour_by": "x"}])
def test_an_edited_setting_is_refused(setting, tmp_path):
    path = read_analysis(KEPT / "version-1.coincide").save(tmp_path / "work.coincide")
    edited(path, lambda manifest: manifest["sections"]["session"]["display"].update(setting))
    with pytest.raises(cw.InputError, match="damaged"):
        cw.reopen(path)


def test_paths_may_start_at_home(app, tmp_path, monkeypatch):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    assert app.save("~/work.coincide") == tmp_path / "work.coincide"
    assert cw.reopen("~/work.coincide").to_html("~/report.html") == tmp_path / "report.html"
    assert (tmp_path / "report.html").stat().st_size > 100_000

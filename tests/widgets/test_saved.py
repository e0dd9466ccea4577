import io
import json
import zipfile
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import coincide_widgets as cw
from coincide_widgets.io import saved
from coincide_widgets.widgets import explorer, views
from tests.widgets.driver import unpack

KEPT = Path(__file__).parents[1] / "data" / "saved"


@pytest.fixture
def no_recomputing(monkeypatch):
    for name in ("discover", "build_map", "score_collection"):
        monkeypatch.setattr(explorer, name, None)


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
    newcomers = cw.demo(seed=5)["SimC"]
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


def test_the_kept_version_1_file_opens_whole(no_recomputing):
    app = cw.reopen(KEPT / "version-1.coincide").wait()
    expected = pd.read_csv(KEPT / "version-1.tsv", sep="\t")
    patients = app.snapshot().patients().astype(expected.dtypes.to_dict())
    pd.testing.assert_frame_equal(patients, expected)
    assert (app.threshold, app.horizon, app.colour_by) == (0.25, 60, "cluster")
    first = app.studies.studies[0]
    own = expected[expected["study"] == first.name]
    assert (app.subtypes.classify(first)["subtype"].to_numpy() == own["subtype"]).mean() > 0.9
    assert len(app.atlas.place(first)) == len(own)
    assert app.subtypes.refine(max_p=0.05).present == app.subtypes.present
    for tab in views.TITLES:
        app.tab = tab
        assert unpack(app.wait()._page)["blocks"]


def test_awkward_columns_survive(tmp_path):
    frame = pd.DataFrame(
        {
            "mixed": ["a", 1, None, np.nan, 2.5],
            "nullable": pd.array([1, None, 3, 4, 5], dtype="Int64"),
            "text": pd.array(["é", None, "", "NA", "x"], dtype="string"),
            "ordered": pd.Categorical(list("babca"), categories=list("cba"), ordered=True),
            "when": pd.to_datetime(["2020-01-01", None, "2021-02-03", None, None]),
            "zoned": pd.date_range("2020-01-01", periods=5, tz="Europe/Helsinki"),
            "day": [date(2020, 1, 2), None, "unknown", pd.Timestamp("2020-03-04"), pd.NA],
            "binned": pd.cut([1, 5, 9, 2, 7], [0, 4, 10]),
            "flag": [True, False, True, True, False],
            7: np.arange(5, dtype=np.int16),
        },
        index=pd.MultiIndex.from_product([["s"], list("12345")], names=["study", "sample"]),
    )
    saved.write(tmp_path / "file", {"frame": frame, "empty": frame[[]]})
    content = saved.read(tmp_path / "file")
    pd.testing.assert_frame_equal(content["frame"], frame)
    assert content["empty"].index.equals(frame.index)


def rewritten(path, change):
    with zipfile.ZipFile(KEPT / "version-1.coincide") as old, zipfile.ZipFile(path, "w") as new:
        for name in old.namelist():
            new.writestr(name, change(name, old.read(name)))
    return path


def test_a_newer_file_says_to_upgrade(tmp_path):
    def newer(name, content):
        return json.dumps(json.loads(content) | {"version": 2}) if ".json" in name else content

    with pytest.raises(cw.InputError, match=r"newer.*Upgrade"):
        cw.reopen(rewritten(tmp_path / "new.coincide", newer))


def test_a_pickle_in_the_file_is_never_loaded(tmp_path):
    pickled = io.BytesIO()
    np.save(pickled, np.array([{"an": "object"}]), allow_pickle=True)
    path = rewritten(
        tmp_path / "x", lambda name, old: old if ".json" in name else pickled.getvalue()
    )
    with pytest.raises(cw.InputError, match=r"damaged.*allow_pickle"):
        cw.reopen(path)


@given(share=st.floats(0, 0.999))
def test_a_truncated_file_is_refused(share, tmp_path_factory):
    whole = (KEPT / "version-1.coincide").read_bytes()
    path = tmp_path_factory.mktemp("cut") / "cut.coincide"
    path.write_bytes(whole[: int(share * len(whole))])
    with pytest.raises(cw.InputError, match="damaged"):
        cw.reopen(path)


def test_a_flipped_byte_in_the_data_is_noticed(tmp_path):
    content = bytearray((KEPT / "version-1.coincide").read_bytes())
    content[1000] ^= 0xFF
    (tmp_path / "x").write_bytes(content)
    with pytest.raises(cw.InputError, match="damaged"):
        cw.reopen(tmp_path / "x")


def test_a_failed_save_leaves_the_earlier_file(tmp_path):
    path = tmp_path / "work.coincide"
    saved.write(path, {"threshold": 0.3})
    with pytest.raises(cw.InputError, match="cannot be saved"):
        saved.write(path, {"fine": np.arange(3), "not": object()})
    assert saved.read(path) == {"threshold": 0.3}
    assert list(tmp_path.iterdir()) == [path]

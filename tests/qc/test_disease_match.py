import json

import numpy as np
import pandas as pd
import pytest

import coincide_widgets as cw
from benchmarks.artefacts import first, negated
from coincide_widgets.core import simulate
from coincide_widgets.core.data.notes import of_kind
from coincide_widgets.core.qc.disease_match import DiseaseSignature


@pytest.fixture(scope="module")
def cancers(real):
    return {name: real(name) for name in ("glioma", "bladder", "melanoma")}


@pytest.fixture(scope="module")
def glioma(cancers):
    return cancers["glioma"].only(["Freije", "Nutt", "Vital"]).signature


def alone(study, count=12):
    return [study.subset([name]) for name in study.expression.columns[:count]]


def test_a_cohort_is_judged_on_any_scale(cancers, glioma):
    own = cancers["glioma"]["Phillips"].expression
    scores = own.sub(own.mean(axis=1), axis=0).div(own.std(axis=1), axis=0)
    assert set(glioma.match(cw.Study("z", scores.rename(index=str.lower))).verdict) == {"same"}
    for study in (*cancers["bladder"], *cancers["melanoma"]):
        found = glioma.match(study)
        assert set(found.verdict) == {"other"} and "another disease" in found.reason[0]


def test_a_cohort_of_noise_around_the_right_levels_is_refused(cancers, glioma):
    own = cancers["glioma"]["Phillips"].expression
    noise = own * 0 + np.random.default_rng(0).permuted(own.to_numpy(), axis=1)
    assert set(glioma.match(cw.Study("noise", noise)).verdict) == {"other"}


def test_a_panel_of_one_subtypes_markers_is_not_taken_for_another_disease(demo):
    signature = demo.only(["SimA", "SimC", "SimD"]).signature
    markers = np.array(signature.genes)[np.argsort(-abs(signature.axes[:, 0]))[:60]]
    panel = cw.Study("panel", demo["SimB"].expression.reindex(markers).dropna())
    assert "other" not in signature.match(panel).verdict


def test_single_samples_are_judged_by_their_levels(cancers, glioma):
    def verdicts(study):
        return [glioma.match(sample).verdict[0] for sample in alone(study)]

    assert verdicts(cancers["glioma"]["Phillips"]).count("same") >= 10
    assert verdicts(cancers["melanoma"]["Liu"]).count("other") >= 10
    ratios = glioma.match(alone(cancers["bladder"]["Blaveri"])[0])
    assert ratios.verdict[0] == "unchecked" and "intensities or counts" in ratios.reason[0]


def test_a_signature_is_small_and_survives_json(cancers, glioma):
    text = json.dumps(glioma.to_plain(), separators=(",", ":"))
    again, study = DiseaseSignature.from_plain(json.loads(text)), cancers["glioma"]["Phillips"]
    assert len(text) < 300_000
    assert again.to_plain() == glioma.to_plain() and set(again.match(study).verdict) == {"same"}


def test_a_signature_saved_without_skews_still_tells_diseases(cancers, glioma):
    plain = glioma.to_plain() | {"measured": 4000}
    del plain["skews"]
    old = DiseaseSignature.from_plain(plain)
    assert set(old.match(cancers["glioma"]["Phillips"]).verdict) == {"same"}
    assert old.match(cancers["melanoma"]["Liu"]).refused.all()


def test_a_signature_holds_nothing_of_under_five_patients():
    large, small = simulate.collection([40, 4], genes=200)
    assert (
        DiseaseSignature.fit([large, small]).to_plain() == DiseaseSignature.fit([large]).to_plain()
    )
    empty = DiseaseSignature.from_plain(DiseaseSignature.fit([small]).to_plain())
    assert not empty.genes and set(empty.match(large).verdict) == {"unchecked"}


def test_a_simulated_study_of_an_unseen_subtype_is_not_refused():
    held = [[1, 2, 3]] * 3 + [[4]]
    *known, new = simulate.collection([50] * 4, per_study=held, batch_effect=2)
    signature = DiseaseSignature.fit(known)
    assert "other" not in signature.match(new).verdict
    assert set(signature.match(simulate.collection([50], seed=1).studies[0]).verdict) == {"other"}


@pytest.fixture(scope="module")
def arrays(breast):
    return cw.discover(breast.only(["GSE4335", "GSE3143", "VDX", "EXPO", "GSE16446"]))


def test_kindred_cancers_are_refused_in_cohorts_large_and_small(shared, cancers, breast):
    signature = breast.without("GSE25066").signature
    prostates = [first(study, 12) for study in cw.load(shared / "data" / "prostate")]
    for study in (*cancers["melanoma"], *prostates):
        assert set(signature.match(study).verdict) == {"other"}, study.name


@pytest.mark.parametrize("centre", [False, True])
def test_validation_in_another_disease_fails(cancers, arrays, centre):
    assert arrays.validate(cancers["melanoma"]["Hugo"], centre=centre).verdict == "fails"


def test_twelve_patients_are_called_as_in_their_cohort(breast, arrays):
    cohort = breast["TCGA_rnaseq"]
    few, whole = (arrays.classify(study, centre=False) for study in (first(cohort, 12), cohort))
    assert set(whole["disease"]) == {"same"}
    pd.testing.assert_frame_equal(few, whole[:12])


def test_an_unchecked_disease_is_said_in_the_notes_and_in_each_row(breast, arrays):
    calls = arrays.classify(first(breast["GSE1992"], 3))
    assert set(calls["disease"]) == {"unchecked"}
    assert set(calls["caution"]) == set(of_kind(calls.attrs["notes"], "doubt"))


def test_an_inverted_study_gets_no_calls(breast, arrays):
    calls = arrays.classify(negated(breast["GSE1992"]))
    assert set(calls["disease"]) == {"inverted"} and calls["subtype"].isna().all()
    assert "inverted" in calls["reason"][0]


@pytest.mark.parametrize("others", [["GSE3143"], ["GSE4335", "GSE3143", "VDX"]])
def test_an_inverted_study_is_set_aside(breast, others):
    studies = cw.Collection([negated(breast["GSE1992"]), *breast.only(others)])
    assert studies.kept.names == others and "inverted" in studies.quality["reason"].iloc[0]
    assert cw.Analysis(studies).notes()["note"].str.contains("GSE1992.*inverted").any()


def test_opposite_majorities_of_two_subtypes_are_no_inversion():
    rng = np.random.default_rng(0)
    effect = rng.normal(0, 3, (600, 1)) * (rng.random((600, 1)) < 0.2)
    tables = (effect * (np.arange(100) < size) + rng.normal(size=(600, 100)) for size in (15, 85))
    tables = [pd.DataFrame(table).rename(index="G{}".format) for table in tables]
    assert not cw.Collection(map(cw.Study, "ab", tables)).quality["stranger"].any()


def test_another_mix_of_histologies_is_no_outlier_study(shared):
    early = cw.read_study(shared / "formats" / "GSE8842_eset.rda")
    studies = cw.Collection([*cw.load(shared / "data" / "ovarian-panel"), early])
    assert not studies.quality["stranger"].any()

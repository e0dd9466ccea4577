import gzip
import json

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

import coincide_widgets as cw
from benchmarks.scoreboard import collection
from coincide_widgets.cli import main
from coincide_widgets.core.integration.alignment import Alignment
from coincide_widgets.core.subtypes.classify.classifier_file import VERSION
from coincide_widgets.io import saved
from tests.conftest import ROOT
from tests.data.classifier.make_saved import on_two_platforms

STORED = ROOT / "tests" / "data" / "classifier"


@pytest.fixture(scope="module")
def model(subtypes, tmp_path_factory):
    return subtypes.classifier.save(tmp_path_factory.mktemp("model") / "model.json")


@pytest.fixture(scope="module")
def spoilt(new):
    """The new study with five scrambled samples."""
    values = new.expression.copy()
    values.iloc[:, :5] = np.random.default_rng(0).permuted(values.to_numpy()[:, :5], axis=0)
    return cw.Study("new", values, log=False)


def leaves(plain):
    if isinstance(plain, dict | list):
        for item in plain.values() if isinstance(plain, dict) else plain:
            yield from leaves(item)
    else:
        yield plain


def gene_vectors(plain, genes):
    for item in plain.values() if isinstance(plain, dict) else plain:
        if isinstance(item, list) and len(item) == genes and isinstance(item[0], int | float):
            yield np.array(item, float)
        elif isinstance(item, dict | list):
            yield from gene_vectors(item, genes)


@pytest.mark.parametrize("centre", [None, False, True])
def test_a_file_gives_the_same_calls_and_refusals(subtypes, model, spoilt, centre):
    calls = subtypes.classify(spoilt, centre=centre)
    assert 3 <= calls["subtype"].isna().sum() <= 15
    again = cw.read_classifier(model).classify(spoilt, centre=centre)
    pd.testing.assert_frame_equal(again, calls, check_exact=True)


def test_levels_splits_and_networks_survive_the_file(demo, demo_subtypes, known, new, tmp_path):
    coarse = demo_subtypes.at(demo_subtypes.levels["threshold"].iloc[0])
    cases = [
        (coarse, demo["SimF"]),
        (coarse.split(coarse.present[0]), demo["SimF"]),
        (cw.discover(known, clusters="true_subtype"), new),
    ]
    for found, study in cases:
        read = cw.read_classifier(found.classifier.save(tmp_path / "model.json"))
        pd.testing.assert_frame_equal(read.classify(study), found.classify(study), check_exact=True)
    read = cw.read_classifier(demo_subtypes.classifier.save(tmp_path / "model.json"))
    assert read.classify(demo["SimF"], level=1).equals(coarse.classify(demo["SimF"]))


def test_the_only_text_is_genes_and_the_subtypes_names(subtypes, model, known):
    words = {leaf for leaf in leaves(json.loads(model.read_bytes())) if isinstance(leaf, str)}
    allowed = {*known.shared_genes, *subtypes.names, "coincide classifier", "levels"}
    assert words <= allowed


def test_ids_and_clinical_values_do_not_reach_the_file(subtypes, model, known, tmp_path):
    others = [
        cw.Study(f"x{at}", study.expression.rename(columns="Jo {}".format), log=False)
        for at, study in enumerate(known)
    ]
    again = cw.discover(others).rename({"S1": "=Básal"}).classifier.save(tmp_path / "again.json")
    assert again.read_bytes() == model.read_bytes()


def test_no_row_of_the_file_is_a_patient(known, new, tmp_path):
    """Each patient's own noise marks her. A mean of five shows it at 0.45, and her profile at 1."""
    studies = cw.Collection([*known, new.subset(new.expression.columns[:4])])
    plain = json.loads(cw.discover(studies).classifier.save(tmp_path / "model.json").read_bytes())
    assert len(plain["platforms"]["baselines"]) == 3  # none for the study of four
    for level in plain["levels"]:
        assert min(level["shares"]) * len(studies.index) >= 5 - 1e-9
    for part in (plain, plain["disease"]):
        noise = []
        for study in known:
            values = study.expression.loc[part["genes"]].T
            noise.append(values - values.groupby(study.clinical["true_subtype"]).transform("mean"))
        own = {key: value for key, value in part.items() if key != "disease"}
        rows = np.array(list(gene_vectors(own, len(part["genes"]))))
        likeness = np.corrcoef(rows, np.vstack(noise))[: len(rows), len(rows) :]
        assert np.nanmax(np.abs(likeness)) < 5**-0.5


def assert_same_closest(calls, expected):
    """Refusals and confidence may improve between releases. The model's arithmetic may not."""
    both = calls["closest"].notna() & expected["closest"].notna()
    assert both.mean() > 0.8 and expected["closest"].nunique() > 1
    assert calls["closest"][both].tolist() == expected["closest"][both].tolist()
    np.testing.assert_allclose(calls["correlation"], expected["correlation"], atol=1e-4)


@pytest.mark.parametrize("version", range(1, VERSION + 1))
def test_a_file_of_every_version_gives_its_closest_subtypes(version, tmp_path):
    stem = STORED / f"version-{version}"
    classifier, samples = cw.read_classifier(f"{stem}.json"), cw.read_study(f"{stem}.samples.tsv")
    for each in classifier, cw.read_classifier(classifier.save(tmp_path / "again.json")):
        calls = each.classify(samples, centre=False)
        assert_same_closest(calls, pd.read_csv(f"{stem}.calls.tsv", sep="\t"))
        assert calls["subtype"].isna().tolist() == [False] * (len(calls) - 4) + [True] * 4


@pytest.mark.parametrize("name", ["repeats", "split"])
def test_a_saved_analysis_of_version_2_gives_its_closest_subtypes(name):
    subtypes = saved.read(STORED.parent / "saved" / f"version-2-{name}.coincide").subtypes
    expected = pd.read_csv(STORED / f"saved-2-{name}.calls.tsv", sep="\t")
    assert_same_closest(subtypes.classify(on_two_platforms(subtypes), centre=False), expected)


@pytest.mark.parametrize("name", ["centroids", "own-clusters", "paper"])
def test_a_network_of_version_2_is_fitted_again_as_it_was(name):
    subtypes = saved.read(STORED.parent / "saved" / f"version-2-{name}.coincide").subtypes
    expected = pd.read_csv(STORED / f"saved-2-{name}.calls.tsv", sep="\t")
    calls = subtypes.classify(on_two_platforms(subtypes), centre=False)
    both = calls["closest"].notna() & expected["closest"].notna()
    assert (
        both.mean() > 0.5 and calls["closest"][both].tolist() == expected["closest"][both].tolist()
    )
    assert len(subtypes.classifier.reference.component_weights) <= 15


def test_a_saved_network_keeps_its_classifier(known, new, tmp_path, monkeypatch):
    found = cw.discover(known, clusters="true_subtype")
    calls, path = (
        found.classify(new),
        saved.write(tmp_path / "a.coincide", saved.Saved(known, found)),
    )
    monkeypatch.delattr(Alignment, "fit")  # as if a later release aligned studies otherwise
    assert saved.read(path).subtypes.classify(new).equals(calls)


def test_nonsense_in_a_file_of_version_1_is_refused(tmp_path):
    plain = json.loads((STORED / "version-1.json").read_bytes())
    (path := tmp_path / "bad.json").write_text(json.dumps(plain | {"noise_axis": -1}))
    with pytest.raises(cw.InputError, match="above zero"):
        cw.read_classifier(path)


def test_the_docs_name_every_key(model):
    plain, page = json.loads(model.read_bytes()), ROOT / "docs" / "classifier-file.md"
    keys = {*plain, *plain["platforms"], *plain["levels"][0], *plain["disease"]}
    assert not {key for key in keys if f"`{key}`" not in page.read_text("utf-8")}


def test_a_file_may_be_reformatted_packed_or_renamed(subtypes, model, new, tmp_path):
    text = json.dumps(json.loads(model.read_bytes()), indent=2).replace("\n", "\r\n")
    (path := tmp_path / "model.txt.gz").write_bytes(gzip.compress(text.encode("utf-8-sig"), 1))
    assert cw.read_classifier(path).classify(new).equals(subtypes.classify(new))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": VERSION + 1, "levels": "as yet unknown"}, "Upgrade"),
        ({"format": "other"}, "not a classifier"),
        ({"kind": "other"}, "damaged"),
        ({"genes": ["A"]}, "damaged"),
        ({"names": ["A"]}, "no name"),
        ({"names": ["A", "A", "B"]}, "the same"),
        ({"noise": -1}, "above zero"),
        ({"clip": 0}, "above zero"),
        ({"dissolved": [99]}, "no name"),
        ({"level": 99}, "level that it lacks"),
        ({"platforms": None}, "damaged"),
    ],
)
def test_a_damaged_or_newer_file_is_refused(model, tmp_path, change, message):
    (path := tmp_path / "bad.json").write_text(json.dumps(json.loads(model.read_bytes()) | change))
    with pytest.raises(cw.InputError, match=rf"bad\.json.*{message}"):
        cw.read_classifier(path)


def test_other_files_are_refused(model, new, tmp_path):
    (tmp_path / "cut.json").write_bytes(model.read_bytes()[:5000])
    new.expression.to_csv(tmp_path / "samples.csv")
    messages = {"cut.json": "cut short", "samples.csv": "at most 50 classes", "no": "no such file"}
    for name, message in messages.items():
        with pytest.raises(cw.InputError, match=message):
            cw.read_classifier(tmp_path / name)


def test_the_command_writes_the_same_calls(subtypes, model, spoilt, tmp_path, capsys):
    spoilt.expression.to_csv(samples := tmp_path / "new.csv")
    command = ["classify", str(model), str(samples), "--out", str(out := tmp_path / "calls.tsv")]
    for centre, options in {None: [], True: ["--centre"], False: ["--no-centre"]}.items():
        assert main([*command, *options]) == 0
        written = pd.read_csv(out, sep="\t").fillna({"subtype": "", "reason": ""})
        calls = subtypes.classify(spoilt, centre=centre)
        names = calls["subtype"].astype(object).fillna("").replace("=Básal", "'=Básal")
        assert written["subtype"].tolist() == names.tolist()
        assert written["reason"].tolist() == calls["reason"].tolist()
        np.testing.assert_allclose(written["confidence"], calls["confidence"], atol=1e-6)
    assert "No subtype: " in capsys.readouterr().out


def test_the_command_replaces_nothing_but_calls(model, new, tmp_path, capsys):
    new.expression.to_csv(samples := tmp_path / "new.csv")
    (notes := tmp_path / "notes.tsv").write_text("mine")
    for out in (samples, model, notes):
        before = out.read_bytes()
        assert main(["classify", str(model), str(samples), "--out", str(out)]) == 2
        assert out.read_bytes() == before and "another name" in capsys.readouterr().err
    assert main(["classify", str(samples), str(model), "--out", str(tmp_path / "calls.tsv")]) == 2
    assert "classifier first" in capsys.readouterr().err


def on_another_platform(study, seed=0):
    """Each gene is shifted by three times what varies among patients."""
    shifts = np.random.default_rng(seed).normal(0, 3, (len(study.expression), 1))
    return cw.Study("shifted", study.expression + shifts, study.clinical, log=False)


@pytest.mark.parametrize("others", [0, 5, 90])
def test_a_cohort_of_any_composition_is_called_on_a_new_platform(subtypes, new, others):
    truth = subtypes.classify(new).set_index("sample")["closest"]
    chosen = [*truth.index[truth == "S2"], *truth.index[truth != "S2"][:others]]
    cohort = (on_another_platform(new) if others else new).subset(chosen)
    calls = subtypes.classify(cohort).set_index("sample")
    assert (calls["subtype"] == truth[calls.index]).mean() > 0.9
    shares = [note for note in calls.attrs["notes"] if note.facts.get("about") == "shares"]
    assert len(shares) == (others < 90)
    if others < 90:
        centred = subtypes.classify(cohort, centre=True).set_index("sample")
        assert (centred["subtype"] == truth[calls.index]).mean() < 0.7


def test_a_cohort_of_one_karyotype_keeps_it(shared):
    studies, truth = collection("leukemia-aml")
    found, new = cw.discover(studies.without("Verhaak")), studies["Verhaak"]
    whole = found.classify(new)["subtype"].to_numpy()
    for karyotype in truth.unique():
        own = (truth["Verhaak"] == karyotype).to_numpy()
        assert (found.classify(new.subset(own))["subtype"] == whole[own]).mean() > 0.8


def test_a_platforms_mean_does_not_put_a_mixed_cohort_in_one_subtype(shared):
    studies, truth = collection("tuberculosis")
    found = cw.discover(studies.without("GSE19439")).at(level=1)
    calls = found.classify(studies["GSE19439"])["closest"]
    assert adjusted_rand_score(truth["GSE19439"], calls) > 0.4


def test_z_scores_are_not_lent_the_offset_of_a_known_study_of_z_scores(shared):
    studies = collection("breast")[0]  # GSE16446 is mostly basal, on the same genes
    found, new = cw.discover(studies.without("GSE25066")), studies["GSE25066"]
    default, centred = (found.classify(new, centre=centre)["closest"] for centre in (None, True))
    assert (default == centred).mean() > 0.93


def test_under_ten_samples_are_called_one_by_one(subtypes, new):
    few = new.subset(new.expression.columns[:9])
    assert subtypes.classify(few).equals(subtypes.classify(few, centre=False))


def test_a_panel_saves_and_repeats_the_calls_from_its_genes_alone(model, subtypes, new, tmp_path):
    panel = cw.read_classifier(cw.read_classifier(model).panel(20).save(tmp_path / "panel.json"))
    assert panel.genes == subtypes.classifier.panel(30).genes[:20]
    assay = cw.Study("assay", on_another_platform(new).expression.loc[panel.genes], log=False)
    calls = panel.classify(assay)
    assert (calls["subtype"] == subtypes.classify(new)["closest"]).mean() > 0.9
    assert calls["closest"].equals(subtypes.classify(assay)["closest"])
    assert set(calls["disease"]) == {"unchecked"}
    assert panel.classify(assay.subset(assay.expression.columns[:1]))["correlation"].notna().all()


def test_a_panel_takes_a_list_or_chooses_from_one(subtypes):
    classifier = subtypes.classifier
    offered = [gene.lower() for gene in classifier.genes[100:130]]
    assert set(classifier.panel(12, among=offered).genes) < set(classifier.genes[100:130])
    with pytest.warns(UserWarning, match="NOSUCH"):
        assert classifier.panel([*offered, "NOSUCH"]).genes == classifier.genes[100:130]
    for bad in (3, 10_000, 20.5, "ESR1", offered[:4]):
        with pytest.raises(cw.InputError):
            classifier.panel(bad)


@pytest.fixture(scope="module")
def means(known):
    study = known.studies[0]
    return study.expression.T.groupby(study.clinical["true_subtype"]).mean().T


@pytest.mark.parametrize("centred", [True, False])
def test_centroids_keep_their_names_and_find_the_classes(means, new, tmp_path, centred):
    table = means.sub(means.mean(axis=1) * centred, axis=0)
    table.rename(index=str.lower).to_csv(tmp_path / "centroids.csv")
    classifier = cw.read_classifier(tmp_path / "centroids.csv")
    calls = classifier.classify(new)
    assert calls["subtype"].tolist() == cw.subtypes.nearest_centroid(new.expression, table).tolist()
    assert (calls["subtype"] == new.clinical["true_subtype"].to_numpy()).mean() > 0.95
    assert cw.read_classifier(classifier.save(tmp_path / "again.json")).classify(new).equals(calls)


def test_centroids_refuse_what_they_cannot_judge(means, new):
    classifier = cw.subtypes.Centroids.of(means.sub(means.mean(axis=1), axis=0))
    with pytest.raises(cw.InputError, match="150 of the centroids' 400 genes"):
        classifier.classify(cw.Study("thin", new.expression.iloc[:150], log=False))
    with pytest.raises(cw.InputError, match="mixed cohort"):
        classifier.classify(new.subset(new.expression.columns[:1]))
    with pytest.raises(cw.InputError, match="mixed cohort"):
        classifier.classify(new.subset(new.expression.columns[:1]), centre=True)
    with pytest.raises(cw.InputError, match="only one is centred"):
        classifier.classify(new, centre=False)
    genes = np.random.default_rng(0).permutation(new.expression.index)
    calls = classifier.classify(cw.Study("permuted", new.expression.set_axis(genes), log=False))
    assert calls["subtype"].isna().all() and calls["reason"].str.contains("shuffled").all()


def test_pam50_finds_the_published_basal_tumours(shared):
    folder = shared / "data" / "breast"
    study = cw.load(folder, only=["TCGA_rnaseq"])["TCGA_rnaseq"]
    calls = cw.read_classifier(folder / "pam50_centroids.tsv").classify(study)
    assert list(calls["subtype"].cat.categories) == ["Basal", "Her2", "LumA", "LumB", "Normal"]
    assert (
        calls["subtype"][(study.clinical["pam50"] == "Basal").to_numpy()] == "Basal"
    ).mean() > 0.9


@pytest.mark.parametrize("folder", ["glioma", "lymphoma-dlbcl"])
def test_noise_round_a_known_mean_gets_no_call_even_in_a_small_batch(shared, folder):
    studies = cw.load(shared / "data" / folder)
    found, real = cw.discover(studies, resamples=10), studies.studies[0].expression
    noise = real * 0 + np.random.default_rng(0).permuted(real.to_numpy(), axis=1)
    few = [cw.Study("few", table.iloc[:, :12], log=False) for table in (real, noise)]
    called = [found.classify(study)["subtype"].notna().sum() for study in few]
    assert called[0] >= 11 and called[1] <= 1

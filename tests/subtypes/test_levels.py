"""Levels: what they recover, how they are named, and what cannot change them."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.cluster import KMeans

import coincide_widgets as cw
from benchmarks import artefacts, fits, levels
from coincide_widgets.core.numerics.hartigan import lloyd
from coincide_widgets.core.subtypes import evidence
from coincide_widgets.core.subtypes.levels.naming import name_levels, spelt


def discover(studies, **options):
    return cw.discover(studies, resamples=12, **options)


@pytest.fixture(scope="module")
def nested():
    return discover(cw.simulate.nested())


def test_nested_classes_are_recovered_at_each_level(nested):
    truth, table = nested.studies.clinical, nested.levels.set_index("subtypes")
    for count in 2, 4, 7:
        there = nested.at(table["threshold"][count])
        assert levels.ari(there.labels, truth[f"true_{count}"]) >= 0.9
    assert len(nested.present) == 7
    assert table["suggested"].tolist() == [count == 7 for count in table.index]


def test_raising_the_threshold_parts_subtypes_and_only_then_dissolves_them(nested):
    table = nested.levels
    counts = [len(nested.at(threshold).present) for threshold in nested.thresholds]
    peak = int(np.argmax(counts))
    assert counts[:peak] == sorted(counts[:peak])
    assert counts[peak:] == sorted(counts[peak:], reverse=True)
    assert counts[-1] == 0
    np.testing.assert_allclose(table["threshold_from"][1:], table["threshold_to"][:-1] + 0.005)
    for level, row in table.iterrows():
        for threshold in row["threshold_from"], row["threshold_to"]:
            assert nested.at(threshold).level == level
            assert ", ".join(nested.at(threshold).present) == row["names"]


def test_a_class_of_two_studies_is_shown_and_marked(nested):
    main = pd.crosstab(nested.labels, nested.studies.clinical["true_7"]).idxmax(axis=1)
    marked = nested.summary()["confirmed"] == "two studies only"
    assert set(main[marked.to_numpy()]) == {"T4", "T6"}
    stricter = nested.refine(min_studies=3)
    finest = stricter.at(stricter.levels["threshold"].iloc[-1])
    assert (finest.summary()["studies"] >= 3).all()


def test_flows_account_for_the_patients_of_each_level(nested):
    coarse, fine = (nested.at(threshold).labels for threshold in nested.levels["threshold"][:2])
    flows = nested.flows.query("level == 2").set_index(["parent", "subtype"])["patients"]
    expected = pd.crosstab(coarse, fine).stack()
    assert flows.to_dict() == expected[expected > 0].to_dict()


def test_twelve_flat_subtypes():
    found = discover(cw.simulate.collection(subtypes=12, genes=500))
    assert len(found.present) == 12
    assert levels.ari(found.labels, found.studies.clinical["true_subtype"]) >= 0.9


def test_thirty_subtypes():
    found = discover(cw.simulate.collection((300,) * 3, subtypes=30, genes=600))
    assert len(found.present) == 30
    assert levels.ari(found.labels, found.studies.clinical["true_subtype"]) >= 0.95


def test_a_level_is_found_by_its_number_or_its_size(nested):
    for level, row in nested.levels.iterrows():
        assert nested.at(level=level).threshold == row["threshold"]
        assert len(nested.at(subtypes=row["subtypes"]).present) == row["subtypes"]
    with pytest.raises(cw.InputError, match=rf"Level {len(nested.levels)} is the nearest"):
        nested.at(subtypes=40)
    for wrong in {}, {"level": 0}, {"level": 1, "subtypes": 2}, {"subtypes": "4"}:
        with pytest.raises(cw.InputError):
            nested.at(**wrong)


def test_every_candidate_is_a_level_or_says_why_not(nested):
    table = nested.candidates
    assert table["proposer"].nunique() == 5
    assert (table["level"].isna() == (table["reason"] != "")).all()
    kept = table.dropna(subset="level").sort_values("level")
    assert kept["subtypes"].tolist() == nested.levels["subtypes"].tolist()
    assert kept.set_index("level")["score"].idxmax() == nested.level


def test_the_network_is_of_clusters_that_each_study_found_alone():
    """One study is split by a batch that dwarfs its subtypes, so it cannot find them alone."""
    studies = cw.simulate.collection((90,) * 4, subtypes=2, batch_effect=(0, 0, 0, 6), seed=1)
    found = discover(studies)
    assert found.summary()["found_alone"].tolist() == [3, 3]
    own = found.assignments.query("study == 'sim4'")["cluster"].astype("category")
    assert levels.ari(own, studies["sim4"].clinical["batch"]) == 1
    assert found.nodes.query("study == 'sim4'")["purity"].max() < 0.8
    weights = {True: [], False: []}
    for *ends, weight in found.graph.edges(data="weight"):
        weights[any(found.graph.nodes[end]["study"] == "sim4" for end in ends)].append(weight)
    assert max(weights[True], default=0) < min(weights[False]) / 2


def test_a_subtype_of_three_per_cent():
    assert levels.score_rare(0, discover) == {"runs that find it": True}


def test_studies_that_share_nothing_are_silent_at_every_level(shared):
    assert not any(levels.score_silent(0, discover).values())


def test_names_and_order_change_nothing(shared):
    studies, rng = levels.labelled("bladder")[0], np.random.default_rng(0)
    names = dict(zip(studies.names, "zyxw", strict=True))

    def shuffled(study):
        genes, samples = map(rng.permutation, study.expression.shape)
        return cw.Study(names[study.name], study.expression.iloc[genes, samples], log=False)

    first, second = discover(studies), discover([shuffled(s) for s in studies.studies[::-1]])
    pd.testing.assert_frame_equal(first.levels, second.levels, check_exact=True)
    for threshold in first.levels["threshold"]:
        expected = first.at(threshold).labels.rename(names, level="study")
        assert second.at(threshold).labels.reindex(expected.index).equals(expected)


def test_one_cohort_has_levels_and_says_that_nobody_confirmed_them(demo):
    found = discover(demo["SimA"])
    assert levels.ari(found.at(0).labels, found.studies.clinical["true_lineage"]) > 0.9
    assert len(found.levels) >= 3
    assert set(found.nodes["part"]) == {1, 2}
    assert set(found.summary()["confirmed"]) == {"one cohort only"}
    for words in found.headline(), found.methods(), found.evidence(nulls=1).headline():
        assert "No independent study has confirmed" in words


def test_a_split_looks_inside_one_subtype(nested):
    coarse, truth = nested.at(0), nested.studies.clinical["true_7"]
    name = coarse.present[0]
    parts, inside = coarse.split(name), (coarse.labels == name).to_numpy()
    assert all(part.startswith(f"({name}).") for part in parts.present)
    assert levels.ari(parts.labels[inside], truth[inside]) > 0.9
    assert parts.labels[~inside].isna().all()
    assert parts.genes != nested.genes
    study = nested.studies.studies[0]
    calls = parts.classify(study)["subtype"].astype(object).fillna("").to_numpy()
    assert np.mean(calls == parts.labels[study.name].astype(object).fillna("")) > 0.97
    assert cw.discover(nested.studies, **parts.parameters).labels.equals(parts.labels)
    network = parts.refine(k={"sim1": 2}).present
    assert network and all(part.startswith(f"({name}).") for part in network)
    with pytest.raises(cw.InputError, match="no subtype 'S99'"):
        nested.split("S99")


def test_a_name_follows_its_subtype_through_the_levels_and_a_refinement(nested):
    named = nested.rename({"S1": "Basal"})
    expected = nested.labels.cat.rename_categories({"S1": "Basal"})
    assert named.labels.astype(object).equals(expected.astype(object))
    assert any("Basal + " in name for name in named.names)
    assert named.rename({"Basal": "S1"}).names == nested.names
    assert "Basal" in named.refine(max_p=0.01).present
    for names, message in ({"S2": "Basal"}, "Two subtypes"), ({"S2": " "}, "line of text"):
        with pytest.raises(cw.InputError, match=message):
            named.rename(names)


@given(st.integers(0, 10_000), st.integers(0, 3))
def test_each_level_has_distinct_names(seed, anchor):
    rng = np.random.default_rng(seed)
    position = rng.random(60)
    groups = [np.digitize(position, np.sort(rng.random(cuts))) for cuts in (1, 2, 4, 7)]
    names, codes = name_levels(groups, anchor)
    assert len(set(spelt(names, {}))) == len(names)
    for labels, own in zip(groups, codes, strict=True):
        assert len(set(own[labels])) == len(set(labels))


def test_a_chosen_name_reaches_only_the_parts_that_are_mostly_of_that_subtype():
    coarse, fine = np.repeat([0, 1], [52, 48]), np.repeat([0, 1, 2, 3], [20, 20, 22, 38])
    names, _ = name_levels([coarse, fine], 0)
    assert spelt(names, {}) == ["S1", "S2", "S1a", "S1b", "S1c"]  # S1a is 12 of S1 and 10 of S2
    assert spelt(names, {"S1": "Basal"}) == ["Basal", "S2", "S1a", "Basal b", "Basal c"]
    assert spelt(names, {"S1a": "Between"})[2] == "Between"


@given(st.integers(0, 10_000))
def test_lloyd_matches_scikit_learn(seed):
    points = np.random.default_rng(seed).normal(size=(80, 4))
    peer = KMeans(3, init=points[:3], n_init=1, tol=0).fit(points)
    labels, _, misfit = lloyd(points, points[:3], 300)
    assert labels.tolist() == peer.labels_.tolist()
    assert misfit == pytest.approx(peer.inertia_)


def test_evidence_is_what_real_reruns_give(nested):
    claimed = nested.evidence(nulls=1).leave_one_out.loc["sim1"]
    again = discover(nested.studies.only(nested.studies.names[1:])).labels
    table = pd.crosstab(nested.labels.reindex(again.index).cat.codes, again.cat.codes)
    either = np.add.outer(table.sum(axis=1).to_numpy(), table.sum().to_numpy()) - table
    real = (table / either).drop(index=-1, columns=-1, errors="ignore").max(axis=1)
    np.testing.assert_allclose(claimed, real)


def test_a_rare_find_does_not_decide_the_bladder_subtypes(shared):
    suggested = [levels.against_classes("bladder", seed)[1] for seed in (0, 8, 37)]
    assert levels.between_seeds(suggested).min() >= 0.85


def test_breast_tumours_part_into_basal_her2_and_luminal(shared):
    scores = levels.against_classes("breast", 0)[0]
    assert scores["HER2 F1"] >= 0.7
    assert scores["best ARI"] >= 0.41
    assert scores["levels with 80% assigned"] >= 3


def test_unselected_leukaemias_are_not_forced_into_karyotypes(shared):
    scores = fits.score_unselected(0, discover)
    assert scores["Bullinger and Yagi in a karyotype"] < 0.5
    assert scores["TCGA's other patients in one"] < 0.1


def test_unselected_leukaemias_are_not_called_by_a_classifier_of_three_karyotypes(shared):
    found, others = fits.found("leukaemia", 0), levels.loaded("leukemia-aml")
    for centre in (None, False):  # TCGA shares 17 genes with it
        assert found.classify(others["TCGA_LAML"], centre=centre)["closest"].isna().all()
    assert cw.build_map(found.studies).place(others["TCGA_LAML"])["x"].isna().all()
    panel, known = found.classifier.panel(15), found.studies["Kohlmann"]
    calls = panel.classify(cw.Study("assay", known.expression.loc[panel.genes], log=False))
    assert (calls["subtype"] == found.labels["Kohlmann"].to_numpy()).mean() > 0.9


def test_a_scrambled_sample_is_not_lent_the_offset_of_a_known_platform(shared):
    studies = fits.disease("breast")
    new = studies["GSE25066"]  # z-scores, like those of GSE16446, which is mostly basal
    noise = artefacts.scrambled(artefacts.first(new, 60), range(60), np.random.default_rng(0))
    found = cw.discover(studies.without(new.name))
    assert found.classify(noise, centre=False)["subtype"].notna().mean() < 0.3
    assert found.classify(new, centre=False)["subtype"].notna().mean() > 0.9


def test_classify_repeats_discovery_and_refuses_another_disease(shared):
    found = fits.found("leukaemia", 0)
    again = pd.concat([found.classify(study)["subtype"] for study in found.studies])
    assert np.mean(again.cat.codes.to_numpy() == found.labels.cat.codes.to_numpy()) >= 0.95
    calls = found.classify(levels.loaded("glioma")["Freije"])
    assert calls["subtype"].isna().all()
    assert calls["confidence"].isna().all()
    assert set(calls["disease"]) == {"other"}


def test_a_new_sample_flagged_as_normal_tissue_gets_no_subtype(nested):
    known = nested.studies.studies[0].expression.iloc[:, :6]
    tissue = pd.DataFrame({"tissue": ["normal"] * 2 + ["tumour"] * 4}, known.columns)
    calls = nested.classify(cw.Study("new", known, tissue, log=False))
    assert calls["reason"].tolist() == ["normal tissue"] * 2 + [""] * 4
    assert calls["subtype"].notna().tolist() == [False] * 2 + [True] * 4


def test_a_large_study_beside_a_small_one_keeps_its_patients(shared):
    studies, truth = levels.labelled("lymphoma")
    small = studies["Lenz_CHOP"]
    found = discover([studies["Lenz_RCHOP"], small.subset(small.expression.columns[:25])])
    assert found.labels.notna().mean() > 0.9
    assert levels.ari(found.labels, truth.reindex(found.studies.index)) > 0.5


def test_a_karyotype_that_one_study_lacks_is_not_merged_with_another(shared):
    studies, truth = levels.labelled("leukaemia")
    fewer = studies["Kohlmann"].subset(truth["Kohlmann"] != "inv(16)")
    found = cw.discover([studies["Verhaak"], studies["Balgobind"], fewer])
    own = pd.crosstab(found.labels, truth.reindex(found.studies.index)).idxmax()
    assert own.is_unique
    assert found.summary()["confirmed"][own["inv(16)"]] == "two studies only"


@pytest.mark.parametrize("absent", ["Tomlins", "Yu"])
def test_a_study_is_not_moved_away_by_its_own_batches(shared, absent):
    studies = fits.disease("prostate")
    found = cw.discover(studies.only([name for name in studies.names if name != absent]))
    assert found.labels["Lapointe"].nunique() >= 2
    assert found.labels["Lapointe"].notna().mean() > 0.5


def test_evidence_counts_a_repeat_when_her_own_study_is_left_out(monkeypatch):
    first, second, third = cw.simulate.collection((80, 70, 60), subtypes=2)
    joined = pd.concat([third.expression, first.expression.iloc[:, :10]], axis=1)
    found, sizes = discover([first, second, cw.Study("third", joined, log=False)]), []
    search = evidence.Request
    monkeypatch.setattr(
        evidence, "Request", lambda *own: sizes.append(own[1].sum()) or search(*own)
    )
    found.evidence(nulls=1)
    assert sorted(sizes) == [140, 140, 150]

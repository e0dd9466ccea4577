from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

import coincide_widgets as cw
from coincide_widgets.io import saved


@pytest.fixture(scope="module")
def subtypes(atlas):
    clusters = {study.name: study.clinical["true_subtype"] for study in atlas.studies}
    return cw.discover(atlas.studies, clusters=clusters)


@pytest.fixture(scope="module")
def paper_atlas(cohorts):
    return cw.build_map(cohorts.studies[0], preset="paper")


@pytest.fixture(params=["place", "paper", "classify"])
def call(request, atlas, paper_atlas, subtypes):
    calls = {"place": atlas.place, "paper": paper_atlas.place, "classify": subtypes.classify}
    return calls[request.param]


def test_new_samples_land_with_their_subtype_and_the_map_stays(atlas, new):
    before = atlas.coordinates.copy()
    placement = atlas.placement(new, phenotype="true_subtype")
    table = placement.table
    assert list(table["phenotype"]) == list(new.clinical["true_subtype"])
    assert table["confidence"].min() > 0.8
    assert table["outside"].sum() <= 2  # the rule refuses one true member in a hundred
    assert list(placement.by_cluster.idxmax(axis=1)) == list(table["cluster"])
    assert len(placement.neighbours) == 10 * len(table)
    np.testing.assert_array_equal(atlas.coordinates, before)


def test_the_papers_placement_returns_samples_to_their_own_clusters(paper_atlas):
    placed = paper_atlas.place(paper_atlas.studies.studies[0])
    assert np.mean(placed["cluster"].cat.codes == paper_atlas.codes) > 0.9


@pytest.mark.parametrize("centre", [False, True])
def test_classify_recovers_the_subtypes(subtypes, new, centre):
    calls = subtypes.classify(new, centre=centre)
    assert adjusted_rand_score(calls["closest"].cat.codes, new.clinical["true_subtype"]) == 1
    assert calls["subtype"].isna().sum() <= 2
    assert calls["confidence"].dropna().between(0.5, 1).all()


def test_a_sample_gets_the_same_answer_alone(call, new):
    alone = [call(cw.Study("one", new.expression[[name]])) for name in new.expression.columns[:3]]
    # Only a cohort can show its disease on so few genes.
    one, batch = (
        table.drop(columns="disease") for table in (pd.concat(alone), call(new, centre=False)[:3])
    )
    pd.testing.assert_frame_equal(one.reset_index(drop=True), batch, atol=1e-9)


def test_scale_gene_order_and_letter_case_do_not_matter(atlas, new):
    changed = (3 + new.expression[::-1]).rename(index=str.lower)
    pd.testing.assert_frame_equal(atlas.place(cw.Study("new", changed)), atlas.place(new))
    for rescaled in (2**new.expression, new.expression / 20):
        placed = atlas.place(cw.Study("new", rescaled))
        assert np.mean(placed["cluster"] == atlas.place(new)["cluster"]) > 0.95


def test_half_the_genes_are_enough(atlas, new):
    placed = atlas.place(cw.Study("half", new.expression[::2]))
    assert np.mean(placed["cluster"] == atlas.place(new)["cluster"]) > 0.95


def test_an_absent_subtype_is_flagged(atlas, new):
    gone = new.clinical["true_subtype"].iloc[0]
    rest = cw.Collection(s.subset(s.clinical["true_subtype"] != gone) for s in atlas.studies)
    clusters = {study.name: study.clinical["true_subtype"] for study in rest}
    absent = (new.clinical["true_subtype"] == gone).to_numpy()
    for flagged in (
        cw.build_map(rest).place(new)["outside"],
        cw.discover(rest, clusters=clusters).classify(new)["subtype"].isna(),
    ):
        assert flagged[absent].mean() > 0.8
        assert flagged[~absent].mean() <= 0.1


def test_shuffled_and_blank_samples_fit_nothing(atlas, subtypes, new):
    values = np.random.default_rng(0).permuted(new.expression.iloc[:, :10], axis=0)
    values[:, 0] = 5
    junk = cw.Study("junk", pd.DataFrame(values, new.expression.index).add_prefix("s"))
    assert atlas.place(junk)["outside"].all()
    assert subtypes.classify(junk)["subtype"].isna().all()


def test_unusable_samples_are_refused(call, new):
    with pytest.raises(cw.InputError, match="has 0 of the reference's"):
        call(cw.Study("other", new.expression.rename(index=lambda gene: "X" + gene)))
    with pytest.raises(cw.InputError, match="too few samples to centre"):
        call(new.subset(new.expression.columns[:2]), centre=True)
    with pytest.raises(cw.InputError, match="as a Study"):
        call(new.expression)


def test_a_reference_of_z_scores_asks_for_centring(cohorts, new):
    values = cohorts.studies[0].expression.T
    atlas = cw.build_map(cw.Study("z", ((values - values.mean()) / values.std()).T))
    with pytest.warns(UserWarning, match="only ratios"):
        atlas.place(new)
    placed = atlas.place(new, centre=True)
    assert adjusted_rand_score(placed["cluster"].cat.codes, new.clinical["true_subtype"]) > 0.9


def test_a_cohort_of_another_disease_gets_no_place(cohorts, new):
    genes = new.expression.index
    other = cw.Study("other", new.expression.set_axis(np.random.default_rng(0).permutation(genes)))
    atlas = cw.build_map(cohorts)
    assert set(atlas.place(new)["disease"]) == {"same"}
    placement = atlas.placement(other, phenotype="true_subtype")
    assert placement.table[["x", "cluster", "phenotype", "confidence"]].isna().all(axis=None)
    assert placement.table["reason"].str.contains("another disease").all()
    cw.plots.placed_samples(atlas, placement, other.expression.columns[0])


def test_genes_that_cannot_tell_the_clusters_apart_give_no_place(atlas, new):
    dull = new.expression.loc[list(atlas.reference.genes[-14:])]
    placed = atlas.place(cw.Study("few", dull))
    assert placed["cluster"].isna().all()
    assert placed["reason"].str.contains("cannot tell which cluster").all()


def test_a_map_keeps_its_normalisation(cohorts):
    counts = np.rint(2 ** cohorts.studies[0].expression)
    frozen = cw.normalise.FrozenNormalisation.fit(counts, "counts")
    atlas = cw.build_map(cw.Study("A", frozen.apply(counts), log=False), normalisation=frozen)
    deeper = atlas.normalise(10 * counts.iloc[:, :5])
    np.testing.assert_allclose(deeper.expression, atlas.studies["A"].expression.iloc[:, :5])
    assert list(atlas.place(deeper)["cluster"]) == list(atlas.labels[:5])
    assert atlas.with_bandwidth(3).parameters["normalisation"] is frozen


def test_a_map_without_one_normalises_to_its_own_quantiles(atlas, new):
    values = atlas.normalise(new.expression + 3).expression.to_numpy()
    known = np.hstack([study.expression for study in atlas.studies])
    assert values.mean(axis=0) == pytest.approx(known.mean())


def test_depleted_patients_return_until_none_is_left(atlas):
    table = cw.maps.depletion(atlas, "M1", left=[30, 0], repeats=1, trees=30).table
    assert (table.loc[0, ["map", "nearest", "forest"]] > 0.9).all()
    assert (table.loc[1, ["map", "nearest", "forest"]] == 0).all()
    with pytest.raises(cw.InputError, match="no cluster"):
        cw.maps.depletion(atlas, "M99")


def test_a_saved_map_places_as_before(atlas, new, tmp_path):
    frozen = cw.normalise.FrozenNormalisation.fit(new.expression)
    work = saved.Saved(atlas.studies, atlas=replace(atlas, normalisation=frozen))
    reopened = saved.read(saved.write(tmp_path / "map", work)).atlas
    pd.testing.assert_frame_equal(reopened.place(new), atlas.place(new))
    np.testing.assert_array_equal(reopened.normalisation.target, frozen.target)
    np.testing.assert_array_equal(reopened.coordinates, atlas.coordinates)
    assert reopened.methods() == atlas.methods()


def test_a_map_saved_by_an_earlier_release_is_not_credited_to_opentsne(atlas):
    plain = saved.maps.to_plain(atlas, atlas.studies) | {"drawing": None, "clustering": None}
    reopened = saved.maps.from_plain(plain, atlas.studies)
    assert "t-SNE" in reopened.methods() and "30 principal components" in reopened.methods()
    assert "openTSNE" not in reopened.methods() and "DBSCAN" not in reopened.methods()
    assert "DBSCAN" in reopened.with_bandwidth(None).methods()


def test_the_methods_of_a_placement_tell_what_ran(atlas, paper_atlas, new):
    assert "60 samples" in atlas.placement(new).methods()
    assert "openTSNE" not in atlas.placement(new).methods()
    assert "openTSNE" in paper_atlas.placement(new).methods()

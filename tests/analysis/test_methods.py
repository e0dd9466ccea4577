"""The methods text says what ran, and nothing else."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import coincide_widgets as cw
from coincide_widgets.core.data.result import Result


@pytest.fixture(scope="module")
def studies():
    return cw.simulate.collection([40, 50, 45], genes=120, subtypes=2, effect=2, seed=3)


@pytest.fixture(scope="module")
def analysis(studies):
    return cw.analyse(studies)


def with_given_clusters(studies, **options):
    studies = cw.Collection(studies)
    return cw.Analysis(studies, subtypes=cw.discover(studies, clusters="true_subtype", **options))


def test_only_what_ran_is_cited(analysis):
    text = analysis.methods()
    assert "openTSNE" in text and "Planey" in text and "Mehtonen" in text
    assert "lifelines" in text and "Davidson-Pilon (2019)" in text
    assert "GSVA" not in text and "statsmodels" not in text and "Mutations" not in text
    unfollowed = cw.Collection(cw.Study(s.name, s.expression) for s in analysis.studies)
    assert "lifelines" not in cw.Analysis(unfollowed).methods()
    bare = replace(analysis, atlas=None).methods()
    assert "openTSNE" not in bare and "Mehtonen" not in bare


def test_the_scoring_method_is_the_one_that_ran(analysis, studies):
    sets = {"some": studies.shared_genes[:20], "unmeasured": ["NOT", "THERE"]}
    scores = cw.enrichment.score_collection(studies, sets, method="ssgsea")
    text = replace(analysis, gene_sets=sets, scores=scores).methods()
    assert "1 gene set in" in text and "Barbie et al. (2009)" in text and "Hänzelmann" not in text


def test_survival_is_described_as_it_is_drawn(analysis, studies):
    pooled = analysis.survival()
    assert f"of {pooled.patients} patients" in analysis.methods()
    assert "weighted" in analysis.methods() and "stratified by study" in analysis.methods()
    assert "weighted" not in replace(analysis, curves="plain").methods()
    one = replace(analysis, curves=f"study:{studies.names[1]}", horizon=24.0)
    assert f"of {one.survival().patients} patients" in one.methods()
    assert one.methods().count("censored at 24 months") == 1
    assert one.survival().patients < pooled.patients


def test_one_study_with_follow_up_is_neither_weighted_nor_stratified(studies):
    first, *others = studies
    bare = [cw.Study(s.name, s.expression, s.clinical, endpoints=False, log=False) for s in others]
    text = with_given_clusters([first, *bare]).methods()
    assert "of 40 patients" in text and f"; {first.name})" in text and "log-rank" in text
    assert "weighted" not in text and "stratified" not in text


def test_no_test_is_claimed_for_one_subtype_and_no_curve_for_none(analysis, monkeypatch):
    assert "Kaplan" not in analysis.at(1).methods()
    labels = analysis.subtypes.labels
    monkeypatch.setattr(cw.Subtypes, "labels", labels.where(labels == labels.dropna().iloc[0]))
    assert "one Kaplan–Meier curve" in analysis.methods()
    assert "log-rank" not in analysis.methods()


def test_a_study_that_took_no_part_is_named(studies):
    extra = cw.simulate.collection([40], genes=120, subtypes=2, seed=9).studies[0]
    foreign = cw.Study("Foreign", extra.expression.rename(index="{}_at".format), extra.clinical)
    assert (
        "left out Foreign, and rests on 135 patients"
        in with_given_clusters([*studies, foreign]).methods()
    )
    assert "left out" not in with_given_clusters(studies).methods()


def test_genes_are_the_most_variable_only_if_some_were_not_taken(analysis, studies):
    assert "all 120 genes" in analysis.methods()
    fewer = replace(analysis, atlas=cw.build_map(studies, gene_share=0.5))
    assert "the 60 most variable of 120 genes" in fewer.methods()


def test_exclusions_and_transforms_are_reported_without_naming_a_patient(studies):
    first, second, _ = studies
    names = list(first.expression.columns[:3])
    unlogged = np.exp2(first.expression + 3)
    unlogged.iloc[0, 5] = np.nan
    sites = pd.DataFrame({"site": ["x"] * 5 + ["y"] * 35}, index=unlogged.columns)
    changed = cw.Study("A", unlogged, sites, exclude={"sample": names, "site": ["x"]}, log=True)
    text = cw.Analysis(cw.Collection([changed, second])).methods()
    assert "3 samples of A by the column “sample” and 2 samples of A by the column “site”" in text
    assert (
        "converted to log2(x + 1) in A" in text
        and f"not transformed further in {second.name}" in text
    )
    assert "the gene's median in A" in text
    assert not any(name in text for name in names)


def test_real_studies_of_which_few_have_follow_up_and_few_genes_are_shared(real):
    analysis = cw.analyse(studies := real("leukemia-aml"))
    assert analysis.atlas.labels["TCGA_LAML"].count() == 170
    assert len(analysis.subtypes.present) >= 2
    curves, text = analysis.survival(), analysis.methods()
    assert curves.patients < studies.counted.sum() / 2
    assert f"of {curves.patients} patients" in text
    assert ("stratified" in text) == (len(curves.studies) > 1)
    assert ("weighted" in text) == curves.adjusted


def test_the_explorer_shows_the_same_analysis(analysis):
    again = cw.explore(analysis).wait().analysis
    assert (again.methods(), again.code()) == (analysis.methods(), analysis.code())
    for name, table in analysis.tables().items():
        pd.testing.assert_frame_equal(again.tables()[name], table)


def test_the_counts_of_samples_add_up(studies):
    first, *others = studies
    tissue = ["normal"] * 2 + ["tumour"] * 38
    clinical = first.clinical.assign(tissue_type=tissue)
    mixed = cw.Collection([cw.Study("A", first.expression, clinical, log=False), *others])
    text = cw.Analysis(mixed).methods().split("Expression")[0]
    assert re.findall(r"\b\d+\b", text) == ["135", "3", "2", "133"]


def test_every_public_result_has_methods():
    spaces = cw, cw.clinical, cw.enrichment, cw.maps, cw.normalise, cw.subtypes
    public = [getattr(space, name) for space in spaces for name in space.__all__]
    results = [kind for kind in public if isinstance(kind, type) and issubclass(kind, Result)]
    assert len(results) > 25
    assert [kind.__name__ for kind in results if kind.methods is Result.methods] == []


def test_every_citation_has_its_reference(analysis, studies):
    corrected = replace(analysis, atlas=cw.build_map(studies, values="combat"))
    text, references = corrected.methods().rsplit("\n\n", 1)
    cited = set(re.findall(r"(\w+)(?: and \w+| et al\.)? \(?((?:19|20)\d\d)\b", text))
    assert len(cited) == len(references.splitlines()) > 8
    assert all(re.search(rf"{author}\b.*{year}", references) for author, year in cited)

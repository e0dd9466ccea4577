import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from statsmodels.stats.contingency_tables import StratifiedTable

import coincide_widgets as cw
from coincide_widgets.core.clinical import across_groups, associations, explain, make_up
from tests.clinical.cohorts import collect, trial


def cohort(sizes, seed=0):
    rng = np.random.default_rng(seed)
    table = trial(sizes, np.ones(len(sizes)), seed=seed)
    first, n = (table["group"] == "g0").to_numpy(), len(table)
    table["age"] = np.where(rng.random(n) < 0.1, np.nan, rng.integers(40, 60, n) + 5 * first)
    table["sex"] = rng.choice(["F", "M"], n)
    table["note"] = [f"note {i}" for i in range(n)]
    tables = {
        "mutations": pd.DataFrame(
            rng.random((20, n)) < 0.1 + 0.5 * np.outer(np.arange(20) == 0, first)
        ),
        "copy_number": pd.DataFrame(rng.integers(-2, 3, (2, n))),
        "drug_response": pd.DataFrame(rng.normal(size=(5, n)) - np.outer(np.arange(5) == 0, first)),
        "methylation": pd.DataFrame(rng.beta(0.5 + 0.3 * first, 0.8, (200, n))),
    }
    tables = {
        kind: t.rename(index=f"{kind[0]}{{}}".format).astype(float) for kind, t in tables.items()
    }
    return table, tables, collect(table, tables), first


def test_one_study_matches_scipy():
    table, tables, studies, first = cohort([[30, 40, 25]])
    ours = explain(studies, first).table.set_index("feature")
    for name, row in tables["mutations"].iterrows():
        theirs = stats.fisher_exact(pd.crosstab(first, row.to_numpy()))
        assert ours.loc[f"{name} mutated", "p"] == pytest.approx(theirs.pvalue)
        assert ours.loc[f"{name} mutated", "effect"] == pytest.approx(
            row[first].mean() - row[~first].mean()
        )
    ages = table["age"][first].dropna(), table["age"][~first].dropna()
    theirs = stats.mannwhitneyu(*ages, use_continuity=False)
    effect = 2 * theirs.statistic / len(ages[0]) / len(ages[1]) - 1
    expected = [theirs.pvalue, effect, ages[0].mean(), ages[1].mean()]
    assert_allclose(ours.loc["age", ["p", "effect", "selected", "rest"]].astype(float), expected)
    assert_allclose(ours["fdr"], stats.false_discovery_control(ours["p"]))
    assert {"sex = M", "c0 gain", "c0 loss", "group = g1"} <= set(ours.index)
    assert not {"sex = F", "os_months", "os_event"} & set(ours.index)


def test_planted_features_of_every_kind_lead_the_table():
    *_, studies, first = cohort([[40, 60], [60, 30]])
    result = explain(studies, first)
    hits = set(result.table.query("fdr < 0.01")["feature"])
    methylation = {"mean methylation", "high-methylation share"}
    assert hits == {"group = g1", "age", "m0 mutated", "d0", *methylation}
    assert "note" in result.notes[0]
    assert result.values("m0 mutated")["value"].dtype == bool


def test_the_stratified_exact_test_matches_enumeration():
    table, tables, studies, first = cohort([[6, 9], [8, 5]])
    mutated = tables["mutations"].iloc[0].to_numpy()
    owns = [(table["study"] == name).to_numpy() for name in studies.names]
    a, b = (
        stats.hypergeom.pmf(np.arange(9), o.sum(), first[o].sum(), mutated[o].sum()) for o in owns
    )
    chances = np.bincount(np.add.outer(np.arange(9), np.arange(9)).ravel(), np.outer(a, b).ravel())
    expected = chances[chances <= chances[int(mutated[first].sum())] * 1.000001].sum()
    ours = explain(studies, first).table.set_index("feature")
    assert ours.loc["m0 mutated", "p"] == pytest.approx(expected)


def test_differences_between_studies_explain_nothing():
    table, *_, first = cohort([[180, 20], [20, 180]])
    rng, early = np.random.default_rng(0), table["study"] == "S000"
    table = table[["study"]].assign(
        age=rng.normal(50 + 20 * early), er=rng.random(400) < 0.2 + 0.6 * early
    )
    result = explain(collect(table), first).table
    assert len(result) == 2 and (result["p"] > 0.05).all()
    with pytest.raises(cw.InputError, match="own study"):
        explain(collect(table), early.to_numpy())


def test_against_narrows_the_comparison():
    table, tables, studies, first = cohort([[30, 40, 25]])
    two = (table["group"] != "g2").to_numpy()
    fewer = collect(table[two], {kind: t.loc[:, two] for kind, t in tables.items()})
    ours = explain(studies, first, two & ~first).table.query("kind != 'clinical'")
    theirs = explain(fewer, first[two]).table.query("kind != 'clinical'")
    assert_allclose(ours["p"], theirs["p"])


def test_a_grouping_is_each_group_explained():
    *_, studies, first = cohort([[30, 40, 25], [20, 0, 20]])
    whole = associations(studies, "group")
    assert_allclose(whole.table.query("group == 'g0'")["p"], explain(studies, first).table["p"])
    assert whole.strongest(5)["feature"].nunique() == 5


def test_drugs_across_groups_match_kruskal():
    table, tables, studies, _ = cohort([[30, 40, 25]])
    ours = across_groups(studies, "group").table.set_index("feature")
    for name, row in tables["drug_response"].iterrows():
        theirs = stats.kruskal(*(own for _, own in row.groupby(table["group"])))
        assert ours.loc[name, "p"] == pytest.approx(theirs.pvalue)
    assert ours.index[0] == "d0" and ours["lowest"].iloc[0] == "g0"
    with pytest.raises(cw.InputError, match="larger groups"):
        across_groups(studies, pd.Series(np.nan, studies.index))


def test_make_up_matches_crosstab_and_mantel_haenszel():
    table, _, studies, first = cohort([[30, 40], [50, 20]])
    result = make_up(studies, "group", "sex")
    assert_allclose(result.counts, pd.crosstab(table["group"], table["sex"]))
    strata = [pd.crosstab(own["group"], own["sex"]).to_numpy() for _, own in table.groupby("study")]
    assert result.p_value == pytest.approx(StratifiedTable(strata).test_null_odds().pvalue)
    assert list(result.members("F", "g0")) == list(first & (table["sex"] == "F"))
    ages = make_up(studies, "group", "age")
    assert len(ages.levels) == 4 and ages.counts.to_numpy().sum() == table["age"].count()
    assert np.isnan(make_up(studies, "group", "study").p_value)
    assert make_up(studies, "group", "note").levels[-1] == "other values"


def test_leukaemia_karyotypes_go_with_their_known_features(shared):
    studies = cw.load(shared / "data" / "leukemia-aml", only=["TCGA_LAML"])
    normal = (studies.clinical["cytogenetic_class"] == "Normal Karyotype").to_numpy()
    mutations = explain(studies, normal).table.query("kind == 'mutations'")
    assert mutations["feature"].iloc[0] == "NPM1 mutated" and mutations["effect"].iloc[0] > 0.4

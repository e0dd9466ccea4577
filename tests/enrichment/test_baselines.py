import numpy as np
import pandas as pd
import pytest

import coincide_widgets as cw

QUICK = {"resamples": 20, "starts": 5, "max_k": 5}


@pytest.fixture(scope="module")
def shifted():
    return cw.simulate.collection((50, 40, 30), genes=200, subtypes=2, platform_shift=2)


def test_raw_values_cluster_by_study(shifted):
    result = cw.subtypes.concatenate(shifted, "raw", k=3, **QUICK)
    assert result.study_nmi == pytest.approx(1)
    assert result.make_up().max().tolist() == [50, 40, 30, 0]


@pytest.mark.parametrize("method", ["bmc", "combat"])
def test_corrections_recover_shared_subtypes(shifted, method):
    result = cw.subtypes.concatenate(shifted, method, **QUICK)
    assert result.k == 2
    assert result.agreement("true_subtype") > 0.95
    assert result.study_nmi < 0.05
    assert result.labels.index.equals(shifted.index)
    assert result.at(4).labels.nunique() == 4


def test_combat_says_what_it_leaves_out(shifted):
    first, second, third = (study.expression.copy() for study in shifted)
    first.iloc[0] = 8 + 1e-3 * np.arange(50) / 50
    tables = {"a": first, "b": second, "tiny": third.iloc[:, :3]}
    studies = cw.Collection(cw.Study(name, table, log=False) for name, table in tables.items())
    result = cw.subtypes.concatenate(studies, genes=[*first.index, "ABSENT"], **QUICK)
    assert result.labels["tiny"].isna().all()
    assert len(result.genes) == 199
    assert all(word in " ".join(result.notes) for word in ("tiny", first.index[0], "1 of 201"))


def test_centring_changes_the_calls_of_a_study_with_one_subtype():
    studies = cw.simulate.collection(
        (60, 60), genes=200, subtypes=2, per_study=[[1, 2], [1]], platform_shift=0
    )
    first, truth = studies.studies[0].expression, studies.clinical["true_subtype"]
    centroids = first.T.groupby(truth["sim1"]).mean().T
    result = cw.subtypes.centroid_calls(studies, centroids.rename(str.lower))
    assert (result.calls["raw"] == truth).all()
    wrong = result.calls["bmc"] != truth
    assert wrong["sim2"].mean() > 0.25
    assert result.table.set_index("method").loc["bmc", "changed"] == wrong.sum()


def test_pam50_calls_on_real_studies_match_a_direct_correlation(shared):
    folder = shared / "data" / "breast"
    studies = cw.load(folder, only=["VDX", "EXPO"])
    centroids = pd.read_csv(folder / "pam50_centroids.tsv", sep="\t", index_col="gene")
    result = cw.subtypes.centroid_calls(studies, centroids)
    values = studies["VDX"].expression.loc[list(result.genes)]
    centred = values.sub(values.mean(axis=1), axis=0)
    direct = (
        centroids.select_dtypes("number").loc[values.index].apply(centred.corrwith).idxmax(axis=1)
    )
    assert (result.calls["bmc"]["VDX"] == direct).all()
    assert (result.table["changed"] > 0).all()


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"method": "magic"}, "method must"),
        ({"genes": ["SIM0001"]}, "every study measured"),
        ({"genes": "SIM0001"}, "list of genes"),
        ({"k": 9}, "k must"),
    ],
)
def test_bad_input_is_explained(shifted, options, words):
    with pytest.raises(cw.InputError, match=words):
        cw.subtypes.concatenate(shifted, **options, **QUICK)

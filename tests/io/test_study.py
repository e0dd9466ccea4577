import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

import coincide_widgets as cw


def notes(study):
    return " ".join(study.notes)


def frame(values):
    rows, columns = np.shape(values)
    return pd.DataFrame(values, [f"G{n}" for n in range(rows)], [f"S{n}" for n in range(columns)])


def test_clean_values_pass_unchanged_and_are_not_shared(matrix, clinical):
    before = matrix.copy(), clinical.copy()
    study = cw.Study("A", matrix, clinical)
    assert_frame_equal(study.expression, matrix)
    assert not np.shares_memory(study.expression.to_numpy(), matrix.to_numpy())
    assert_frame_equal(matrix, before[0])
    assert_frame_equal(clinical, before[1])


RANDOM = np.random.default_rng(1)
LOGS = RANDOM.normal(7, 2, (300, 1)) + RANDOM.normal(0, 0.5, (300, 30))
SCORES = RANDOM.normal(size=(300, 30))
READS = RANDOM.poisson(2**LOGS * RANDOM.uniform(0.5, 1.5, 30))


@pytest.mark.parametrize(
    ("values", "kind", "transform"),
    [
        (LOGS, "log", "none"),
        (np.where(SCORES > 3.2, 900, SCORES), "z-score", "none"),
        (SCORES * 0.4, "log ratio", "none"),
        (SCORES * 500, "centred", "none"),
        (2**LOGS, "unlogged", "log2(x + 1)"),
        ((2**LOGS - 60).round(), "unlogged", "log2(x + 1)"),
        ((2**LOGS).round(), "unlogged", "log2(x + 1)"),
        (READS, "counts", "log-CPM"),
        (READS + (SCORES > 0.7) * 0.37, "counts", "log-CPM"),
    ],
)
def test_scale_is_found_and_never_logged_twice(values, kind, transform):
    study = cw.Study("A", frame(values))
    assert (study.scale.kind, study.scale.transform) == (kind, transform)
    assert study.scale.evidence in notes(study)
    assert_frame_equal(cw.Study("A", study.expression).expression, study.expression)
    assert np.array_equal(cw.Study("A", frame(values), log=False).expression, values)


@pytest.mark.parametrize("values", [2**LOGS, (2**LOGS).round() * (SCORES > -1), LOGS])
def test_one_sample_gets_the_values_that_it_has_in_its_cohort(values):
    alone = cw.Study("new", frame(values).iloc[:, :1]).expression
    together = cw.Study("all", frame(values)).expression
    assert len(alone) == len(values)
    assert np.allclose(alone.loc[together.index, "S0"], together["S0"])


def test_gaps_and_constant_genes_are_handled_and_listed():
    table = frame(LOGS.copy())
    table.loc["G0"], table.loc["G1", "S2":], table.loc["G2", "S0"] = 5.0, np.nan, np.nan
    table["S29"], table.loc["G3", "S1"] = np.nan, -np.inf
    study = cw.Study("A", table)
    assert list(study.expression.index) == list(table.index[2:])
    assert "S29" not in study.clinical.index
    assert study.expression.loc["G2", "S0"] == table.loc["G2"].median()
    assert study.expression.loc["G3", "S1"] == study.expression.min().min()
    for word in ("G0", "G1", "S29", "Imputed 1 ", "-Inf"):
        assert word in notes(study)


def test_identifiers_are_repaired():
    labels = {
        "ENSG00000000003.15": "ENSG00000000003",
        "ENSG00000002586.20_PAR_Y": None,
        "AL627309.1": "AL627309.1",
        "A1BG|1": "A1BG",
        "?|100130426": None,
        "ENSG00000141510.5|TP53": "TP53",
        "12-Sep": "SEPT12",
        "Mar-05": "MARCH5",
        pd.Timestamp("2021-12-01"): "DEC1",
        "1-Mar": None,
        "A /// B": None,
        "C///D": None,
        "E /// E": "E",
        " ": None,
        "NA": "NA",
        "nan": "nan",
        7.0: "7",
    }
    study = cw.Study("A", frame(LOGS[: len(labels)]).set_axis(list(labels)))
    assert list(study.expression.index) == list(filter(None, labels.values()))
    assert "MARCH1 or MARC1" in notes(study)


def test_an_id_column_settles_march_and_is_no_sample():
    table = frame(LOGS[:3]).set_axis(["1-Mar", "1-Mar", "TP53"])
    study = cw.Study("A", table.assign(Entrez_Gene_Id=[64757, 55016, 7157], Length=100))
    assert list(study.expression.index) == ["MARC1", "MARCH1", "TP53"]
    assert list(study.expression) == list(table)


def test_the_most_variable_row_of_a_gene_is_kept_in_place():
    table = frame([[1, 2, 3], [5, 6, 5], [0, 4, 9]]).set_axis(["A", "B", "A"])
    assert cw.Study("A", table).expression.T.to_dict("list") == {"B": [5, 6, 5], "A": [0, 4, 9]}


def test_samples_in_rows_are_settled_by_names_or_by_the_clinical_table(matrix):
    assert_frame_equal(cw.Study("A", matrix.T).expression, matrix)
    table = frame(LOGS)
    study = cw.Study("A", table.T, pd.DataFrame({"age": 50}, index=table.columns))
    assert study.expression.shape == table.shape
    assert "Transposed" in notes(study)


@pytest.mark.parametrize(
    ("samples", "rows"),
    [
        (["TCGA.AB.1234", "TCGA.AB.1235"], ["TCGA-AB-1234", "TCGA-AB-1235"]),
        (["X1234", "X77"], [1234, 77]),
        (["TCGA-AB-1234-01A-11R-A155-07", "TCGA-AB-1235-01"], ["TCGA-AB-1234", "TCGA-AB-1235"]),
        (["TCGA-AB-1234-01A-11R", "TCGA-AB-1235-01B"], ["TCGA-AB-1234-01", "TCGA-AB-1235-01"]),
        (["a-1", "a.1"], ["a-1", "a.1"]),
    ],
)
def test_clinical_rows_are_matched(samples, rows):
    clinical = pd.DataFrame({"age": [30, 20, 10], "id": ["spare", *rows[::-1]]})
    study = cw.Study("A", frame(LOGS[:, :2]).set_axis(samples, axis=1), clinical)
    assert list(study.clinical["age"]) == [10, 20]
    assert "spare" in notes(study)


def test_a_normalised_id_that_fits_two_samples_matches_neither():
    table = frame(LOGS[:, :3]).set_axis(["a-1", "a.1", "b"], axis=1)
    study = cw.Study("A", table, pd.DataFrame({"age": [1, 2]}, index=["A_1", "b"]))
    assert list(study.clinical["age"].isna()) == [True, True, False]


def test_a_patient_counts_once_and_normal_tissue_not_at_all():
    samples = ["TCGA-AB-0001-11", "TCGA-AB-0001-06", "TCGA-AB-0001-01", "TCGA-AB-0002-01"]
    patients = pd.DataFrame({"os_days": [5, 9], "os_event": 1}, ["TCGA-AB-0001", "TCGA-AB-0002"])
    table = frame(LOGS[:, :4]).set_axis(samples, axis=1)
    study = cw.Study("A", table, patients)
    assert list(study.outcomes["os"].index) == samples[2:]
    assert list(cw.Collection([study]).counted) == [False, False, True, True]
    tumours = cw.Study("A", table, patients, exclude={"normal_tissue": [True]})
    assert list(tumours.expression) == samples[1:]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda m, c: (m.to_numpy(), None), "DataFrames"),
        (lambda m, c: (m.iloc[:0], None), "empty"),
        (lambda m, c: (m * np.nan, None), "no numbers"),
        (lambda m, c: (m.rename(columns={"P02": "P01"}), None), "Several samples are named P01"),
        (
            lambda m, c: (m.astype(object).mask(m == m.iloc[1, 1], "high"), None),
            "'high' in row 'ESR1'",
        ),
        (lambda m, c: (m, c.rename(index="other {}".format)), "No clinical row matches"),
        (lambda m, c: (m, c.rename(index={"P02": "P01"})), "differing rows for P01"),
    ],
)
def test_bad_tables_are_refused_by_study_and_cause(matrix, clinical, change, words):
    with pytest.raises(cw.InputError, match=f"Study A: .*{words}"):
        cw.Study("A", *change(matrix, clinical))


def test_anndata_and_nullable_columns_are_accepted(matrix, clinical):
    anndata = pytest.importorskip("anndata")
    study = cw.Study("A", anndata.AnnData(matrix.T, obs=clinical))
    assert_frame_equal(study.expression, matrix)
    assert study.outcomes["os"]["event"].sum() == 4
    nullable = cw.Study("A", matrix.reset_index().convert_dtypes(), clinical.convert_dtypes())
    assert_frame_equal(nullable.expression, matrix)
    assert_frame_equal(nullable.outcomes["os"], study.outcomes["os"])


def test_subset_cuts_every_table_without_preparing_again(matrix, clinical):
    study = cw.Study("A", matrix, clinical, tables={"mutations": (matrix > 7).iloc[:2, :4]})
    part = study.subset(["P05", "P02"])
    assert_frame_equal(part.expression, matrix[["P05", "P02"]])
    assert list(part.outcomes["os"]["time"]) == [61.5, 12.25]
    assert list(part.tables["mutations"]) == ["P02"]
    assert list(study.subset((clinical["site"] == "Oslo")[::-1]).clinical.index) == ["P04", "P08"]
    with pytest.raises(cw.InputError, match="no sample P99"):
        study.subset(["P99"])


def test_collection_checks_its_studies_and_selections(matrix):
    studies = cw.Collection([cw.Study("A", matrix), cw.Study("B", matrix + 1)], source="made()")
    assert list(np.flatnonzero(studies.mask([("B", "P02"), ("A", "P01")]))) == [0, 9]
    assert not studies.mask([]).any()
    assert studies.mask(pd.Series(np.arange(16) == 0, studies.index)[::-1])[0]
    assert studies.only(["B"]).source == "made().only(['B'])"
    assert studies.only(["B"])["B"] is studies["B"]
    for selection, words in [([("A", "P99")], "P99"), (np.ones(3, bool), "16"), ([1, 2], "pairs")]:
        with pytest.raises(cw.InputError, match=words):
            studies.mask(selection)
    for given_studies in ([], [matrix], [studies["A"]] * 2):
        with pytest.raises(cw.InputError):
            cw.Collection(given_studies)


def test_collection_matches_case_and_names_the_cause_of_poor_overlap(matrix):
    ensembl = matrix.set_axis([f"ENSG{number:011}" for number in range(12)])
    tables = {"A": matrix.rename(index=str.title), "B": matrix, "C": ensembl}
    studies = cw.Collection(cw.Study(name, table) for name, table in tables.items())
    assert list(studies["A"].expression.index) == list(matrix.index)
    assert list(studies.overlap()["shared_without"]) == [0, 0, 12]
    (warning,) = studies.warnings()
    assert warning.startswith("C names its genes by Ensembl IDs")
    assert "share 12 genes, not 0" in repr(studies)


CELLS = st.sampled_from([0.0, 1.0, 2.5, -3.0, 800.0, np.nan, np.inf, -np.inf])
LABELS = st.sampled_from(["A", "B", "", "1-Mar", "A|1", "NA", "ENSG00000000003.1", "A /// B"])


@given(st.lists(st.tuples(LABELS, CELLS, CELLS, CELLS), min_size=1, max_size=8))
def test_any_table_gives_a_sound_study_or_a_refusal(rows):
    try:
        study = cw.Study("A", pd.DataFrame(rows, columns=["gene", "x", "y", "z"]))
    except cw.InputError:
        return
    assert np.isfinite(study.expression.to_numpy()).all()
    assert study.expression.index.is_unique
    assert study.clinical.index.equals(study.expression.columns)

import bz2
import gzip
import io
import lzma
import zipfile

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import coincide_widgets as cw
from coincide_widgets.io import limits


def tsv(table, **options):
    return table.to_csv(**{"sep": "\t", **options})


def zipped(text):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("table.tsv", text)
    return packed.getvalue()


def workbook(sheets, **options):
    packed = io.BytesIO()
    with pd.ExcelWriter(packed, engine="openpyxl") as book:
        for name, table in sheets.items():
            table.to_excel(book, sheet_name=name, **options)
    return packed.getvalue()


def titled(text, padding=""):
    return f"Exported on 3 May, by the lab{padding}\n{padding}\nRun:\t7{padding[1:]}\n{text}"


WAYS = {
    "commas": lambda t: t.to_csv(),
    "semicolons and decimal commas": lambda t: t.to_csv(sep=";", decimal=","),
    "tabs and decimal commas": lambda t: tsv(t, decimal=","),
    "quoted decimal commas": lambda t: t.to_csv(decimal=","),
    "spaces": lambda t: t.to_csv(sep=" "),
    "bars": lambda t: t.to_csv(sep="|"),
    "all quoted": lambda t: t.to_csv(quoting=1),
    "CRLF": lambda t: tsv(t, lineterminator="\r\n"),
    "CR": lambda t: tsv(t, lineterminator="\r"),
    "UTF-8 with a mark": lambda t: tsv(t).encode("utf-8-sig"),
    "UTF-16": lambda t: tsv(t, lineterminator="\r\n").encode("utf-16"),
    "Windows": lambda t: t.to_csv(sep=";", decimal=",").encode("cp1252"),
    "titles": lambda t: titled(tsv(t)),
    "padded titles": lambda t: titled(tsv(t), "\t" * t.shape[1]),
    "comments": lambda t: f"# one\n#two\tthree\n{tsv(t)}# end\n",
    "commented header": lambda t: "#" + tsv(t),
    "footnote": lambda t: tsv(t) + "\nSource: the lab\n",
    "empty rows": lambda t: t.to_csv().replace("\n", "\n\n" + "," * t.shape[1] + "\n"),
    "trailing separators": lambda t: t.to_csv().replace("\n", ",\n"),
    "trailing separators below the header": lambda t: (
        tsv(t).replace("\n", "\t\n").replace("\t\n", "\n", 1)
    ),
    "spaces after separators": lambda t: tsv(t).replace("\t", "\t "),
    "short header": lambda t: tsv(t, index_label=False),
    "empty corner": lambda t: tsv(t.rename_axis(None)),
    "row numbers": lambda t: t.reset_index().to_csv(),
    "names last": lambda t: (
        t.reset_index().iloc[:, [*range(1, t.shape[1] + 1), 0]].to_csv(index=False)
    ),
    "gzip": lambda t: gzip.compress(tsv(t).encode()),
    "bzip2": lambda t: bz2.compress(tsv(t).encode()),
    "xz": lambda t: lzma.compress(tsv(t).encode()),
    "zip": lambda t: zipped(tsv(t)),
    "Excel": lambda t: workbook({"Sheet1": t}),
    "Excel off the corner": lambda t: workbook({"Sheet1": t}, startrow=3, startcol=2),
    "Parquet": lambda t: t.to_parquet(),
    "Parquet without an index": lambda t: t.reset_index().to_parquet(),
}


@pytest.mark.parametrize("way", WAYS)
def test_every_way_of_saving_gives_the_same_study(way, matrix, clinical, write):
    study = cw.read_study(write("A.dat", WAYS[way](matrix)), write("B.dat", WAYS[way](clinical)))
    assert_frame_equal(study.expression, matrix)
    assert_frame_equal(study.clinical[list(clinical)], clinical)
    assert study.outcomes["os"]["event"].sum() == 4


@pytest.mark.parametrize("word", ["枷臂疾超", "−", "Мело", "é", "69 ℃"])
def test_one_odd_character_among_numbers_stays_itself(word, matrix, write):
    table = matrix.rename(index={"MYC": word})
    assert word in cw.io.read_matrix(write("A.tsv", table)).index


@pytest.mark.parametrize("padding", ["", "\t\t\t"])
def test_titles_above_a_table_of_words(padding, clinical, write):
    words = clinical.assign(os_months="long")
    table = cw.io.read_table(write("A.tsv", titled(tsv(words), padding)))
    assert_frame_equal(table, words.reset_index())


def test_identifiers_are_text(write):
    table = cw.io.read_matrix(
        write("A.tsv", "ID\t001\t2\nNA\t1\t2\nnan\t3\t\n007\t5\t6\n1e5\t7\t8\n")
    )
    assert (list(table.index), list(table)) == (["NA", "nan", "007", "1e5"], ["001", "2"])


def test_a_column_blank_for_a_thousand_rows_is_a_sample(write):
    values = np.random.default_rng(0).normal(7, 1, (3000, 3)).round(2)
    table = pd.DataFrame(values, columns=list("abc")).rename(index="G{}".format)
    table.iloc[:1000, 2] = np.nan
    assert_frame_equal(cw.io.read_matrix(write("A.tsv", table)), table)
    assert cw.read_study(write("A.tsv", table)).expression.shape == (3000, 3)


def test_marks_between_thousands_are_read_or_asked_about(write):
    clear = write("A.csv", "gene;a;b\nA;1.234,5;2\nB;3;1 000\n")
    assert cw.io.read_matrix(clear).to_numpy().tolist() == [[1234.5, 2], [3, 1000]]
    unclear = write("B.tsv", "gene\ta\tb\nA\t1,234\t2\nB\t3\t4\n")
    with pytest.raises(cw.InputError, match=r"1,234.*decimal="):
        cw.io.read_matrix(unclear)
    assert cw.io.read_matrix(unclear, decimal=".").iloc[0, 0] == 1234
    assert cw.io.read_matrix(unclear, decimal=",").iloc[0, 0] == 1.234


def test_a_workbook_can_hold_the_clinical_table_and_dated_genes(matrix, clinical, write):
    dated = matrix.rename(index={"SEPT9": pd.Timestamp("2020-09-09")})
    study = cw.read_study(write("A.xlsx", workbook({"Clinical": clinical, "Values": dated})))
    assert_frame_equal(study.expression, matrix)
    assert list(study.outcomes) == ["os"]
    two = write("B.xlsx", workbook({"one": matrix, "two": matrix + 1}))
    with pytest.raises(cw.InputError, match="sheet="):
        cw.read_study(two)
    assert np.allclose(cw.read_study(two, sheet="two").expression, matrix + 1)


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (lambda t: "", "empty"),
        (lambda t: bytes(range(256)) * 4, "binary"),
        (lambda t: "<!DOCTYPE html><p>Not found</p>", "web page"),
        (lambda t: tsv(t)[:-20], "cut short"),
        (lambda t: t.to_csv(quoting=1)[:-3], "cut short"),
        (lambda t: gzip.compress(tsv(t).encode())[:-30], "cut short"),
        (lambda t: workbook({"a": t})[:-200], "cut short"),
        (lambda t: t.to_parquet()[:-200], "cut short"),
        (lambda t: tsv(t.iloc[:0]), "no rows"),
        (lambda t: tsv(t, header=False), "no header"),
        (lambda t: tsv(t.abs().astype(int), header=False), "no header"),
        (lambda t: tsv(t, index=False), "names"),
        (lambda t: tsv(t).replace("\tP08", ""), "name is missing"),
        (lambda t: tsv(t).replace("MYC\t", "MYC\t1\t"), "'MYC' has 10 cells"),
        (lambda t: tsv(t).replace("MYC\t", "MYC\tabout "), "where a number belongs"),
        (lambda t: tsv(t).replace(".", ",", 1), "where a number belongs"),
        (lambda t: "id,os_days,os_event\na,5,1\nb,7,0\n", "clinical table"),
    ],
)
def test_a_faulty_matrix_is_refused_by_name_and_cause(damage, words, matrix, write):
    with pytest.raises(cw.InputError, match=f"faulty.tsv: .*{words}"):
        cw.read_study(write("faulty.tsv", damage(matrix)))


def test_a_wide_table_with_no_clue_asks_which_side_has_the_samples(write):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(5, 400)), list("abcde"))
    path = write("A.tsv", table.rename(columns="v{}".format))
    with pytest.raises(cw.InputError, match="samples_in="):
        cw.read_study(path)
    assert cw.read_study(path, samples_in="rows").expression.shape == (400, 5)


@pytest.mark.parametrize(
    ("limit", "value"),
    [("MOST_BYTES", 300), ("MOST_ROWS", 5), ("MOST_COLUMNS", 5), ("MOST_CELLS", 50)],
)
def test_limits_are_enforced(limit, value, matrix, write, monkeypatch):
    monkeypatch.setattr(limits, limit, value)
    for way in ("gzip", "Excel", "Parquet"):
        with pytest.raises(cw.InputError, match="over the limit"):
            cw.read_study(write("A.dat", WAYS[way](matrix)))


def test_a_file_that_swells_is_refused_before_it_is_unpacked(write):
    rows = gzip.compress(b"A\t1\t2\n" * 2_000_000)
    with pytest.raises(cw.InputError, match="limit"):
        cw.read_study(write("A.tsv.gz", gzip.compress(b"gene\ta\tb\n") + rows * 20))


SETS = {"SET A": ["TP53", "ESR1", "MYC"], "B": ["KRT5", "SEPT9"], "C": ["NA", "MYC"]}
GMT = "SET A\tfirst, best\tTP53\tESR1\tMYC\nB\t\tKRT5\tSEPT9\nC\tna\tNA\tMYC\n"
GMX = "SET A\tB\tC\nna\tna\tna\nTP53\tKRT5\tNA\nESR1\tSEPT9\tMYC\nMYC\t\t\n"
BARE = "SET A\tTP53\tESR1\tMYC\nB\tKRT5\tSEPT9\nC\tMYC\tNA\n"
LONG = pd.DataFrame([(k, g) for k in SETS for g in SETS[k]], columns=["gs_name", "gene_symbol"])


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("s.gmt", GMT),
        ("s.txt", GMT),
        ("s.GMT", GMT.replace("\n", "\t\t\r\n\r\n").encode("utf-16")),
        ("s.gmt.gz", gzip.compress(GMT.encode())),
        ("s.gmt", "My gene sets\n# from the paper\n" + GMT.replace("KRT5", "KRT5\tKRT5")),
        ("s.gmt", GMT.replace("MYC", "MYC,1.0").replace("SEPT9", "9-Sep")),
        ("s.csv", GMT.replace("\t", ";")),
        ("s.csv", GMT.replace("first, best", '"first, best"').replace("\t", ",")),
        ("s.txt", "name\tdescription\tgenes\n" + GMT),
        ("s.txt", "set\tgenes\n" + BARE),
        ("s.gmt", BARE),
        ("s.gmx", GMX),
        ("s.txt", GMX),
        ("s.csv", GMX.replace("\t", ",")),
        ("s.csv", LONG.to_csv(index=False)),
        ("s.xlsx", workbook({"a": LONG}, index=False)),
    ],
    ids=lambda value: value if len(value) < 10 else "",
)
def test_gene_sets_are_read_however_they_were_saved(name, content, write):
    sets = cw.read_gene_sets(write(name, content))
    assert {name: set(genes) for name, genes in sets.items()} == {
        k: set(v) for k, v in SETS.items()
    }
    assert sets["B"] == SETS["B"]
    assert eval(sets.source) == sets  # noqa: S307


def test_gene_sets_list_what_was_dropped_and_refuse_other_files(matrix, clinical, write):
    sets = cw.read_gene_sets(write("s.gmt", GMT + "VOID\tna\nB\tna\tEGFR\n"))
    assert sets["B (2)"] == ["EGFR"]
    assert "VOID" in " ".join(sets.notes)
    for other in (matrix, matrix.abs().astype(int), clinical, "TP53\nESR1\n", ""):
        with pytest.raises(cw.InputError):
            cw.read_gene_sets(write("other.txt", other))


@pytest.mark.parametrize(
    "text",
    [
        "TP53\nNA\n\nSEPT9\nTP53\n",
        "TP53, NA, SEPT9",
        "TP53 NA 9-Sep",
        "My signature\ngene\r\nTP53\r\nNA\r\nSEPT9",
        "rank;Symbol\n1;TP53\n2;NA\n3;SEPT9\n",
        "TP53\t0.5\nNA\t0.2\nSEPT9\t0.1\n",
    ],
)
def test_gene_lists(text, write):
    assert cw.io.read_gene_list(write("genes.txt", text)) == ["TP53", "NA", "SEPT9"]


@pytest.mark.parametrize(("gap", "end"), [("", "\n"), ("", ""), ("\n", "\n")])
def test_a_table_of_several_blocks_keeps_every_row_in_its_place(write, gap, end):
    values = np.random.default_rng(0).normal(8, 2, (30_000, 24)).round(4)
    table = pd.DataFrame(values).add_prefix("P").add_prefix("GENE", axis=0).rename_axis("gene")
    text = tsv(table).rstrip().replace("GENE20000\t", f"{gap}GENE20000\t") + end
    found = cw.read_study(write("A.tsv", text)).expression
    assert found.index.tolist() == table.index.tolist()
    assert np.array_equal(found, values)

import numpy as np
import pytest

import coincide_widgets as cw
from coincide_widgets.plots.enrichment import running_sum
from coincide_widgets.plots.markers import marker_forest, marker_heatmap
from tests.widgets.driver import drawn

T_CELLS = "SIMULATED_T_CELL_INFILTRATION"


@pytest.fixture(scope="module")
def state(demo, demo_subtypes, demo_scores, truth):
    return {
        "studies": demo,
        "subtypes": demo_subtypes,
        "gene_sets": cw.demo_gene_sets(),
        "scores": demo_scores,
        "selection": (truth == "immune").to_numpy(),
    }


def keys(blocks):
    return {block["key"] for block in blocks if block["kind"] in ("table", "figure")}


def test_marker_figures_show_the_effects(demo, truth):
    markers = cw.subtypes.markers(demo, truth)
    gene = markers.genes("stromal")[0]
    effects = markers.by_study(gene).query("group == 'stromal'")["effect"]
    *squares, diamond = marker_forest(markers, gene).renderers[1].data_source.data["value"]
    np.testing.assert_allclose(squares, effects)
    assert diamond == markers.of("stromal")["effect"][0]
    cells = marker_heatmap(markers).renderers[0].data_source.to_df()
    shown = cells.query("gene == @gene and group == 'stromal'")["effect"]
    np.testing.assert_allclose(shown, effects, atol=0.005)


def test_the_running_sum_is_drawn_through_every_rank(demo, truth):
    result = cw.enrichment.gsea(demo, truth == "immune", cw.demo_gene_sets(), permutations=20)
    for name in result.table["set"].iloc[[0, -1]]:
        line = running_sum(result, name).children[0].renderers[0].data_source.data
        path = result.running_sum(name)["running_sum"]
        drawn_path = np.interp(path.index, line["rank"], line["running_sum"])
        np.testing.assert_allclose(drawn_path, path, atol=1e-9)


def test_markers_view(state, tmp_path):
    gene = state["subtypes"].markers().genes("S1")[0]
    (tmp_path / "druggable.txt").write_text(f"{gene}\nEGFR\n")
    inputs = {"Druggable genes": str(tmp_path / "druggable.txt"), "marker_heatmap": gene}
    inputs["marker_gene_sets"] = T_CELLS
    expected = {"marker_heatmap", "markers", "gene_by_study", "marker_gene_sets", "targets"}
    blocks = drawn("markers", inputs=inputs, **state)
    assert keys(blocks) >= expected
    assert any("the studies measured 1" in block.get("text", "") for block in blocks)


def test_the_markers_view_follows_the_papers_preset():
    studies = cw.simulate.collection([24, 24, 24], genes=200, subtypes=2, effect=3, seed=0)
    subtypes = cw.discover(studies, preset="paper", resamples=20)
    blocks = drawn("markers", studies=studies, subtypes=subtypes)
    (table,) = (block for block in blocks if block.get("key") == "markers")
    first = subtypes.present[0]
    assert list(table["columns"][0]["values"]) == subtypes.markers().genes(first)
    assert subtypes.markers().genes(first) != subtypes.markers(max_fdr=0.05).genes(first)


@pytest.mark.parametrize(
    ("inputs", "expected"),
    [
        ({}, {"running_sum", "gsea"}),
        ({"Analysis": "Significant patients"}, {"significant_patients"}),
        ({"Analysis": "Significant patients", "Scores": "ssGSEA"}, {"significant_patients"}),
        ({"Analysis": "ssGSEA"}, {"ssgsea"}),
        ({"Analysis": "Build a signature"}, {"signature"}),
    ],
)
def test_gsea_view(state, inputs, expected):
    assert keys(drawn("gsea", inputs=inputs, **state)) == expected
    whole_study = state | {"selection": state["studies"].study_codes == 0}
    assert "within their own study" in drawn("gsea", inputs=inputs, **whole_study)[-1]["text"]


def test_baselines_view(tmp_path):
    studies = cw.simulate.collection((30, 30, 30), genes=100, subtypes=2, marker_share=0.5)
    state = {"studies": studies, "subtypes": cw.discover(studies, clusters="true_subtype")}
    studies.studies[0].expression.iloc[:, :3].to_csv(tmp_path / "centroids.tsv", sep="\t")
    assert not keys(drawn("baselines", **state))
    inputs = {"Join and cluster the studies": True, "Clusters": "3", "Split by": "Subtype"}
    blocks = drawn(
        "baselines", inputs=inputs | {"Centroids": str(tmp_path / "centroids.tsv")}, **state
    )
    assert keys(blocks) == {"concatenation", "concatenation_scores", "changed_calls"}

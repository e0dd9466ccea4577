"""The whole analysis with no browser, written to a folder as tables and a report."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import pandas as pd

from ..core.collection import Collection
from ..core.enrichment import score_collection
from ..core.errors import InputError
from ..core.maps import build_map
from ..core.subtypes import discover
from ..io.export import replacing, write_table
from ..io.run_folder import remove_earlier_results
from . import narrative
from .report import write_report
from .settings import ABSENT
from .snapshot import Snapshot
from .views.enrichment import by_subtype
from .views.studies import all_notes


def analyse(
    studies: Collection, sets: Mapping[str, Sequence[str]] | None, *, seed: int, preset: str | None
) -> Snapshot:
    """What the explorer would show when it opens."""
    scores = score_collection(studies, sets) if sets else None
    subtypes = discover(studies, seed=seed, preset=preset)
    atlas, no_map = None, ""
    try:
        atlas = build_map(studies, seed=seed, preset=preset)
    except InputError as error:  # the subtypes may stand without it
        no_map = f"There is no map. {error}"
    no_sets = "No gene sets were given. Run the analysis again with --gene-sets FILE."
    return Snapshot(
        studies=studies,
        discovery=subtypes,
        subtypes=subtypes,
        atlas=atlas,
        gene_sets=sets,
        scores=scores,
        endpoint=next(iter(studies.endpoints), None),
        seed=seed,
        missing=ABSENT | {"scores": no_sets, "gene_sets": no_sets, "atlas": no_map},
        offline=True,
    )


def write_results(state: Snapshot, folder: Path) -> list[Path]:
    tables = dict(_tables(state))
    paths = [folder / f"{name}.tsv" for name in tables]
    for path, table in zip(paths, tables.values(), strict=True):
        write_table(table, path)
    with replacing(folder / "methods.txt") as draft:
        draft.write_text(narrative.methods(state) + "\n", encoding="utf-8")
    report = write_report(state, folder / "report.html", columns=(), identify=False)
    paths += [folder / "methods.txt", report]
    remove_earlier_results(folder, keeping=paths)
    return paths


def _tables(state: Snapshot) -> Iterator[tuple[str, pd.DataFrame]]:
    subtypes = state.need("subtypes")
    yield "assignments", subtypes.assignments
    yield "subtypes", subtypes.summary().reset_index()
    yield "edges", subtypes.edges
    if state.atlas is not None:
        yield "map", state.atlas.points
    yield "notes", all_notes(state)
    if subtypes.labels.isna().all():
        return
    yield "markers", subtypes.markers().table
    if state.scores is not None:
        yield "enrichment", by_subtype(state.scores, subtypes.labels)
    results = {endpoint: subtypes.survival(endpoint) for endpoint in state.studies.endpoints}
    summaries = {
        endpoint: result.summary().assign(stratified_logrank_p=result.p_value)
        for endpoint, result in results.items()
    }
    if summaries:
        yield "survival", pd.concat(summaries, names=["endpoint"]).reset_index()

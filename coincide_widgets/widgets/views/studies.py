"""What was loaded, who counts, and all that was repaired, converted or dropped on the way."""

from operator import methodcaller
from typing import Any

import pandas as pd

from ...analysis import tables
from ...core.data.notes import plain
from ...plots.quality import sample_quality
from ..render.page import Page


def draw(page: Page) -> None:
    studies = page.studies
    page.answer(f"{studies.counted.sum():,} of {len(studies.index):,} samples count as patients.")
    page.text(" ".join(map(plain, [studies.sizes(), *studies.warnings(), *studies.notes])))
    page.table(studies.summary().reset_index(), "studies")
    with page.section("Who counts"):
        _draw_quality(page)
    with page.section("Repaired, converted or dropped"):
        notes = tables.notes(page.state, plain)
        if notes.empty:
            page.text("Nothing.")
        else:
            page.table(notes, "notes")
    pairs = pd.concat([studies.duplicates, studies.replicates], ignore_index=True)
    if len(pairs) and not page.offline:
        with page.section("Samples that seem to be of one patient"):
            page.table(pairs, "duplicates", hidden=["runner_up"])


def _draw_quality(page: Page) -> None:
    studies = page.studies

    def select(app: Any, row: int) -> None:
        app.select([studies.index[int(row)]])

    figure = sample_quality(studies, identify=not page.offline)
    page.figure(figure, "sample_quality", pick=None if page.offline else "row", on_pick=select)
    if studies.counted.all():
        page.note("Every sample counts as one patient.")
    if page.offline or studies.counted.all():
        return
    quality = studies.quality
    outliers = quality.index[quality["stranger"] & studies.set_aside].unique("study")
    chosen = int((page.selection & ~studies.counted).sum()) if page.has("selection") else 0
    page.button(
        "put_back",
        label=f"Put back the selected ({chosen:,})",
        on_click=lambda app: app.put_back(app.selection),
        enabled=chosen > 0,
    )
    for name in outliers:
        put_back = methodcaller("put_back", name)
        page.button(f"put_back:{name}", label=f"Put back {name}", on_click=put_back, primary=False)
    page.note(
        "These samples shape no subtype and enter no test. Click a row or a mark to select one, "
        "or draw round several on the map. Putting back computes every result again."
    )
    table = quality.reset_index().rename(columns={"likeness": "correlation"})
    table = table.loc[~studies.counted, ["study", "sample", "reason", "correlation"]]
    page.table(
        table.assign(row=table.index), "not_counted", pick="row", on_pick=select, hidden=["row"]
    )

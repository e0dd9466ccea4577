"""Taking the work away: code, methods, tables, figures, a saved analysis and a report."""

from pathlib import Path

from ..render.page import Page
from ..state.workbench import Workbench
from .writing import offer

_NAMED = "Name the samples"


def draw(page: Page) -> None:
    state = page.state
    if not page.offline:
        page.answer("Download a file to your computer, or write it beside the notebook.")
        with page.section("Keep and share"):
            offer(page, "Save analysis", "work.coincide", lambda app, path: app.save(path))
            page.note("Holds all your data. The screen of files opens it again.")
            offer(page, "Write report", "report.html", lambda app, path: app.to_html(path))
            page.note(
                "One page to pass on, without sample IDs, clinical columns, genes' values or "
                "your selection, and with no outcome of under five patients."
            )
        with page.section("For a paper"):
            offer(page, "Write archive", "paper.zip", _write_archive)
            page.check(_NAMED, True, label="Name the samples in the tables")
            page.note(
                "Figures as PDF, SVG and PNG, with the tables, methods, code and classifier. "
                "It holds no clinical column, and not your selection or groups."
            )
            if state.subtypes is not None and state.subtypes.present:
                offer(page, "Save classifier", "classifier.json", _save_classifier)
                page.note("Calls these subtypes in new patients, and holds no patient's data.")
        with page.section("Code that reproduces this screen"):
            page.copyable(state.code(), "Copy as code", code=True)
    page.answer("This is how the results were made.")
    with page.section("Methods"):
        page.copyable(state.methods(), "Copy methods")
    if not page.offline:
        with page.section("Patients"):
            page.table(state.patients(), "patients")


def _write_archive(app: Workbench, path: Path) -> Path:
    return app.analysis.export(path, sample_ids=bool(app.inputs.get("share", {}).get(_NAMED, True)))


def _save_classifier(app: Workbench, path: Path) -> Path:
    return app.analysis.need("subtypes").classifier.save(path)

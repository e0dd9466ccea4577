"""An analysis finished and written to a folder, as tables, figures and a report."""

from pathlib import Path

from ..analysis import Analysis
from ..analysis.bundle import write_files
from ..analysis.work import beside_evidence, mapped
from ..core.runtime.memory import release_freed
from .report import write_report


def write_results(
    unmapped: Analysis, folder: Path, preset: str | None = None
) -> tuple[Analysis, list[Path]]:
    """Gives the whole analysis and its files. Only the report waits for the evidence."""

    def draw_and_write() -> tuple[Analysis, list[Path]]:
        analysis = mapped(unmapped, preset)
        return analysis, write_files(analysis, folder, ["pdf"])

    release_freed()
    analysis, written = beside_evidence(unmapped, draw_and_write)
    release_freed()
    return analysis, [*written, write_report(analysis, folder / "report.html")]

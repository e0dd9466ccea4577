"""An analysis written to a folder, as tables, figures and a report."""

from pathlib import Path

from ..analysis import Analysis
from ..analysis.bundle import write_files
from ..core.runtime.memory import release_freed
from .report import write_report


def write_results(analysis: Analysis, folder: Path) -> list[Path]:
    release_freed()
    written = write_files(analysis, folder, ["pdf"])
    release_freed()
    return [*written, write_report(analysis, folder / "report.html")]

"""The intake screen's text. Everything from a user's file is escaped here."""

from collections.abc import Iterable
from html import escape

import ipywidgets

from ..core.collection import Collection
from ..core.prepare.text import count
from .intake_reading import Entry

_COLUMNS = ("Study", "Genes × samples", "Scale", "Clinical rows", "Endpoints", "Genes in others")
_USE_CONTROLS = "The controls alongside set these options. After changing a file, press Read."

STYLE = """<style>
.cw-intake { max-width: 1100px; gap: 6px; color: var(--jp-ui-font-color1, inherit); }
.cw-intake .widget-html-content { line-height: 1.45 !important; min-width: 0;
  overflow-wrap: anywhere; }
.cw-intake h3 { margin: 4px 0 2px; font-size: 16px; }
.cw-intake h4 { margin: 8px 0 0; font-size: 13px; }
.cw-intake p, .cw-intake ul { margin: 3px 0; }
.cw-intake ul { padding-left: 18px; }
.cw-intake pre { margin: 4px 0; padding: 8px; white-space: pre-wrap; user-select: all;
  line-height: 1.45; background: var(--jp-layout-color2, #8882); border-radius: 3px; }
.cw-intake-quiet, .cw-intake-field .widget-label { color: var(--jp-ui-font-color2, #777); }
.cw-intake-warning, .cw-intake-error { padding: 4px 8px; border-left: 3px solid #e69f00;
  background: #e69f0018; }
.cw-intake-error { border-color: #d55e00; background: #d55e0018; }
.cw-intake-line { align-items: center; border-bottom: 1px solid var(--jp-border-color2, #8884); }
.cw-intake-line.cw-intake-shown { background: #0072b222; }
.cw-intake-cells { display: grid; gap: 10px; align-items: center;
  grid-template-columns: 4fr 3fr 3.4fr 2.4fr 5.5fr 2.8fr; }
.cw-intake-cells > * { min-width: 0; }
.cw-intake-cells .cw-intake-error { grid-column: 2 / -1; padding: 1px 8px; }
.cw-intake-detail { display: grid !important; grid-template-columns: 2fr 3fr; gap: 20px; }
.cw-intake-fields { display: grid !important; grid-template-columns: repeat(3, minmax(0, 1fr));
  gap: 0 6px; }
.cw-intake-four { grid-template-columns: minmax(0, 3fr) minmax(0, 2fr) repeat(2, minmax(0, 3fr)); }
.cw-intake-two { grid-template-columns: minmax(0, 1fr) minmax(0, 2fr); }
.cw-intake-field .widget-label { height: 20px; line-height: 22px; margin: 0 2px; font-size: 12px; }
</style>"""


def heading(words: str) -> ipywidgets.HTML:
    return ipywidgets.HTML(f"<h4>{escape(words)}</h4>")


def paragraphs(sentences: Iterable[str], tone: str = "quiet") -> str:
    return "".join(f'<p class="cw-intake-{tone}">{escape(words)}</p>' for words in sentences)


def _cells(cells: Iterable[str], more: str = "") -> str:
    spans = "".join(f"<span>{escape(cell)}</span>" for cell in cells)
    return f'<div class="cw-intake-cells">{spans}{more}</div>'


def column_names() -> str:
    return f"<b>{_cells(_COLUMNS)}</b>"


def study_line(entry: Entry, genes_in_others: int | None) -> str:
    """One study's line of the overview."""
    study = entry.study
    if study is None:
        fault = '<span class="cw-intake-error">Left out until corrected: see Details.</span>'
        return _cells([entry.name], fault)
    genes, samples = study.expression.shape
    scale = study.scale
    described = study.clinical.drop(columns=["patient", "normal_tissue"], errors="ignore")
    endpoints = [
        f"{name}: {count(o['event'].sum(), 'event')}" for name, o in study.outcomes.items()
    ]
    return _cells(
        [
            entry.name,
            f"{genes:,} × {samples:,}",
            scale.kind + ("" if scale.transform == "none" else f" → {scale.transform}"),
            f"{described.notna().any(axis=1).sum():,} of {samples:,}",
            ", ".join(words.replace(" ", "\u00a0") for words in endpoints) or "none",
            ""
            if genes_in_others is None
            else f"{genes_in_others:,} ({genes_in_others / genes:.0%})",
        ]
    )


def study_notes(entry: Entry) -> str:
    """The evidence, and all that was repaired or dropped; or what stopped the reading."""
    title = f"<h4>{escape(entry.name)}</h4>"
    if entry.study is None:
        return title + paragraphs([entry.error], "error") + paragraphs([_USE_CONTROLS])
    return f"{title}<ul>{''.join(f'<li>{escape(note)}</li>' for note in entry.study.notes)}</ul>"


def overview(studies: Collection | None) -> str:
    if studies is None:
        return paragraphs(["No study is ready. Tick one, or correct it under Details."], "warning")
    sentence = f"<p>{escape(studies.sizes())}</p>"
    return sentence + paragraphs(studies.warnings(), "warning") + paragraphs(studies.notes)


def code_block(code: str) -> str:
    hint = '<span class="cw-intake-quiet">(click to select, then copy)</span>'
    return code and f"<h4>The same in Python {hint}</h4><pre>{escape(code)}</pre>"

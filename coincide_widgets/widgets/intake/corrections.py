"""The views that correct one study. Each control sets an argument of `read_study`.

Controls come first and messages last, so that no control moves as a message comes or goes.
"""

import re
from collections.abc import Mapping
from typing import Any

import pandas as pd

from ...core.errors import InputError
from ...core.prepare.endpoints import MONTHS_IN, Endpoint, choose_endpoints, status_reading
from ...core.prepare.statuses import meanings_of, status_values
from ...core.prepare.text import as_text, some
from ..render.form import Form, Options
from .desk import Desk
from .found import UNKNOWN
from .reading import Entry
from .remedies import remedy, with_controls

_ENDPOINTS = ("os", "rfs", "dfs", "pfs", "dmfs", "dss")
_MOST_STATUSES = 30
_MOST_VALUES = 50
_MISSING = "(missing)"


def reading(page: Form[Any], desk: Desk) -> None:
    entry = _shown(page, desk)
    options = desk.options.get(entry.name, {})
    notes = entry.study.notes if entry.study is not None else ()
    advised = (*options, *(remedy(message)[0] for message in (entry.error, *notes)))
    found = dict.fromkeys(advised, UNKNOWN) | entry.found | dict.fromkeys(options, UNKNOWN)

    def option(key: str, label: str, choices: Mapping[str, Any]) -> None:
        if key not in found:
            return
        values = {"as found": None, **choices}
        present = next(
            (words for words, value in values.items() if value == options.get(key)), None
        )
        as_found = UNKNOWN if found[key] == UNKNOWN else f"found: {found[key]}"
        page.choice(
            key,
            [("as found", as_found), *choices],
            present,
            label=label,
            on_change=lambda _, words: desk.correct(entry.name, key, values[words]),
        )

    def typed(key: str, label: str) -> None:
        if key not in found:
            return
        page.entry(
            key,
            options.get(key, ""),
            label=label,
            hint=UNKNOWN,
            on_change=lambda _, text: desk.correct(entry.name, key, text.strip() or None),
        )

    names = [path.name for path in desk.reading.files]
    files = {
        path.name if names.count(path.name) == 1 else str(path): str(path)
        for path in desk.reading.files
    }
    scales = {"counts: take log-CPM": "counts", "unlogged: take log2": True, "as stored": False}
    scales["protein intensities"] = "intensities"
    option("log", "Scale", scales)
    option("clinical", "Clinical table", {"none": [], **files})
    option("samples_in", "Samples are in", {"columns": "columns", "rows": "rows"})
    option("decimal", "Decimal mark", {"point": ".", "comma": ","})
    option("platform", "Platform table", {"none": False, **files})
    option("tx2gene", "Transcripts", {"none": False, **files})
    option("cdf", "CDF file", files)
    typed("sheet", "Sheet")
    typed("measure", "Measure")
    page.warn(with_controls(entry.error))
    for note in notes:
        page.note(with_controls(note))


def endpoints(page: Form[Any], desk: Desk) -> None:
    entry = _shown(page, desk)
    clinical = _clinical(entry)
    if not clinical.shape[1]:
        raise InputError("There is no clinical table. Choose one under Reading to add survival.")
    given = desk.options.get(entry.name, {}).get("endpoints", {})
    try:
        found = choose_endpoints(clinical, given, [])
    except InputError:
        found = choose_endpoints(clinical, True, [])
    offered = {n: n if n in found else f"{n} (not read)" for n in (*_ENDPOINTS, *found, *given)}
    name = page.choice(f"endpoint of {entry.name}", offered, [*found, "os"][0], label="Endpoint")
    draft = f"draft of {name} in {entry.name}"
    endpoint = found.get(name) or Endpoint(**(page.picked(draft) or {}))

    def change(key: str, value: Any) -> None:
        fields = _changed(desk, entry.name, name, key, value, draft, new=name not in found)
        # A new endpoint waits for both of its columns.
        if name in found or (fields and fields.get("time") and fields.get("status")):
            latest = desk.options.get(entry.name, {}).get("endpoints", {})
            desk.correct(entry.name, "endpoints", {**latest, name: fields})

    def field(key: str, label: str, none: str, values: list[str]) -> None:
        options: Options = [("", none), *values]
        present = getattr(endpoint, key)
        page.choice(key, options, present, label=label, on_change=lambda _, v: change(key, v))

    filled = [column for column in clinical if clinical[column].count()]
    field("time", "Time", "none", filled)
    field("unit", "Unit", "unknown", list(MONTHS_IN))
    field("status", "Status", "none", filled)
    if endpoint.start:
        page.choice(
            "day_first",
            {"None": UNKNOWN, "True": "day", "False": "month"},
            str(endpoint.day_first),
            label="Dates start with",
            on_change=lambda _, v: change("day_first", {"True": True, "False": False}.get(v)),
        )
    if endpoint.status:
        page.end_row()
        values, events = _statuses(clinical, name, endpoint)
        page.choices(
            "events",
            values,
            events,
            label="Event values",
            on_change=lambda _, v: change("events", v),
        )
    page.warn(with_controls(entry.error))
    if entry.study is not None and name in entry.study.outcomes:
        outcome = entry.study.outcomes[name]
        figures = {"Patients": len(outcome), "Events": outcome["event"].sum()}
        figures["Longest, in months"] = round(outcome["time"].max())
        page.facts({words: f"{number:,}" for words, number in figures.items()})


def _changed(
    desk: Desk, study: str, name: str, key: str, value: Any, draft: str, *, new: bool
) -> dict[str, Any] | None:
    """The endpoint's entry in ``endpoints=`` after one change. Without a time there is none."""
    given = desk.options.get(study, {}).get("endpoints", {}).get(name)
    earlier = given or (new and desk.inputs.get("endpoints", {}).get(draft)) or {}
    # Another column has its own unit or values.
    stale = (key, {"time": "unit", "status": "events"}.get(key))
    fields = {field: chosen for field, chosen in earlier.items() if field not in stale}
    if value not in ("", None, []):
        fields[key] = value
    removed = key == "time" and not value
    desk.set_input("endpoints", draft, fields if new and not removed else None)
    return None if removed else fields


def _statuses(clinical: pd.DataFrame, name: str, endpoint: Endpoint) -> tuple[list[str], list[str]]:
    """The values of the status column, and those that are known to be events."""
    values = status_values(clinical[endpoint.status])
    meanings = meanings_of(values, name, endpoint.events)
    if values and not endpoint.events:
        read = status_reading(clinical, name, endpoint)
        meanings = dict.fromkeys(values) if read.doubt else read.meanings
    known = None not in meanings.values()
    return values[:_MOST_STATUSES], [value for value in values if known and meanings[value]]


def samples(page: Form[Any], desk: Desk) -> None:
    entry = _shown(page, desk)
    clinical = _clinical(entry)
    table = clinical.assign(sample=clinical.index)
    excluded = desk.options.get(entry.name, {}).get("exclude", {})
    columns = [c for c in table if c == "sample" or 0 < table[c].nunique() <= _MOST_VALUES]
    usual = "normal_tissue" if "normal_tissue" in columns else "sample"
    column = page.choice(f"column of {entry.name}", columns, usual, label="By")
    sizes = as_text(table[column]).value_counts().sort_index()

    def leave_out(_: Desk, rows: list[str], ticked: bool) -> None:
        latest = dict(desk.options.get(entry.name, {}).get("exclude", {}))
        values = ["" if row == _MISSING else row for row in rows]
        others = [value for value in latest.pop(column, []) if value not in values]
        listed = [*others, *values] if ticked else others
        desk.correct(entry.name, "exclude", latest | ({column: listed} if listed else {}))

    def paste(_: Desk, text: str) -> None:
        parts = [part.strip() for part in re.split(r"[,;\t\n]", text)]
        names = [name for part in parts for name in ([part] if part in sizes else part.split())]
        if unknown := [name for name in names if name not in sizes]:
            desk.set_input("samples", "refused", text)  # it stays in the box, to be corrected
            raise InputError(f"There is no {column} {some(unknown, 8)}, so none was left out.")
        desk.set_input("samples", "refused", "")
        leave_out(desk, list(dict.fromkeys(filter(None, names))), True)

    refused = page.picked("refused") or ""
    page.entry("paste", refused, label="Paste a list", hint="then Enter", on_change=paste)
    listing = {column: [value or _MISSING for value in sizes.index], "count ": sizes.to_numpy()}
    ticked = [value or _MISSING for value in excluded.get(column, [])]
    page.checklist(pd.DataFrame(listing), f"{column} of {entry.name}", ticked, on_tick=leave_out)
    page.warn(with_controls(entry.error))
    also = [other for other in excluded if other != column]
    page.note(f"Ticked rows are left out{'; so are some by ' + some(also) if also else ''}.")


def _shown(page: Form[Any], desk: Desk) -> Entry:
    if desk.shown not in desk.reading.entries:
        raise InputError("Read, upload or download a study first.")
    with page.section(desk.shown):
        entry = desk.reading.entries[desk.shown]
    if entry.content is None:
        raise InputError("A saved analysis holds it ready. To correct it, read its files instead.")
    return entry


def _clinical(entry: Entry) -> pd.DataFrame:
    if entry.clinical is None:
        raise InputError(with_controls(entry.error))
    return entry.clinical

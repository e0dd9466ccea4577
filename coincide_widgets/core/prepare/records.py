"""Clinical tables that are not one row a patient: a row a visit, or a row an endpoint."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd

from ..data.notes import Note
from ..errors import InputError
from .endpoints import (
    Corrections,
    Endpoint,
    corrected,
    find_endpoints,
    last_contacts,
    status_reading,
)
from .headings import endpoint_named
from .outcomes import months_of
from .statuses import CAUSE_SPECIFIC
from .text import UNKNOWN, as_text, count, key_of, numbers_in, some, words_of

_EPOCH = "_epoch"


def widen_endpoints(table: pd.DataFrame, ids: pd.Index, notes: list[str]) -> pd.DataFrame:
    """Give each endpoint its own columns, where one column says which endpoint a row is about."""
    by_key = {key_of(name): name for name in table}
    if {"paramcd", "aval", "cnsr"} <= by_key.keys():
        table, label = _from_cdisc(table, by_key), by_key["paramcd"]
        spread = [name for name in table if name not in by_key.values()]
    else:
        labels = [name for name in table if ids.has_duplicates and _names_endpoints(table[name])]
        if not labels:
            return table
        label = labels[0]
        varied = table.groupby(ids.to_numpy()).nunique().max() > 1
        spread = [name for name in table if varied[name] and name != label]
    kinds = as_text(table[label])
    columns = {
        f"{endpoint_named(kind) or kind}_{name}": table[name].where(kinds == kind)
        for kind in kinds.unique()
        for name in spread
    }
    text = f"Read a row for each endpoint, by {label}: {some(kinds, 8)}."
    notes.append(Note(text, "endpoints in rows", column=label))
    filled = {name: cells for name, cells in columns.items() if cells.count()}
    return table.drop(columns=[label, *spread]).assign(**filled)


def _names_endpoints(cells: pd.Series) -> bool:
    if pd.api.types.is_numeric_dtype(cells) or not 1 < cells.nunique() <= 8:
        return False
    names = [endpoint_named(word) for word in as_text(cells.dropna().unique())]
    return all(names) and len(set(names)) == len(names)


def _from_cdisc(table: pd.DataFrame, by_key: dict[str, str]) -> pd.DataFrame:
    """In ADaM's time-to-event data, CNSR is 0 for an event and gives the reason otherwise."""
    blank = pd.Series("", table.index, dtype=object)
    about = [by_key[key] for key in ("avalu", "param") if key in by_key]
    said = sum((pd.Series(as_text(table[name]), table.index) + " " for name in about), start=blank)
    units = said.str.lower().str.extract(r"\b(day|week|month|year)s?\b")[0] + "s"
    time, (censored, words) = table[by_key["aval"]], numbers_in(table[by_key["cnsr"]])
    if len(words):
        raise InputError(f"CNSR has {words.iloc[0]!r}, where a number belongs. Correct it.")
    times = {unit: time.where(units.fillna("time") == unit) for unit in units.fillna("time")}
    event = (censored == 0).astype(float).where(censored.notna())
    per_row = ("aval", "avalu", "cnsr", "param", "paramn", "adt", "evntdesc", "cnsdtdsc")
    kept = table.drop(columns=[by_key[key] for key in per_row if key in by_key])
    return kept.assign(**times, event=event)


def combine_rows(
    table: pd.DataFrame, ids: pd.Index, of_patients: bool, given: Corrections, notes: list[str]
) -> pd.DataFrame:
    """One row for each of ``ids``, in order of first appearance.

    An event takes precedence, and otherwise the latest follow-up wins. Other facts come from the
    row of the primary disease or the latest visit; where that leaves several, words are listed and
    numbers left empty.
    """
    table, ids = table.reset_index(drop=True), ids.to_numpy()
    known = table.mask(table.astype(str).apply(lambda cells: cells.str.lower().isin(UNKNOWN)))
    varied = known.groupby(ids).nunique() > 1
    combined = known.groupby(ids, sort=False).first()
    combined = combined.where(combined.notna(), table.groupby(ids, sort=False).first())
    visit, merged, undead = pd.Series(0.0, table.index), set(), pd.Index([])
    for column in last_contacts(table, "days", "months"):
        times = numbers_in(table[column])[0]
        combined[column], visit = times.groupby(ids).max(), times.fillna(-np.inf)
        merged.add(column)
    # The date of diagnosis may stand in one row or another table, and visits sort without it.
    dated = table.assign(**{_EPOCH: "1900-01-01"})
    for name, endpoint in _endpoints_by_visit(dated, given).items():
        time, event = _course(dated, name, endpoint)
        # The first event, or else the last time of all.
        order = pd.DataFrame({"event": -event, "time": time.where(event == 1, -time)})
        rows = order.sort_values(["event", "time"], kind="stable").index
        rows = rows[~pd.Index(ids[rows]).duplicated()]
        own = [endpoint.status, endpoint.death or endpoint.time]
        for column in filter(None, own):
            chosen = pd.Series(known.loc[rows, column].to_numpy(), ids[rows])
            combined[column] = chosen.reindex(combined.index).where(pd.notna, combined[column])
        if endpoint.death and endpoint.start:
            latest = time.fillna(-np.inf).groupby(ids).idxmax()
            combined[endpoint.time] = table[endpoint.time][latest].set_axis(latest.index)
        if name == "os":
            visit = time.fillna(-np.inf)
            death = time.where(event == 1).groupby(ids).transform("min")
            undead = pd.Index(ids[(time > death) & (event == 0) & (not endpoint.death)])
        merged |= {*own, endpoint.time}
    rest = [name for name in table if name not in merged and varied[name].any()]
    differing = varied.index[varied[rest].any(axis=1)]
    # Such rows are likelier two people under one name than one person's visits.
    if len(
        clashes := differing if not merged and not of_patients else differing.intersection(undead)
    ):
        raise InputError(
            f"The clinical table has differing rows for {some(clashes)}. Keep one row a sample."
        )
    primary = _primary_rows(table)
    standing = visit if primary is None else primary.astype(float)
    unsettled = []
    for name in rest:
        rank = standing.where(known[name].notna())
        cells = known[name].where(rank == rank.groupby(ids).transform("max")).dropna()
        numeric = not len(numbers_in(cells)[1])
        values = cells.groupby(ids[cells.index]).unique()
        if (values.map(len) > 1).any():
            unsettled.append(name)
        values = values.map(lambda found, numeric=numeric: _one_value(found, numeric))
        combined[name] = values.reindex(combined.index)
    if primary is not None:
        # Another tumour's stage is not this one's, even where this one's is missing.
        has_primary = primary.groupby(ids).transform("any")
        lacking = known[primary | ~has_primary].groupby(ids[primary | ~has_primary]).count() == 0
        own = [name for name in table if name.startswith("diagnoses.") and name not in merged]
        combined[own] = combined[own].mask(lacking[own])
    text = (
        f"Combined {len(table):,} clinical rows into {count(len(combined), 'patient')}: an event "
        "takes precedence, and otherwise the latest follow-up."
    )
    if unsettled:
        text += f" Where {some(unsettled)} differ, words are listed and numbers left empty."
    notes.append(Note(text, "rows combined", rows=len(table), patients=len(combined)))
    return combined.infer_objects()


def _endpoints_by_visit(table: pd.DataFrame, given: Corrections) -> dict[str, Endpoint]:
    """The endpoints in this table, overall survival last. Corrections may be about another."""
    found = find_endpoints(table, _EPOCH)
    for name, entry in given.items() if isinstance(given, Mapping) else ():
        with suppress(InputError):
            dated = isinstance(entry, Mapping) and "start" in entry and {**entry, "start": _EPOCH}
            found = corrected(table, found, {name: dated or entry}, _EPOCH)
    times = [e.death or e.time for name, e in found.items() if name not in CAUSE_SPECIFIC]
    if len(set(times)) < len(times):
        raise InputError("With a row a visit, each endpoint needs a column of times of its own.")
    return dict(sorted(found.items(), key=lambda item: item[0] == "os"))


def _one_value(found: np.ndarray, numeric: bool) -> object:
    if len(found) == 1:
        return found[0]
    return np.nan if numeric else "; ".join(sorted(as_text(found)))


def _course(table: pd.DataFrame, name: str, endpoint: Endpoint) -> tuple[pd.Series, pd.Series]:
    """Each row's time in any one unit, and 1 where it plainly records the event."""
    time = months_of(table, endpoint.time, name, replace(endpoint, unit="months"))
    event = pd.Series(0, table.index)
    if endpoint.status and not (reading := status_reading(table, name, endpoint)).doubt:
        event[as_text(table[endpoint.status]).map(reading.meanings).isin([True])] = 1
    if endpoint.death:
        event[table[endpoint.death].notna()] = 1
    return time, event


def _primary_rows(table: pd.DataFrame) -> pd.Series | None:
    """The rows about the primary disease, where a column such as GDC's marks them."""
    for name, cells in table.items():
        if {"is", "primary"} <= set(words_of(name)):
            return pd.Series(as_text(cells).str.lower().isin(["true", "yes", "1"]), table.index)
    return None


def latest_contact(clinical: pd.DataFrame, added: list[str], notes: list[str]) -> None:
    """Bring the time of last contact up to date from the ``added`` columns of a later table."""
    contacts = last_contacts(clinical, "days")
    earlier = [name for name in contacts if name not in added]
    if not earlier or len(earlier) == len(contacts):
        return
    times = clinical[contacts].apply(lambda cells: numbers_in(cells)[0])
    latest = times.max(axis=1)
    if later := int((latest.notna() & (latest != times[earlier].max(axis=1))).sum()):
        clinical[earlier] = np.repeat(latest.to_numpy()[:, None], len(earlier), axis=1)
        text = f"Took a later follow-up for {count(later, 'sample')} from {some(contacts[-1:])}."
        notes.append(Note(text, "follow-up updated", samples=later))

"""Finding which clinical columns make up each survival endpoint."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, fields, replace
from typing import Any

import pandas as pd

from ..data.notes import Note, advising
from ..errors import InputError
from .dates import are_dates
from .headings import (
    ENDPOINTS,
    ENTRY,
    LAST_CONTACT,
    ORIGIN,
    SUBJECTS,
    TITLES,
    Column,
    follow_up_columns,
    unit_named,
    worded_statuses,
)
from .statuses import CAUSE_SPECIFIC, Reading, gives_cause, read_status
from .text import as_text, some, words_of

Corrections = Mapping[str, Mapping[str, Any] | None] | bool
MONTHS_IN = {"days": 12 / 365.25, "weeks": 84 / 365.25, "months": 1.0, "years": 12.0}


@dataclass(frozen=True)
class Endpoint:
    """The columns of one endpoint. The fields are the keys of an entry of ``endpoints=``.

    ``death`` holds times of death that override ``time``. With ``start``, times are dates.
    ``competing`` lists the statuses of a competing event, and ``entry`` holds the times at which
    patients came under observation.
    """

    time: str = ""
    status: str = ""
    unit: str = ""
    events: tuple[Any, ...] = ()
    death: str = ""
    start: str = ""
    day_first: bool | None = None
    competing: tuple[Any, ...] = ()
    entry: str = ""


def last_contacts(clinical: pd.DataFrame, *units: str, or_death: bool = False) -> list[str]:
    """The columns that give a time of last contact in one of these units, or as ``"dates"``."""
    stems = LAST_CONTACT | ({"death"} if or_death else set())
    return [
        column.name
        for column in follow_up_columns(clinical)
        if column.stem in stems and {"time": column.unit, "date": "dates"}.get(column.role) in units
    ]


def status_reading(clinical: pd.DataFrame, name: str, endpoint: Endpoint) -> Reading:
    """What an endpoint's statuses mean, checked against the other columns about that endpoint."""
    related = defaultdict(list)
    for column in follow_up_columns(clinical):
        gives_status = column.role == "status" or (column.role and column.stem == "death")
        about = column.stem and ENDPOINTS.get(column.stem)
        if gives_status and about and column.name != endpoint.time:
            related[about].append(column.name)
    return read_status(clinical, endpoint.status, name, related)


def find_endpoints(clinical: pd.DataFrame, start: str = "") -> dict[str, Endpoint]:
    """The endpoints that the column names spell out. A unit that they leave open is empty.

    Dates count from ``start``, by default the first date of diagnosis, surgery or the like.
    """
    curated = {name: f"{name}_months_or_MIN_months_of_{name}" for name in ("OS", "RFS", "DFS")}
    if any(time in clinical for time in curated.values()):
        return {
            name.lower(): Endpoint(time, name, "months")
            for name, time in curated.items()
            if name in clinical and time in clinical and clinical[time].count()
        }
    columns = follow_up_columns(clinical)
    start = start or _origin(columns)
    found = {}
    for name, group in _by_endpoint(clinical, columns).items():
        if endpoint := _pair(name, group, start):
            found[name] = endpoint
    found |= _xena_endpoints(clinical)
    if "os" in found and not found.keys() & CAUSE_SPECIFIC:
        for cause in [str(name) for name, cells in clinical.items() if gives_cause(cells)][:1]:
            found["dss"] = replace(found["os"], status=cause)
    return {name: replace(e, entry=_entry(name, e, columns)) for name, e in found.items()}


def _by_endpoint(clinical: pd.DataFrame, columns: list[Column]) -> dict[str, list[Column]]:
    groups = defaultdict(list)
    for column in columns:
        if column.role:
            groups[ENDPOINTS.get(column.stem, column.stem)].append(column)
    for name, group in groups.items():
        if name in SUBJECTS and not any(column.role == "status" for column in group):
            worded = worded_statuses(clinical, name)
            group[:] = [c for c in group if c.name not in [w.name for w in worded]] + worded
    return groups


def _origin(columns: list[Column]) -> str:
    dates = [column for column in columns if column.role == "date"]
    origins = [c.name for kind in (ORIGIN, ENTRY) for c in dates if kind.fullmatch(c.stem)]
    return next(iter(origins), "")


def _entry(name: str, endpoint: Endpoint, columns: list[Column]) -> str:
    """The column of delayed entry: this endpoint's own, or else one that names no endpoint."""
    entries = {
        ENDPOINTS.get(whose, whose) if (whose := ENTRY.sub("", column.stem)) else "": column.name
        for column in columns
        if ENTRY.search(column.stem) and column.name != endpoint.start
        if column.role == ("date" if endpoint.start else "time")
    }
    same_clock = "os" if name in CAUSE_SPECIFIC else ""
    return entries.get(name) or entries.get(same_clock) or entries.get("", "")


def _unread_follow_up(clinical: pd.DataFrame, found: Collection[str]) -> Iterator[Note]:
    """What is missing from each endpoint of which the table seems to hold a part."""
    columns = follow_up_columns(clinical)
    groups = _by_endpoint(clinical, columns)
    if not found and "os" not in groups:
        dates = [column for column in columns if column.role == "date"]
        groups["os"] = worded_statuses(clinical, "os") + (dates if len(dates) > 1 else [])
    for name, group in groups.items():
        roles = {column.role for column in group}
        if name in found or name not in TITLES or not any(column.stem for column in group):
            continue
        lacking = {"status": "status"} if "status" not in roles else {}
        if "time" not in roles:
            dated = any(column.role == "date" and column.stem in ENDPOINTS for column in group)
            if not dated:
                lacking["time"] = "time or date of the event or last contact"
            if "date" in roles and not _origin(columns):
                lacking["start"] = "date to count from, such as diagnosis"
        names = [column.name for column in group]
        keys = ", ".join(f"{key!r}: ..." for key in dict.fromkeys(["time", "status", *lacking]))
        yield advising(
            f"No {TITLES[name]} was read from {some(names, 4)}: found no column with the "
            f"{', nor the '.join(lacking.values())}.",
            "endpoint incomplete",
            argument="endpoints",
            advice=f"Name the columns, as in endpoints={{{name!r}: {{{keys}}}}}.",
            endpoint=name,
            columns=names,
            lacking=list(lacking),
        )


def _xena_endpoints(clinical: pd.DataFrame) -> dict[str, Endpoint]:
    """Xena pairs ``OS.time`` with ``OS``, or formerly ``_OS`` with ``_OS_IND``, always in days."""
    if "_PATIENT" not in clinical and not as_text(clinical.index[:5]).str.match("TCGA").any():
        return {}
    return {
        name.lower(): Endpoint(time, status, "days")
        for name in ("OS", "RFS", "DSS", "DFI", "PFI")
        for time, status in ((f"_{name}", f"_{name}_IND"), (f"{name}.time", name))
        if time in clinical and status in clinical
    }


def _pair(name: str, group: list[Column], start: str) -> Endpoint | None:
    times = [column for column in group if column.role == "time"]
    if not times and start:
        times = [column for column in group if column.role == "date" and column.stem]
    else:
        start = ""
    statuses = [column for column in group if column.role == "status"]
    if name not in ENDPOINTS:
        # An endpoint of the user's own needs a unit and "event": "er_status" is none.
        times = [column for column in times if column.unit]
        statuses = [column for column in statuses if "event" in words_of(column.name)]
    # A time and a status that share a name belong together; the rest are a last resort.
    for time in sorted(times, key=lambda column: (column.stem != name, not column.unit)):
        status = next((column for column in statuses if column.stem == time.stem), None)
        if status and time.stem not in {*LAST_CONTACT, "death"}:
            return Endpoint(time.name, status.name, time.unit, start=start)
    statuses.sort(key=lambda column: (not column.stem, column.stem != "vital", not column.explicit))
    status_name = statuses[0].name if statuses else ""
    death = next((column for column in times if column.stem == "death"), None)
    contacts = [column for column in times if column.stem in LAST_CONTACT]
    contact = min(contacts, key=lambda column: column.stem == "lastknownalive", default=None)
    if death and contact and death.unit == contact.unit:
        return Endpoint(contact.name, status_name, death.unit, death=death.name, start=start)
    if not times or not statuses:
        return None
    time = min(times, key=lambda column: (not column.stem, not column.unit))
    return Endpoint(time.name, status_name, time.unit, start=start)


def choose_endpoints(
    clinical: pd.DataFrame, given: Corrections, notes: list[str]
) -> dict[str, Endpoint]:
    """The endpoints found, with the user's corrections laid over them."""
    if given is False:
        return {}
    given = {} if given is True else given
    if not isinstance(given, Mapping):
        raise InputError(
            "endpoints= takes a dict such as {'os': {'time': 'fu', 'status': 'dead'}}."
        )
    endpoints = find_endpoints(clinical)
    if not any("_months_or_MIN_" in endpoint.time for endpoint in endpoints.values()):
        notes += _unread_follow_up(clinical, {*endpoints, *given})
    return corrected(clinical, endpoints, given)


def corrected(
    clinical: pd.DataFrame, found: dict[str, Endpoint], given: Mapping[str, Any], start: str = ""
) -> dict[str, Endpoint]:
    endpoints, keys = dict(found), [field.name for field in fields(Endpoint)]
    for name, entry in given.items():
        if entry is None:
            endpoints.pop(name, None)
            continue
        if not isinstance(entry, Mapping) or not set(entry) <= set(keys):
            raise InputError(f"endpoints[{name!r}] must be None or a dict of {', '.join(keys)}.")
        endpoint = endpoints.get(name, Endpoint())
        if entry.get("time", endpoint.time) != endpoint.time:
            unit = unit_named(entry["time"])
            endpoint = Endpoint(status=endpoint.status, unit=unit, events=endpoint.events)
            if entry["time"] in clinical and are_dates(clinical[entry["time"]]):
                endpoint = replace(endpoint, start=start or _origin(follow_up_columns(clinical)))
        endpoint = replace(endpoint, **entry)
        needed = [endpoint.time, endpoint.status or endpoint.death]
        for column in needed + list(filter(None, (endpoint.death, endpoint.start, endpoint.entry))):
            if column not in clinical:
                raise InputError(
                    f"endpoints[{name!r}] needs a 'time' and a 'status' column, and there is no "
                    f"column {column!r}. Choose from {some(clinical.columns, 20) or 'none'}."
                )
        endpoints[name] = endpoint
    return endpoints

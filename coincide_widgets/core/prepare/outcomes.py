"""Reading an endpoint's columns as months and events, stopping where that would be a guess."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ..data.notes import Note, advising
from ..errors import InputError
from .dates import read_dates
from .endpoints import MONTHS_IN, Endpoint, last_contacts, status_reading
from .headings import unit_named
from .statuses import CAUSE_SPECIFIC, meanings_of, other_causes
from .text import as_list, as_text, count, numbers_in, some

_LONGEST_MONTHS = 1200
# Times are taken to be missing because of the status when one side lacks this much more of them.
_LEAST_DIFFERENCE = 0.2
_PLACEHOLDERS = (0, 999, 9999, 99999)


def read_outcomes(
    clinical: pd.DataFrame,
    endpoints: dict[str, Endpoint],
    time_unit: str,
    event_values: Any,
    notes: list[str],
) -> dict[str, pd.DataFrame]:
    """Each endpoint that some patient has. The unit and event values fill what is in doubt."""
    if time_unit and time_unit not in MONTHS_IN:
        raise InputError(f"time_unit={time_unit!r} is not a choice. Use {some(MONTHS_IN, 4)}.")
    outcomes = {}
    for name, endpoint in endpoints.items():
        endpoint = replace(endpoint, unit=endpoint.unit or time_unit)
        outcomes[name] = _read_outcome(clinical, name, endpoint, event_values, notes)
    outcomes = {name: outcome for name, outcome in outcomes.items() if len(outcome)}
    for name in CAUSE_SPECIFIC:
        if name in outcomes and "os" in outcomes and "competing" not in outcomes[name]:
            _add_other_deaths(name, outcomes[name], outcomes["os"], notes)
    return outcomes


def _add_other_deaths(
    name: str, outcome: pd.DataFrame, overall: pd.DataFrame, notes: list[str]
) -> None:
    """Whoever is censored for death of the disease on the day that she died, died of another."""
    died = overall["time"][overall["event"]].reindex(outcome.index)
    others = ~outcome["event"] & ((outcome["time"] - died).abs() < 0.1)
    if others.any():
        outcome.insert(2, "competing", others)
        text = f"Endpoint {name}: {count(others.sum(), 'other death')} in os are competing events."
        notes.append(Note(text, "competing events", endpoint=name, events=int(others.sum())))


def _read_outcome(
    clinical: pd.DataFrame, name: str, endpoint: Endpoint, event_values: Any, notes: list[str]
) -> pd.DataFrame:
    """``time`` in months and ``event``, for the samples that have both."""
    time = months_of(clinical, endpoint.time, name, endpoint)
    if endpoint.status:
        event, competing, mapping = _events(clinical, name, endpoint, event_values)
    else:
        event, mapping = pd.Series(0.0, index=clinical.index), "a time of death is an event"
        competing = event == 1
    if endpoint.death:
        death = months_of(clinical, endpoint.death, name, endpoint)
        died = np.isfinite(death)
        # The last contact of a patient known to have died is not her time of death.
        time, event = (
            death.where(died | competing | (event == 1), time),
            event.mask(died & ~competing, 1.0),
        )
    columns = " and ".join(filter(None, (endpoint.death, endpoint.time)))
    if not endpoint.death and not endpoint.start:
        time = time.mask(_placeholders(numbers_in(clinical[endpoint.time])[0], event))
    if not endpoint.death and (event == 0).any() and time[event == 0].isna().all():
        # A time to the event exists only for those who had it. The rest were last seen without.
        units = ["dates"] if endpoint.start else MONTHS_IN
        if contacts := last_contacts(clinical, *units, or_death=name != "os"):
            seen = pd.concat([_own_months(clinical, c, name, endpoint) for c in contacts], axis=1)
            time, columns = (
                time.mask(event == 0, seen.max(axis=1)),
                f"{some(contacts)} and {columns}",
            )
    too_long = np.isfinite(time) & (time > _LONGEST_MONTHS)
    if too_long.sum() > time.count() / 10:
        raise InputError(
            f"Read as {endpoint.unit}, {endpoint.time!r} runs to {time[too_long].max() / 12:,.0f} "
            "years.",
            argument="time_unit",
            advice=f"Give its true unit, as in endpoints={{{name!r}: {{'unit': 'days'}}}}.",
        )
    if lost_side := _lost_side(np.isfinite(time) & (time >= 0), event):
        note = advising(
            f"Left out the endpoint {name}, from {columns}: {lost_side}, so its curves would be "
            "false.",
            "endpoint left out",
            argument="endpoints",
            advice="If another column has those times, name both, as in "
            f"endpoints={{{name!r}: {{'time': 'last contact', 'death': 'time of the event'}}}}.",
            endpoint=name,
            reason=lost_side,
        )
        notes.append(note)
        return pd.DataFrame()
    faults = {
        "no time": time.isna(),
        "a negative or infinite time": (time < 0) | np.isinf(time),
        "a time of over 100 years": too_long,
        "no status": event.isna(),
    }
    outcome = pd.DataFrame({"time": time, "event": event == 1})
    if competing.any():
        outcome["competing"] = competing
    if endpoint.entry:
        outcome["entry"] = entry = _own_months(clinical, endpoint.entry, name, endpoint).clip(0)
        faults["no time of entry"] = entry.isna()
        faults["no follow-up after entry"] = (entry > 0) & (entry >= time)
        mapping += f"; at risk from {endpoint.entry}"
    usable, excluded = pd.Series(True, index=clinical.index), []
    for fault, rows in faults.items():
        if lost := int((rows & usable).sum()):
            excluded.append(f"{lost:,} with {fault}")
            usable &= ~rows
    outcome = outcome[usable].copy()
    text = (
        f"Endpoint {name}: {count(outcome['event'].sum(), 'event')} in "
        f"{count(len(outcome), 'patient')}, from {columns} "
        f"({'since ' + endpoint.start if endpoint.start else endpoint.unit}); {mapping}."
        + (f" Excluded {', '.join(excluded)}." if excluded else "")
    )
    events, lacking = int(outcome["event"].sum()), int((~usable).sum())
    notes.append(
        Note(text, "endpoint", endpoint=name, patients=len(outcome), events=events, lacking=lacking)
    )
    return outcome


def _placeholders(times: pd.Series, event: pd.Series) -> pd.Series:
    """Where nearly all with the event, or nearly all without, have 0 or 9999 in place of a time."""
    found = pd.Series(False, times.index)
    for side in (event == 0, event == 1):
        typed = side & times.isin(_PLACEHOLDERS)
        found |= typed & (typed.sum() >= max(3, 0.9 * times[side].count()))
    return found


def _lost_side(timed: pd.Series, event: pd.Series) -> str:
    """How the gaps in an endpoint depend on its status; empty if they do not."""
    sides = {"with an event": timed[event == 1], "without an event": timed[event == 0]}
    if not any(side.any() for side in sides.values()):
        return ""
    if sides["without an event"].empty:
        blank = int(event.isna().sum())
        lost = (timed & event.isna()).sum() >= max(2, timed.sum() / 4)
        lost |= blank >= max(3, event.count() / 2)
        return f"only events are marked, and {blank:,} patients have no status" if lost else ""
    if sides["with an event"].empty:
        return ""
    (label, worse), (_, better) = sorted(sides.items(), key=lambda side: side[1].mean())
    if better.mean() - worse.mean() < _LEAST_DIFFERENCE:
        return ""
    from scipy.stats import fisher_exact

    table = [[side.sum(), (~side).sum()] for side in (worse, better)]
    if worse.any() and fisher_exact(table).pvalue > 0.01:
        return ""
    return (
        f"{(~worse).sum():,} of the {count(len(worse), 'patient')} {label} have no time, against "
        f"{(~better).sum():,} of the other {len(better):,}"
    )


def _or_skip(name: str) -> str:
    return f"To go without this endpoint, pass endpoints={{{name!r}: None}}."


def months_of(clinical: pd.DataFrame, column: str, name: str, endpoint: Endpoint) -> pd.Series:
    if endpoint.start:
        # Together, the endpoint's dates show whether the day comes first.
        named = filter(None, dict.fromkeys([endpoint.start, endpoint.time, endpoint.death, column]))
        dates = read_dates(clinical[list(named)], endpoint.day_first, _or_skip(name))
        return (dates[column] - dates[endpoint.start]).dt.days * MONTHS_IN["days"]
    numbers, words = numbers_in(clinical[column])
    if len(words):
        raise InputError(
            f"The time column {column!r} has {words.iloc[0]!r} for {words.index[0]}, which is not "
            "a number. Correct it, or leave it empty.",
            argument="endpoints",
            advice=_or_skip(name),
        )
    if endpoint.unit not in MONTHS_IN:
        raise InputError(
            f"The unit of {column!r} is unknown; its largest value is {numbers.max():,.4g}.",
            argument="time_unit",
            advice="Pass time_unit='days', 'weeks', 'months' or 'years', or put the unit in the "
            f"column's name. {_or_skip(name)}",
        )
    return numbers * MONTHS_IN[endpoint.unit]


def _own_months(clinical: pd.DataFrame, column: str, name: str, endpoint: Endpoint) -> pd.Series:
    """A further column of times, whose heading may give a unit of its own."""
    unit = unit_named(column) or endpoint.unit
    return months_of(clinical, column, name, replace(endpoint, unit=unit))


def _events(
    clinical: pd.DataFrame, name: str, endpoint: Endpoint, event_values: Any
) -> tuple[pd.Series, pd.Series, str]:
    """1 for an event, 0 or a gap; who had a competing event; and the mapping in words."""
    cells, reading = clinical[endpoint.status], status_reading(clinical, name, endpoint)
    values, meanings, reason = list(reading.meanings), reading.meanings, reading.reason
    if told := as_list(endpoint.events) or (as_list(event_values) if reading.doubt else []):
        meanings, reason = meanings_of(values, name, told), ""
        if None in meanings_of(values, name).values() and not any(meanings.values()):
            raise InputError(
                f"{cells.name!r} holds {some(values, 8)}, and none of the event values "
                f"{some(told)}. Choose among those that it holds."
            )
    elif reading.doubt:
        raise InputError(
            f"The status column {cells.name!r} {reading.doubt}.",
            argument="event_values",
            advice=f"Say which of {some(values, 8)} mean an event, with event_values=[...]. "
            + (f"For competing events, add endpoints={{{name!r}: {{'competing': [...]}}}}. ")
            * (len(values) > 2)
            + _or_skip(name),
        )
    rivals = list(as_text(as_list(endpoint.competing)))
    if absent := [value for value in rivals if value not in values]:
        raise InputError(f"{cells.name!r} holds {some(values, 8)}, and no {some(absent)}.")
    rivals = rivals or [value for value in other_causes(cells) if not meanings[value]]
    meanings = meanings | dict.fromkeys(rivals, False)
    said = {value: "event" if event else "censored" for value, event in meanings.items()}
    mapping = [f"{v} = {word}" for v, word in (said | dict.fromkeys(rivals, "competing")).items()]
    text = pd.Series(as_text(cells), index=cells.index)
    words = f"{cells.name}: {', '.join(filter(None, [*mapping, reason]))}"
    return text.map(meanings).astype(float), text.isin(rivals), words

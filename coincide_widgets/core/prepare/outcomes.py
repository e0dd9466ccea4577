"""Reading an endpoint's columns as months and events, stopping where that would be a guess."""

import re
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ..errors import InputError
from .endpoints import CENSOR_WORDS, MONTHS_IN, Endpoint
from .text import UNKNOWN, as_list, as_text, count, key_of, numbers_in, some, words_of

_LONGEST_MONTHS = 1200
_MEANINGS = {
    word: event
    for event, words in {
        True: "1 true t yes y event dead deceased died death dod deadofdisease diedofdisease "
        "deadwithtumor recurred recurrence relapse relapsed progressed progression "
        "recurredprogressed metastasis",
        False: "0 false f no n censored censor noevent alive living ned diseasefree norecurrence "
        "norelapse noprogression nometastasis notrecurred progressionfree relapsefree "
        "recurrencefree aliveordeadtumorfree losttofollowup",
    }.items()
    for word in words.split()
}
# What these mean for relapse or disease-specific survival is for the user to say.
_OVERALL_MEANINGS = {
    **dict.fromkeys(["diedofothercauses", "deadofothercauses", "doc", "deadtumorfree"], True),
    **dict.fromkeys(["awd", "alivewithdisease"], False),
}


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
        events = as_list(endpoint.events)
        if not events and endpoint.status and _is_doubtful(clinical[endpoint.status], name):
            events = as_list(event_values)
        endpoint = replace(endpoint, unit=endpoint.unit or time_unit, events=tuple(events))
        outcomes[name] = _read_outcome(clinical, name, endpoint, notes)
    return {name: outcome for name, outcome in outcomes.items() if len(outcome)}


def _read_outcome(
    clinical: pd.DataFrame, name: str, endpoint: Endpoint, notes: list[str]
) -> pd.DataFrame:
    """``time`` in months and ``event``, for the samples that have both."""
    time = _months(clinical, endpoint.time, name, endpoint)
    if endpoint.status:
        event, mapping = _events(clinical[endpoint.status], name, endpoint)
    else:
        event, mapping = pd.Series(0.0, index=clinical.index), "a time of death is an event"
    if endpoint.death:
        death = _months(clinical, endpoint.death, name, endpoint)
        died = np.isfinite(death)
        # The last contact of a patient known to have died is not her time of death.
        time, event = death.where(died | (event == 1), time), event.mask(died, 1.0)
    too_long = np.isfinite(time) & (time > _LONGEST_MONTHS)
    if too_long.sum() > time.count() / 10:
        raise InputError(
            f"Read as {endpoint.unit}, {endpoint.time!r} runs to {time[too_long].max() / 12:,.0f} "
            f"years. Give its true unit, as in endpoints={{{name!r}: {{'unit': 'days'}}}}."
        )
    faults = {
        "no time": time.isna(),
        "a negative or infinite time": (time < 0) | np.isinf(time),
        "a time of over 100 years": too_long,
        "no status": event.isna(),
    }
    usable, excluded = pd.Series(True, index=clinical.index), []
    for fault, rows in faults.items():
        if lost := int((rows & usable).sum()):
            excluded.append(f"{lost:,} with {fault}")
            usable &= ~rows
    outcome = pd.DataFrame({"time": time[usable], "event": event[usable].astype(bool)})
    columns = " and ".join(filter(None, (endpoint.death, endpoint.time)))
    notes.append(
        f"Endpoint {name}: {count(outcome['event'].sum(), 'event')} in "
        f"{count(len(outcome), 'patient')}, from {columns} "
        f"({'dates' if endpoint.start else endpoint.unit}); {mapping}."
        + (f" Excluded {', '.join(excluded)}." if excluded else "")
    )
    return outcome


def _or_skip(name: str) -> str:
    return f"To go without this endpoint, pass endpoints={{{name!r}: None}}."


def _months(clinical: pd.DataFrame, column: str, name: str, endpoint: Endpoint) -> pd.Series:
    if endpoint.start:
        dates = _dates(clinical, name, endpoint)
        return (dates[column] - dates[endpoint.start]).dt.days * MONTHS_IN["days"]
    numbers, words = numbers_in(clinical[column])
    if len(words):
        raise InputError(
            f"The time column {column!r} has {words.iloc[0]!r} for {words.index[0]}, which is not "
            f"a number. Correct it, or leave it empty. {_or_skip(name)}"
        )
    if endpoint.unit not in MONTHS_IN:
        raise InputError(
            f"The unit of {column!r} is unknown; its largest value is {numbers.max():,.4g}. Pass "
            f"time_unit='days', 'weeks', 'months' or 'years', or put the unit in the column's "
            f"name. {_or_skip(name)}"
        )
    return numbers * MONTHS_IN[endpoint.unit]


def _dates(clinical: pd.DataFrame, name: str, endpoint: Endpoint) -> pd.DataFrame:
    """All the endpoint's dates, read in one order of day and month."""
    columns = list(filter(None, (endpoint.start, endpoint.time, endpoint.death)))
    text = pd.concat({c: pd.Series(as_text(clinical[c]), clinical.index) for c in columns})
    text = text.mask(text.str.lower().isin(UNKNOWN))
    parts = text.str.extract(r"^(\d\d?)[-/.](\d\d?)[-/.]\d\d").dropna().astype(int)
    day_first = endpoint.day_first
    if day_first is None:
        day_first, month_first = (parts > 12).any()
        if len(parts) and day_first == month_first:
            raise InputError(
                f"Dates such as {text[parts.index[0]]} may have the day or the month first. Pass "
                f"endpoints={{{name!r}: {{'day_first': True}}}} or False, or write 2024-12-31."
            )
    year_last = text.index.isin(parts.index)
    dates = pd.to_datetime(text.mask(year_last), format="mixed", errors="coerce", utc=True)
    dates[year_last] = pd.to_datetime(
        text[year_last], format="mixed", dayfirst=bool(day_first), errors="coerce", utc=True
    )
    if len(unread := text[text.notna() & dates.isna()]):
        raise InputError(
            f"Column {unread.index[0][0]!r} has {unread.iloc[0]!r}, which is not a date. Write "
            f"dates as 2024-12-31. {_or_skip(name)}"
        )
    return pd.DataFrame({column: dates[column] for column in columns})


def _events(cells: pd.Series, name: str, endpoint: Endpoint) -> tuple[pd.Series, str]:
    """1 for an event, 0 for censored or a gap, and the mapping in words."""
    text = pd.Series(as_text(cells), index=cells.index)
    values = status_values(cells)
    meanings = meanings_of(values, name, endpoint.events)
    unread = None in meanings_of(values, name).values()
    if endpoint.events and unread and not any(meanings.values()):
        raise InputError(
            f"{cells.name!r} holds {some(values, 8)}, and none of the event values "
            f"{some(endpoint.events)}. Choose among those that it holds."
        )
    doubt = _doubt(str(cells.name), meanings) if not endpoint.events else ""
    if doubt:
        raise InputError(
            f"The status column {cells.name!r} {doubt}. Say which of {some(values, 8)} mean an "
            f"event, with event_values=[...]. {_or_skip(name)}"
        )
    mapping = ", ".join(
        f"{value} = {'event' if event else 'censored'}" for value, event in meanings.items()
    )
    return text.map(meanings).astype(float), f"{cells.name}: {mapping}"


def meanings_of(values: list[str], name: str, events: Any = ()) -> dict[str, bool | None]:
    """Whether each status is an event of endpoint ``name``; None where that is unknown."""
    if told := set(as_text(as_list(events)).str.lower()):
        return {value: value.lower() in told for value in values}
    known = _MEANINGS | (_OVERALL_MEANINGS if name == "os" else {})
    meanings = {}
    for value in values:
        # cBioPortal writes the code before the word, as in 1:DECEASED.
        code = re.fullmatch(r"([01])(?:\s*:.+|\.0+)?", value)
        word = "" if re.search(r"\d", value) else key_of(value)
        meanings[value] = known.get(code[1] if code else word)
    return meanings


def _is_doubtful(cells: pd.Series, name: str) -> bool:
    """Whether a status column cannot be read without being told its event values."""
    return bool(_doubt(str(cells.name), meanings_of(status_values(cells), name)))


def status_values(cells: pd.Series) -> list[str]:
    """The distinct values of a status column, as text."""
    return sorted(value for value in set(as_text(cells)) if value.lower() not in UNKNOWN)


def _doubt(column: str, meanings: dict[str, bool | None]) -> str:
    if "2" in meanings and set(meanings) <= {"1", "2"}:
        return "is coded 1/2, where R reads 2 as the event and others read 1"
    if unknown := [value for value, event in meanings.items() if event is None]:
        return f"has values of unknown meaning: {some(unknown)}"
    words = set(words_of(column))
    yes_or_no = {key_of(value) for value in meanings} <= {"0", "1", "true", "false", "yes", "no"}
    if meanings and yes_or_no:
        legend = re.search(r"(?i)(?<!\d)1[\W_]*(?:alive|living|censor|no(?![a-z]))", column)
        reversed_legend = re.search(r"(?i)(?:alive|living|censor\w*)\s*=\s*1", column)
        if reversed_legend or (legend and not re.search(r"=\s*0", column)):
            return "has a name which says that 1 is not the event"
        if words & CENSOR_WORDS and not {"0", "1"} <= words:
            return "may mark either the censored patients or the events"
    return ""

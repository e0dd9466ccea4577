"""Which values of a status column are events: by their words, the heading and the other columns."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from .text import UNKNOWN, as_list, as_text, by_word, key_of, some, words_of

CENSOR_WORDS = {"censor", "censored", "censoring", "cens", "cnsr"}
# These say nothing until the heading says what was asked.
_CODES = by_word({True: "1 true t yes y", False: "0 false f no n"})
_WORDS = by_word(
    {
        True: "event dead deceased died death recurred recurrence relapse relapsed progressed "
        "progression recurredprogressed metastasis",
        False: "censored censor noevent alive living ned diseasefree norecurrence norelapse "
        "noprogression nometastasis notrecurred progressionfree relapsefree recurrencefree "
        "aliveordeadtumorfree losttofollowup lost ltfu lfu",
    }
)
_ALIVE = r"\b(?:alive|living|survived|survivor|ned|awd)\b"
_DEAD = r"\b(?:dead|died|death|deceased|expired|dod|dwd|doo?c|[nt]rm)\b"
_OF_DISEASE = r"disease|cancer|tumou?r|oma\b|\bdod\b"
_OF_OTHER_CAUSE = (
    r"other|unrelated|intercurrent|competing|\b(?:non|not|no|without|free|remission|doo?c|[nt]rm)\b"
)
# Endpoints that a death of any cause ends, and those that only a death of the disease does.
_ANY_DEATH, CAUSE_SPECIFIC = ("os", "pfs", "dfs", "efs"), ("dss", "css", "bcss")
_NEGATIONS = {"no", "not", "non", "without"}
_CODE = r"(?<![\d.])[012](?![\d.]|[-_ ]?(?:y|yr|year|month))"
# Another column settles a status at the first level of agreement, and casts doubt at the second.
_SETTLES, _TROUBLES = 0.9, 0.7

Meanings = dict[str, bool | None]


@dataclass(frozen=True)
class Reading:
    """Whether each status is an event, why if that is not plain, and any reason to ask."""

    meanings: Meanings
    reason: str = ""
    doubt: str = ""


def status_values(cells: pd.Series) -> list[str]:
    """The distinct values of a status column, as text."""
    return sorted(value for value in set(as_text(cells)) if value.lower() not in UNKNOWN)


def meanings_of(values: list[str], name: str, events: Any = ()) -> Meanings:
    """Whether each status, taken alone, is an event of endpoint ``name``; None if unknown."""
    if told := set(as_text(as_list(events)).str.lower()):
        return {value: value.lower() in told for value in values}
    known = _WORDS
    if name == "os" and {value.lower() for value in values} == {"a", "d"}:
        known = {"a": False, "d": True}  # initials say alive and dead only as a pair
    meanings = {}
    for value in values:
        # cBioPortal writes the code before the word, as in 1:DECEASED.
        coded = re.fullmatch(r"(\d)(?:\s*[:=](.+)|\.0+)?", value)
        word = key_of(coded[2] or "") if coded else "" if re.search(r"\d", value) else key_of(value)
        meaning = known.get(word, _vital_meaning(value, name))
        meanings[value] = _CODES.get(coded[1] if coded else word) if meaning is None else meaning
    return meanings


def _fate(value: str) -> str:
    """``alive``, or dead of the ``disease``, of an ``other`` cause or just ``dead``; or empty."""
    words = " ".join(words_of(value))
    alive, dead = re.search(_ALIVE, words), re.search(f"{_DEAD}|competing|other cause", words)
    if bool(alive) == bool(dead) or re.search(rf"\bnot? (?:{_ALIVE}|{_DEAD})", words):
        return ""
    if alive or re.search(r"\bunk", words):
        return "alive" if alive else "dead"
    if re.search(_OF_OTHER_CAUSE, words):
        return "other"
    return "disease" if re.search(_OF_DISEASE, words) else "dead"


def _vital_meaning(value: str, name: str) -> bool | None:
    """Alive with disease may or may not be a relapse, which is for the user to say."""
    fate = _fate(value)
    if fate == "alive":
        return False if name in ("os", *CAUSE_SPECIFIC) else None
    if fate == "disease" or (fate and name in _ANY_DEATH):
        return True
    return False if fate == "other" else None


def other_causes(cells: pd.Series) -> list[str]:
    """The statuses that mean death of another cause, by their words or the heading's legend."""
    legend = split_legend(str(cells.name))[1]
    return [value for value in status_values(cells) if _fate(legend.get(value, value)) == "other"]


def gives_cause(cells: pd.Series) -> bool:
    """Whether a column tells the living, the dead of the disease and the other dead apart."""
    if pd.api.types.is_numeric_dtype(cells) or cells.nunique() > 12:
        return False
    return set(map(_fate, status_values(cells))) == {"alive", "disease", "other"}


def says_who_died(cells: pd.Series) -> pd.Series | None:
    """1, 0 or a gap, if a column's own words tell the dead from the living."""
    if pd.api.types.is_numeric_dtype(cells) or cells.nunique() > 12:
        return None
    values = status_values(cells)
    dead = {value: float(fate != "alive") for value in values if (fate := _fate(value))}
    # "Alive or dead tumour free" is about the cause, and does not say who lives.
    both = any(re.search(_ALIVE, v.lower()) and re.search(_DEAD, v.lower()) for v in values)
    if both or len(set(dead.values())) < 2:
        return None
    return pd.Series(as_text(cells), cells.index).map(dead)


def split_legend(heading: str) -> tuple[str, dict[str, str]]:
    """``OS (0=dead, 1=alive)`` as ``OS`` and the word for each code."""
    word = r"[A-Za-z][A-Za-z_ -]*?"
    for pair in (
        rf"(?P<code>{_CODE})\s*[-=:_ ]\s*(?P<word>{word})\s*(?=[,;/|)\]]|$|[_ ]{_CODE})",
        rf"(?<![A-Za-z])(?P<word>(?:no )?[A-Za-z]+)\s*[=:]\s*(?P<code>{_CODE})",
    ):
        pairs = list(re.finditer(pair, heading))
        if len(pairs) > 1 or (pairs and "=" in pairs[0][0]):
            return heading[: pairs[0].start()], {m["code"]: m["word"].strip() for m in pairs}
    return heading, {}


def read_status(
    clinical: pd.DataFrame, column: str, name: str, related: Mapping[str, list[str]]
) -> Reading:
    """A status column of endpoint ``name``. ``related`` are statuses and deaths by endpoint."""
    reading = _by_heading(clinical, column, name)
    values = list(reading.meanings)
    if len(values) != 2 or not all(map(_is_code, values)):
        return reading
    text = pd.Series(as_text(clinical[column]), clinical.index)
    first = (text == values[0]).astype(float).where(text.isin(values))
    for witness, happened in _witnesses(clinical, column, name, related.get(name, [])):
        agreement = _agreement(first, happened)
        meanings: Meanings = {values[0]: agreement > 0.5, values[1]: agreement < 0.5}
        if meanings == reading.meanings and not reading.doubt:
            return reading
        if max(agreement, 1 - agreement) >= _SETTLES:
            return Reading(meanings, f"as {witness} shows")
        if not reading.doubt and max(agreement, 1 - agreement) > _TROUBLES:
            return Reading(reading.meanings, doubt=f"mostly disagrees with {witness!r}")
    if name == "os" or reading.doubt or name not in related:
        return reading
    # Relapse and death go together, though too loosely for one to settle the other.
    event = text.map(reading.meanings).astype(float)
    for witness, dead in _witnesses(clinical, column, "os", related.get("os", [])):
        if (dead.value_counts() >= 5).all() and _agreement(event, dead) < 1 - _TROUBLES:
            if _is_curated(clinical, column):
                return Reading(_turned(reading.meanings), f"as {witness} shows")
            return Reading(reading.meanings, doubt=f"marks mostly those whom {witness!r} has alive")
    return reading


def _agreement(first: pd.Series, second: pd.Series) -> float:
    """From 1 where two columns of 1 and 0 are equal to 0 where opposite; 0.5 tells nothing.

    Each side of each column counts alike, or a rare value would agree with anything.
    """
    both = first.notna() & second.notna()
    first, second = first[both], second[both]
    if min(first.sum(), second.sum(), (1 - first).sum(), (1 - second).sum()) < 2:
        return 0.5
    shares = [(first == second).groupby(side).mean().mean() for side in (first, second)]
    return float(min(shares, key=lambda share: abs(share - 0.5)))


def _is_curated(clinical: pd.DataFrame, column: str) -> bool:
    """curatedBreastData means to code the good outcome as 1, and in some studies does not."""
    return f"{column}_months_or_MIN_months_of_{column}" in clinical


def _turned(meanings: Meanings) -> Meanings:
    return {value: not event for value, event in meanings.items()}


def _is_code(value: str) -> bool:
    return value.lower() in _CODES or bool(re.fullmatch(r"\d(?:\.0+)?", value))


def _by_heading(clinical: pd.DataFrame, column: str, name: str) -> Reading:
    values = status_values(clinical[column])
    meanings = meanings_of(values, name)
    heading, legend = split_legend(column)
    coded = bool(values) and all(map(_is_code, values))
    words = set(words_of(heading))
    good = bool(words & {"alive", "living", "survived", "surviving", "survivor", "remission"})
    marked = bool(words & {"event", "events", "evt", "e", "ind", "indicator"})
    marked &= "eventfree" not in key_of(heading) or "survival" in words
    unsure = not marked and bool(words & {"survival", "surv", "free"})
    if coded and legend:
        told = meanings_of(list(legend.values()), name)
        by_code = {code: told[word] for code, word in legend.items()}
        if len(by_code) == 1 and len(values) <= 2 and None not in by_code.values():
            by_code = {value[0]: not next(iter(by_code.values())) for value in values} | by_code
        if not any(word.lower() in _CODES for word in legend.values()):
            if None in (found := {value: by_code.get(value[0]) for value in values}).values():
                return Reading(found, doubt="has a legend that does not explain its values")
            return Reading(found, "as its heading says")
        # "1=yes, 2=no" answers the heading's question.
        meanings = {value: by_code.get(value[0]) for value in values}
    elif "2" in meanings and set(meanings) <= {"1", "2"}:
        return Reading(meanings, doubt="is coded 1/2, where R reads 2 as the event and others 1")
    if unknown := [value for value, event in meanings.items() if event is None]:
        return Reading(meanings, doubt=f"has values of unknown meaning: {some(unknown)}")
    if not coded:
        return Reading(meanings)
    turned = _turned(meanings)
    answers = bool(legend) or not values[0][0].isdigit()
    if _is_curated(clinical, column):
        return Reading(turned, "as curatedBreastData codes it")
    if words & CENSOR_WORDS:
        return Reading(meanings, doubt="may mark either the censored patients or the events")
    if words & _NEGATIONS and not words & {"yes", "y"}:
        return Reading(meanings if good else turned, "since its heading is a negation")
    if good and not words & {"dead", "death", "deceased"}:
        return Reading(turned, "since its heading names the good outcome")
    if answers and unsure and "free" in words and not words & {"survival", "surv", "status"}:
        return Reading(turned, "since its heading names the good outcome")
    stated = words & {"status", "stat"} or ("death" in words and "free" not in words)
    if good or (unsure and (answers or not stated)):
        return Reading(meanings, doubt="may mark either the good outcome or the event")
    # "OS: yes" may answer whether she survived.
    if re.fullmatch(r"(?i)os|\w{1,2}[fs]s", heading.strip()) and values[-1].lower() in ("y", "yes"):
        return Reading(meanings, doubt="may mark either the good outcome or the event")
    if "vital" in words and answers:
        return Reading(meanings, doubt="may mark either the living or the dead")
    return Reading(meanings)


def _witnesses(
    clinical: pd.DataFrame, column: str, name: str, others: list[str]
) -> list[tuple[str, pd.Series]]:
    """Columns that plainly say who had the event: 1, 0 or a gap."""
    found = []
    for other, cells in clinical.items():
        if other == column:
            continue
        text = pd.Series(as_text(cells), cells.index) if other in others else None
        if name == "os" and (dead := says_who_died(cells)) is not None:
            found.append((str(other), dead))
            continue
        if name == "os" and text is None and not pd.api.types.is_numeric_dtype(cells):
            # Only the dead have a cause of death, or a remark that they died.
            lower = as_text(cells).str.lower()
            filled = ~lower.isin([*UNKNOWN, "no", "alive"])
            cause = {"cause", "death"} <= set(words_of(other))
            if filled.any() and (cause or lower[filled].str.contains(_DEAD).all()):
                found.append((str(other), pd.Series(filled, cells.index, float)))
        if text is None:
            continue
        words = set(words_of(split_legend(str(other))[0]))
        if len(status_values(cells)) > 3 or words & {"days", "months", "date", "time"}:
            found.append((str(other), (~text.str.lower().isin(UNKNOWN)).astype(float)))
        elif not (reading := _by_heading(clinical, str(other), name)).doubt:
            # A bare "OS" rests on convention alone, and cannot overrule another column.
            plain = words & {*_WORDS, "alive"} or not all(map(_is_code, reading.meanings))
            if plain:
                found.append((str(other), text.map(reading.meanings).astype(float)))
    return found

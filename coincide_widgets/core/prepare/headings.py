"""What a clinical column's heading says about follow-up, and what endpoints are called."""

import re
from dataclasses import dataclass, replace
from itertools import compress

import pandas as pd

from .dates import are_dates
from .statuses import CENSOR_WORDS, says_who_died, split_legend
from .text import by_word, numbers_in, words_of

_UNITS = by_word(
    {
        "days": "days day d",
        "weeks": "weeks week wks wk",
        "months": "months month mo mos mon mths m",
        "years": "years year yrs yr y",
    }
)
_TIME_WORDS = {"time", "t", "duration", "length", "date", "dt"}
_STATUS_WORDS = {"event", "events", "evt", "e", "status", "stat", "ind", "indicator", "bin"}
_FILLERS = {"to", "in", "of", "from", "since", "until", "at", "demographic", "diagnoses", "ch1"}
_FILLERS |= {"even"}  # as the much-used GSE25066 spells "drfs_even_time_years"
LAST_CONTACT = {
    f"{last}{contact}"
    for last in ("", "last", "latest")
    for contact in ("followup", "fu", "fup", "contact", "visit", "seen", "news", "followupvisit")
} - {"seen", "news"} | {"lastknownalive", "lastalive", "lfu"}
ENDPOINTS = by_word(
    {
        "os": "os overallsurvival overall survival surv death dead deceased vital survdeath "
        f"futime fustat alive living survived isalive isdead died {' '.join(LAST_CONTACT)}",
        "rfs": "rfs relapse recurrence tumorrecurrence tumourrecurrence relapsefreesurvival "
        "recurrencefreesurvival relapsefree recurrencefree",
        "dfs": "dfs diseasefreesurvival diseasefree",
        "pfs": "pfs progression progressionfreesurvival progressionfree",
        "dss": "dss diseasespecificsurvival",
        "dmfs": "dmfs distantmetastasisfreesurvival distantmetastasis",
        "drfs": "drfs distantrelapsefreesurvival",
        "mfs": "mfs metastasisfreesurvival",
        "efs": "efs eventfreesurvival freesurvival",
        **{name: name for name in ("pfi", "dfi", "bcss", "css", "ttp")},
    }
) | {"": "os"}
TITLES = {
    "os": "overall survival",
    "rfs": "relapse-free survival",
    "dfs": "disease-free survival",
    "pfs": "progression-free survival",
    "dss": "disease-specific survival",
    "dmfs": "distant metastasis-free survival",
    "drfs": "distant relapse-free survival",
    "mfs": "metastasis-free survival",
    "efs": "event-free survival",
    "pfi": "progression-free interval",
    "dfi": "disease-free interval",
    "bcss": "breast cancer-specific survival",
    "css": "cancer-specific survival",
    "ttp": "freedom from progression",
}
# What a status may be headed by, beside words that change nothing of its subject.
SUBJECTS = {
    "os": r"alive|living|survived|dead|death|died|deceased|mortality|exitus",
    "rfs": r"relapsed?|recurred|recurrence|remission",
    "pfs": r"progress(?:ed|ion)",
    "mfs": r"metasta(?:sis|ses|sised|sized)",
    "efs": r"event",
}
_ASIDES = "patient|subject|still|is|was|has|had|any|or|last|follow|up|followup|fu|contact|current"
_ASIDES += "|y|n|yes|no|not|without|free|status|flag|event|" + "|".join(sorted(_FILLERS))
ORIGIN = re.compile(
    r"(?:initial|first|primary|treatment|therapy|study)*(?:diagnosis|dx|surgery|op(?:eration)?"
    r"|resection|randomi[sz]ation|enroll?ment|inclusion|registration|baseline|start)"
    r"(?:treatment|therapy)?"
)
ENTRY = re.compile(r"(?:study|cohort|delayed)?entry|(?:left)?truncation")


@dataclass(frozen=True)
class Column:
    name: str
    stem: str
    unit: str
    role: str
    explicit: bool


def _describe(name: str, cells: pd.Series) -> Column:
    # GDC puts the record before the field, and a legend of the codes may follow any name.
    bare, legend = split_legend(name.removeprefix("follow_ups."))
    spaced = re.sub(
        r"(?i)^(os|[dpre]fs|dss|d[mr]fs|surv)(?=time|month|day|year|stat|event)", r"\1 ", bare
    )
    words = [word for word in words_of(spaced) if word not in _FILLERS]
    # A calendar year, as in "year_of_death", is no length of time.
    if re.fullmatch(r"(?i)(?:year|month|day)(?:[\W_]of[\W_].*)?", name):
        return Column(name, "", "", "", False)
    if {"0", "1"} <= set(words):
        words = [*words[: min(words.index("0"), words.index("1"))], "status"]
    elif legend:
        words.append("status")
    unit = unit_named(" ".join(words))
    marks = _UNITS.keys() | _TIME_WORDS | _STATUS_WORDS | CENSOR_WORDS
    stem = "".join(word for word in words if word not in marks)
    timed = bool(unit or _TIME_WORDS.intersection(words))
    stated = bool((_STATUS_WORDS | CENSOR_WORDS).intersection(words)) and "free" not in words[1:2]
    stated |= "status" in words or words[-1:] == ["event"]
    in_time = (stem and stem in ENDPOINTS) or ORIGIN.fullmatch(stem) or ENTRY.search(stem)
    if not unit and ("date" in words or (in_time and are_dates(cells))):
        role = "date"
    elif timed or stated:
        role = "time" if timed else "status"
        # "os_status_5_years" and the like hold codes, not times.
        if timed and stated and _coded(cells):
            role = ""
    elif stem and stem in ENDPOINTS:
        role = "status" if _coded(cells) else "time"
    else:
        role = ""
    return Column(name, stem, unit, role, timed or stated)


def unit_named(heading: str) -> str:
    return next((_UNITS[word] for word in words_of(heading) if word in _UNITS), "")


def is_endpoint_name(name: str) -> bool:
    """Whether this heads an endpoint's time or status. Some, such as DFI, could be symbols."""
    column = _describe(name, pd.Series([0]))
    return column.stem in ENDPOINTS and bool(column.stem) and (column.explicit or name == "OS")


def endpoint_named(word: str) -> str:
    """The endpoint that a word such as ``Overall Survival`` stands for; empty for any other."""
    stem = _describe(word, pd.Series([0])).stem
    return ENDPOINTS.get(stem, "") if stem else ""


def endpoint_label(endpoint: str) -> str:
    """For a sentence or a menu: ``"rfs/dfs"`` is "RFS/DFS". A user's own name stays as it is."""
    return "/".join(part.upper() if part in TITLES else part for part in endpoint.split("/"))


def endpoint_title(endpoint: str) -> str:
    """What a curve of this endpoint shows, for an axis: ``"rfs"`` is "Relapse-free survival"."""
    if endpoint in TITLES:
        return TITLES[endpoint].capitalize()
    return f"Event-free ({endpoint_label(endpoint)})"


def _coded(cells: pd.Series) -> bool:
    numbers, words = numbers_in(cells)
    return len(words) > numbers.count() or bool(numbers.dropna().isin([0, 1, 2]).all())


def worded_statuses(clinical: pd.DataFrame, name: str) -> list[Column]:
    """Columns that ask in plain words about this endpoint's event, or answer in them."""
    found = []
    for heading, cells in clinical.items():
        words = words_of(split_legend(str(heading))[0])
        subject = [word for word in words if not re.fullmatch(f"{_ASIDES}|{name}", word)]
        subject = subject or [word for word in words if word == "event"]
        asks = subject and all(re.fullmatch(SUBJECTS[name], word) for word in subject)
        asks = asks or (subject == ["event"] and name in words)
        answers = name == "os" and "cause" not in words and says_who_died(cells) is not None
        if answers or (asks and 0 < cells.nunique() <= 4 and _coded(cells)):
            found.append(Column(str(heading), name, "", "status", True))
    return found


def follow_up_columns(clinical: pd.DataFrame) -> list[Column]:
    """What each filled column could be to an endpoint."""
    columns = []
    for name, cells in compress(clinical.items(), clinical.notna().any()):
        column = _describe(str(name), cells)
        # A bare "time" or "status" may be anything, such as hours of treatment or ER status.
        if column.role and not column.stem:
            numbers, words = numbers_in(cells)
            plausible = words.empty if column.role == "time" else _is_status(numbers, words)
            column = column if plausible else replace(column, role="")
        columns.append(column)
    return columns


def _is_status(numbers: pd.Series, words: pd.Series) -> bool:
    vital = words.str.contains(
        r"(?i)dead|died|death|deceased|alive|living|censor|^(?:true|yes|ned|awd|dod)$"
    )
    return bool(vital.any()) if len(words) else numbers.nunique() <= 3

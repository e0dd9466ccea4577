"""Stata, SPSS and SAS data sets, with their value labels."""

import io
import re
from pathlib import Path

import pandas as pd

from ...core.prepare.endpoints import find_endpoints
from ...core.prepare.headings import unit_named
from ..files import parsing
from ..limits import check_shape

_READERS = {
    rb"<stata_dta>|[\x6e-\x73][\x01\x02]\x01\x00": "read_dta",
    rb"\$FL[23]": "read_sav",
    rb"\x00{12}\xc2\xea\x81\x60": "read_sas7bdat",
    rb"HEADER RECORD\*{7}LIB": "read_xport",
}


def statistical_reader(head: bytes) -> str:
    """The function of pyreadstat that reads a file with this start; empty if none does."""
    return next((reader for start, reader in _READERS.items() if re.match(start, head)), "")


def parse_statistical(data: bytes, path: Path | None) -> pd.DataFrame:
    """The table, with labels in place of codes. SAS keeps those in a catalogue beside ``path``."""
    import pyreadstat

    read = getattr(pyreadstat, statistical_reader(data))
    with parsing("a Stata, SPSS or SAS file"):
        about = read(io.BytesIO(data), metadataonly=True)[1]
        check_shape(about.number_rows or 0, about.number_columns)
        table, about = read(io.BytesIO(data))
        table = pyreadstat.set_value_labels(table, about, formats_as_category=False)
        if path is not None and read is pyreadstat.read_sas7bdat:
            for catalogue in sorted(path.parent.glob("*.sas7bcat")):
                formats = pyreadstat.read_sas7bcat(catalogue)[1]
                table = pyreadstat.set_catalog_to_sas(table, about, formats, False)[0]
    # Variables have short names, and their labels give the unit.
    for endpoint in find_endpoints(table).values():
        unit = unit_named(about.column_names_to_labels.get(endpoint.time) or "")
        if unit and not endpoint.unit and not endpoint.start:
            table = table.rename(columns={endpoint.time: f"{endpoint.time}_{unit}"})
    return table

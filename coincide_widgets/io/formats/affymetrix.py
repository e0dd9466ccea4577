"""Affymetrix CEL files (text, binary and Command Console) and their CDF (text and binary).

Biopython 1.89 reads no CDF or Command Console file, and fails on the CEL files of our tests.
"""

import io
import re
import struct
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...core.errors import InputError
from ..files import decode, parsing
from ..limits import check_shape

CEL_SIGNATURES = (b"[CEL]", b"@\0\0\0\x04\0\0\0", b";\x01\0\0")
CDF_SIGNATURES = (b"[CDF]", b"C\0\0\0\x01\0\0\0", b"C\0\0\0\x02\0\0\0")
_CDF_CELL = [("atom", "<i4"), ("x", "<u2"), ("y", "<u2"), ("at", "<i4"), ("p", "u1"), ("t", "u1")]


@dataclass(frozen=True)
class Scan:
    """One array's intensities as rows × columns, and the chip that its header names."""

    cells: np.ndarray
    chip: str


@dataclass(frozen=True)
class Layout:
    """A chip's rows and columns, and the ``probe_set``, ``x`` and ``y`` of its perfect matches."""

    shape: tuple[int, int]
    probes: pd.DataFrame
    chip: str = ""


class _Bytes:
    """Reads fields one after another."""

    def __init__(self, data: bytes, order: str) -> None:
        self.data, self.order, self.at = data, order, 0

    def numbers(self, form: str) -> tuple[int, ...]:
        values = struct.unpack_from(self.order + form, self.data, self.at)
        self.at += struct.calcsize(self.order + form)
        return values

    def take(self, size: int) -> bytes:
        if not 0 <= size <= len(self.data) - self.at:
            raise EOFError("a field runs past the end")
        self.at += size
        return self.data[self.at - size : self.at]

    def counted(self) -> bytes:
        return self.take(self.numbers("i")[0])

    def wide(self) -> str:
        return self.take(2 * self.numbers("i")[0]).decode("utf-16-be")


def parse_cel(data: bytes) -> Scan:
    """Masked and outlying cells are kept, as ``affy::ReadAffy`` keeps them."""
    if not data.startswith(CEL_SIGNATURES):
        raise InputError("It is not a CEL file. Check that it is the right file.")
    with parsing("a CEL file"):
        if data.startswith(b"[CEL]"):
            return _text_cel(data)
        return _binary_cel(data) if data.startswith(b"@") else _console_cel(data)


def _chip(header: bytes) -> str:
    named = re.search(rb"([\w.-]+)\.1sq", header)
    return named[1].decode() if named else ""


def _setting(header: bytes, name: str) -> int:
    return int(re.findall(rb"[\r\n]" + name.encode() + rb"=(\d+)", header)[0])


def _text_cel(data: bytes) -> Scan:
    start = data.index(b"CellHeader=", data.index(b"[INTENSITY]"))
    header = data[:start]
    rows, columns = _setting(header, "Rows"), _setting(header, "Cols")
    check_shape(rows, columns)
    # The section of masks follows, so a cut inside the last intensity shows too.
    body = io.BytesIO(data[start : data.index(b"[", start)])
    table = pd.read_csv(body, sep="\t", skiprows=1, header=None, usecols=[0, 1, 2], dtype=float)
    x, y, intensities = table.to_numpy().T
    cells = np.full((rows, columns), np.nan)
    cells[y.astype(int), x.astype(int)] = intensities
    if np.isnan(cells).any():
        raise EOFError("cells are missing")
    return Scan(cells, _chip(header))


def _binary_cel(data: bytes) -> Scan:
    file = _Bytes(data, "<")
    size = file.numbers("5i")[4]
    header = b"\n" + file.counted()
    file.counted(), file.counted(), file.numbers("4i")
    cells = np.frombuffer(file.take(10 * size), [("mean", "<f4"), ("rest", "V6")])["mean"]
    # Writers disagree on the order of the rows and columns that precede the header.
    return Scan(cells.reshape(_setting(header, "Rows"), _setting(header, "Cols")), _chip(header))


def _console_cel(data: bytes) -> Scan:
    file = _Bytes(data, ">")
    first_group = file.numbers("2BiI")[3]
    if (kind := file.counted()) != b"affymetrix-calvin-intensity":
        raise InputError(f"It holds {kind[:60].decode('latin-1')}, not one channel's intensities.")
    file.counted(), file.wide(), file.wide()
    settings = _settings(file)
    rows, columns = (
        int.from_bytes(settings[f"affymetrix-cel-{side}"][:4]) for side in ("rows", "cols")
    )
    chip = settings.get("affymetrix-array-type", b"").decode("utf-16-be").strip("\0 ")
    file.at = first_group
    _, file.at, sets = file.numbers("IIi")
    for _ in range(min(sets, 100)):
        first_cell, next_set = file.numbers("II")
        if file.wide() == "Intensity":
            file.at = first_cell
            cells = np.frombuffer(file.take(4 * rows * columns), ">f4")
            return Scan(cells.reshape(rows, columns), chip)
        file.at = next_set
    raise EOFError("it has no intensities")


def _settings(file: _Bytes) -> dict[str, bytes]:
    fields = [(file.wide(), file.counted(), file.wide()) for _ in range(file.numbers("i")[0])]
    return {name: value for name, value, _ in fields}


def parse_cdf(data: bytes, name: str) -> Layout:
    """A binary CDF does not name its chip, so the file's ``name`` stands in."""
    if not data.startswith(CDF_SIGNATURES):
        raise InputError("It is not a CDF file. Give the chip's .cdf, not an R package of it.")
    with parsing("a CDF file"):
        layout = _text_cdf(data) if data.startswith(b"[CDF]") else _binary_cdf(data)
    probes = layout.probes
    if probes.empty:
        raise InputError("It has no expression probe sets. Give an expression array's CDF.")
    places = probes[["y", "x"]].to_numpy()
    if ((places < 0) | (places >= layout.shape)).any():
        raise InputError("It places probes outside its chip, so it is damaged. Download it again.")
    names = probes["probe_set"] + ":" + probes["x"].astype(str) + ":" + probes["y"].astype(str)
    probes.index = pd.Index(names, name="probe")
    return Layout(layout.shape, probes[~probes.index.duplicated()], layout.chip or name)


def _is_perfect(probe_base: np.ndarray, target_base: np.ndarray) -> np.ndarray:
    """A perfect match's middle base is the complement of its target's. Both are ASCII codes."""
    pair = (probe_base & 0xDF).astype(int) + (target_base & 0xDF)
    return (pair == ord("A") + ord("T")) | (pair == ord("C") + ord("G"))


def _text_cdf(data: bytes) -> Layout:
    head = data[:2000]
    _, *sections = re.split(r"\n\[Unit\d+_Block\d+\]", text := decode(data))
    if len(re.findall(r"\n\[Unit\d+\]", text)) < _setting(head, "NumberOfUnits"):
        raise EOFError("units are missing")
    names, sizes, lines = [], [], []
    for section in sections:
        block = section.partition("\n[")[0]
        cells = re.findall(r"\nCell\d+=(.*)", block)
        if len(cells) != int(re.findall(r"\nNumCells=(\d+)", block)[0]):
            raise EOFError("cells are missing")
        names.append(re.findall(r"\nName=(.*)", block)[0].strip())
        sizes.append(len(cells))
        lines += cells
    fields = re.findall(r"\nCellHeader=(.*)", sections[0])[0].split("\t")
    wanted = {fields.index(name): name for name in ("X", "Y", "PBASE", "TBASE")}
    table = pd.read_csv(
        io.StringIO("\n".join(lines)), sep="\t", header=None, usecols=list(wanted), na_filter=False
    ).rename(columns=wanted)
    bases = (table[name].to_numpy("S1").view("u1") for name in ("PBASE", "TBASE"))
    probes = _probes(names, sizes, table["X"], table["Y"], _is_perfect(*bases))
    chip = re.findall(r"\nName=(.*)", text[:2000])[0].strip()
    return Layout((_setting(head, "Rows"), _setting(head, "Cols")), probes, chip)


def _binary_cdf(data: bytes) -> Layout:
    file = _Bytes(data, "<")
    _, version, columns, rows, units, controls = file.numbers("2i2H2i")
    file.counted()
    file.take(64 * units + 4 * controls)
    cell = np.dtype(_CDF_CELL + ([("more", "V4")] if version == 2 else []))
    names, sizes, blocks = [], [], []
    for start in file.numbers(f"{units}i"):
        file.at = start
        for _ in range(file.numbers("HB4iB")[3]):
            sizes.append(file.numbers("2i2B2i")[1])
            names.append(file.take(64).partition(b"\0")[0].decode())
            file.take(4 if version == 2 else 0)
            blocks.append(file.take(sizes[-1] * cell.itemsize))
    cells = np.frombuffer(b"".join(blocks), cell)
    perfect = _is_perfect(cells["p"], cells["t"])
    return Layout((rows, columns), _probes(names, sizes, cells["x"], cells["y"], perfect))


def _probes(
    names: list[str], sizes: list[int], x: np.ndarray, y: np.ndarray, perfect: np.ndarray
) -> pd.DataFrame:
    sets = np.repeat(np.array(names, dtype=object), sizes)
    cells = {"probe_set": sets, "x": np.asarray(x, int), "y": np.asarray(y, int)}
    return pd.DataFrame(cells)[perfect]

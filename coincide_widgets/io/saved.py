"""A saved analysis: a zip of one JSON manifest and NumPy arrays. docs/saving.md has the format."""

import json
import os
import zipfile
import zlib
from collections.abc import Callable, Mapping
from dataclasses import fields
from datetime import date, datetime, time
from importlib import import_module
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..core.errors import InputError
from ..core.result import Result
from .export import replacing

FORMAT = "coincide_widgets analysis"
VERSION = 1
MOST_BYTES = 64 * 2**30
_MANIFEST = "manifest.json"
_MOMENTS: dict[str, Callable[[str], Any]] = {
    "date": date.fromisoformat,
    "time": time.fromisoformat,
    "datetime": datetime.fromisoformat,
    "Timestamp": pd.Timestamp,
    "Timedelta": pd.Timedelta,
}
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, LookupError, TypeError, ValueError, OSError)


def write(path: Path, content: Mapping[str, Any]) -> None:
    with replacing(path) as draft, draft.open("wb") as file:
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            writer = _Writer(archive)
            manifest = {
                "format": FORMAT,
                "version": VERSION,
                "written_by": version("coincide_widgets"),
                "content": writer.encode(content),
                "results": writer.results,
            }
            archive.writestr(_MANIFEST, json.dumps(manifest))
        file.flush()
        os.fsync(file.fileno())


def read(path: Path) -> dict[str, Any]:
    if not path.is_file():
        raise InputError(f"There is no file {path}. Give the path that app.save wrote to.")
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MOST_BYTES:
                raise InputError(f"{path} unpacks to more than the limit of 64 GB.")
            manifest = json.loads(archive.read(_MANIFEST))
            if manifest["format"] != FORMAT:
                raise ValueError("it is of another format")
            if manifest["version"] > VERSION:
                raise InputError(
                    f"{path} was saved by a newer coincide_widgets ({manifest['written_by']}). "
                    "Upgrade to open it."
                )
            return _Reader(archive, manifest["results"]).decode(manifest["content"])
    except InputError:
        raise
    except (*_DAMAGE, RuntimeError) as error:
        raise InputError(
            f"{path} is damaged, or was not written by app.save ({error}). Open another copy."
        ) from error


class _Writer:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self.results: list[dict[str, Any]] = []
        self._archive = archive
        self._positions: dict[int, int] = {}

    def encode(self, value: Any) -> Any:
        match value:
            case np.generic():
                return self.encode(value.item())
            case None | str() | int() | float():
                return value
            case _ if value is pd.NA or value is pd.NaT:
                return {"missing": str(value)}
            case date() | time():
                return {"moment": [type(value).__name__, value.isoformat()]}
            case pd.Timedelta():
                return {"moment": ["Timedelta", value.isoformat()]}
            case pd.Interval():
                return {"interval": self.encode([value.left, value.right, value.closed])}
            case list():
                return [self.encode(item) for item in value]
            case tuple() | range():
                return {"tuple": self.encode(list(value))}
            case set() | frozenset():
                return self.encode(sorted(value))
            case Result():
                return {"result": self._result(value)}
            case Mapping():
                return {"dict": [self.encode(list(pair)) for pair in value.items()]}
            case pd.DataFrame():
                return {"frame": self._frame(value)}
            case pd.Series():
                return {"series": self.encode([_values(value), value.index, value.name])}
            case pd.Index():
                levels = [_values(value.get_level_values(n)) for n in range(value.nlevels)]
                return {"index": self.encode([levels, list(value.names)])}
            case pd.Categorical():
                return {"categorical": self.encode([value.codes, value.categories, value.ordered])}
            case pd.api.extensions.ExtensionArray():
                return {"typed": [self.encode(list(value)), str(value.dtype)]}
            case np.ndarray() if value.dtype == object:
                return {"objects": [self.encode(value.ravel().tolist()), value.shape]}
            case np.ndarray():
                return {"array": self._array(value)}
        raise InputError(
            f"A value of type {type(value).__name__} cannot be saved. "
            "Turn it into text or a number in the clinical table or the parameters."
        )

    def _result(self, result: Result) -> int:
        if id(result) not in self._positions:
            values = {f.name: self.encode(getattr(result, f.name)) for f in fields(result)}
            self._positions[id(result)] = len(self.results)
            self.results.append({"class": type(result).__name__, "fields": values})
        return self._positions[id(result)]

    def _frame(self, frame: pd.DataFrame) -> list[Any]:
        dtypes = set(frame.dtypes)
        matrix = dtypes in ({np.dtype(float)}, {np.dtype(np.float32)})
        values = frame.to_numpy() if matrix else [_values(column) for _, column in frame.items()]
        return self.encode([values, frame.index, frame.columns])

    def _array(self, array: np.ndarray) -> str:
        member = zipfile.ZipInfo(f"arrays/{len(self._archive.filelist)}.npy")
        # Measurements barely compress, and trying would take most of the time.
        member.compress_type = (
            zipfile.ZIP_STORED if array.dtype.kind == "f" else zipfile.ZIP_DEFLATED
        )
        with self._archive.open(member, "w", force_zip64=True) as file:
            np.save(file, array, allow_pickle=False)
        return member.filename


def _values(labelled: pd.Series | pd.Index) -> Any:
    return labelled.to_numpy() if isinstance(labelled.dtype, np.dtype) else labelled.array


class _Reader:
    def __init__(self, archive: zipfile.ZipFile, results: list[dict[str, Any]]) -> None:
        self._archive = archive
        self._results: list[Result] = []
        classes = _result_classes()
        for stored in results:  # each refers only to those before it
            result = object.__new__(classes[stored["class"]])
            vars(result).update(
                {f.name: self.decode(stored["fields"][f.name]) for f in fields(result)}
            )
            Result.__post_init__(result)
            self._results.append(result)

    def decode(self, node: Any) -> Any:
        if isinstance(node, list):
            return [self.decode(item) for item in node]
        if not isinstance(node, dict):
            return node
        ((kind, stored),) = node.items()
        match kind, self.decode(stored):
            case "result", position:
                return self._results[position]
            case "tuple", items:
                return tuple(items)
            case "missing", name:
                return pd.NaT if name == "NaT" else pd.NA
            case "moment", [name, text]:
                return _MOMENTS[name](text)
            case "interval", ends:
                return pd.Interval(*ends)
            case "dict", pairs:
                return dict(pairs)
            case "array", member:
                with self._archive.open(member) as file:
                    return np.lib.format.read_array(file, allow_pickle=False)
            case "objects", [items, shape]:
                return np.fromiter(items, dtype=object, count=len(items)).reshape(shape)
            case "typed", [items, dtype]:
                return pd.array(items, dtype=dtype)
            case "categorical", [codes, categories, ordered]:
                return pd.Categorical.from_codes(codes, categories, ordered)
            case "index", [[level], [name]]:
                return pd.Index(level, name=name, dtype=level.dtype, tupleize_cols=False)
            case "index", [levels, names]:
                return pd.MultiIndex.from_arrays(levels, names=names)
            case "series", [values, index, name]:
                return pd.Series(values, index, name=name)
            case "frame", [np.ndarray() as matrix, index, columns]:
                return pd.DataFrame(matrix, index, columns)
            case "frame", [values, index, columns]:
                return pd.DataFrame(dict(enumerate(values)), index).set_axis(columns, axis=1)
        raise ValueError(f"unknown entry {kind!r}")


def _result_classes() -> dict[str, type[Result]]:
    """The only classes that a file can ask for."""
    for package in ("enrichment", "maps", "normalise", "subtypes"):
        import_module(f"..core.{package}", __package__)
    return {kind.__name__: kind for kind in Result.__subclasses__()}

"""Slow answers, kept so that views, tables, figures and the report each need not compute them."""

import threading
from collections import OrderedDict, defaultdict
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pandas as pd

T = TypeVar("T")
_KEPT = 8  # for each function, so that a run of lassos does not push out a map


class Cache:
    """The latest answers of each function. Its users must not change them."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._answers: dict[str, OrderedDict[Any, tuple[Any, Any]]] = defaultdict(OrderedDict)

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return Cache, ()  # a copy starts empty, as its keys hold ids

    def holds(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> bool:
        return identity(partial(function, *args, **kwargs)) in self._of(function)

    def call(self, function: Callable[..., T], /, *args: Any, **kwargs: Any) -> T:
        """``function(*args, **kwargs)``, or its earlier answer to equal arguments."""
        work = partial(function, *args, **kwargs)
        key, answers = identity(work), self._of(function)
        # Holding the arguments keeps their ids from being reused.
        answer = answers.get(key) or (work(), work)
        with self._lock:
            answers[key] = answer
            answers.move_to_end(key)
            if len(answers) > _KEPT:
                answers.popitem(last=False)
        return answer[0]

    def _of(self, function: Callable[..., Any]) -> OrderedDict[Any, tuple[Any, Any]]:
        while isinstance(function, partial):
            function = function.func
        return self._answers[getattr(function, "__qualname__", "")]


def identity(value: Any) -> Any:
    """A key that is equal for equal arguments. A file counts by its present content."""
    if isinstance(value, partial):
        return value.func, identity(value.args), identity(value.keywords)
    if isinstance(value, pd.Series):
        return pd.util.hash_pandas_object(value, index=False).to_numpy().tobytes(), len(value)
    if isinstance(value, np.ndarray):
        return value.tobytes(), value.shape
    if isinstance(value, list | tuple):
        # Thousands of gene sets come by here at every click.
        plain = set(map(type, value)) == {str}
        return tuple(value if plain else map(identity, value))
    if isinstance(value, dict):
        return tuple((key, identity(item)) for key, item in value.items())
    if isinstance(value, Path):
        return value, _versions(value)
    return value if isinstance(value, str | int | float | None) else ("object", id(value))


def _versions(place: Path) -> tuple[tuple[int, ...], ...]:
    with suppress(OSError):
        facts = [path.stat() for path in (place, *sorted(place.glob("*")))]
        return tuple((f.st_ino, f.st_size, f.st_mtime_ns, f.st_ctime_ns) for f in facts)
    return ()

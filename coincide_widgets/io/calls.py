"""Writing a call to a reader back as Python."""

import os
from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd


def call_text(function: str, first: Any, **keywords: Any) -> str:
    """Python that repeats a call; empty if an argument is a table in memory."""
    keywords = {key: value for key, value in keywords.items() if value is not None}
    try:
        arguments = [f"{key}={_literal(value)!r}" for key, value in keywords.items()]
    except TypeError:
        return ""
    return f"{function}({', '.join([repr(_literal(first)), *arguments])})"


def _literal(value: Any) -> Any:
    if isinstance(value, pd.DataFrame | pd.Series):
        raise TypeError("a table has no literal")
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, Mapping):
        return {key: _literal(item) for key, item in value.items()}
    if isinstance(value, Iterable) and not isinstance(value, str):
        return [_literal(item) for item in value]
    return value.item() if hasattr(value, "item") else value

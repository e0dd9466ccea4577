"""Writing R's serialisation format, since no Python library writes S4 objects."""

import struct

import numpy as np
import pandas as pd

SYMBOL, PAIR, ENVIRONMENT, CHAR, INTEGER, REAL, STRINGS, LIST, S4 = 1, 2, 4, 9, 13, 14, 16, 19, 25
HAS_ATTRIBUTES, HAS_TAG, UTF8 = 1 << 9, 1 << 10, 8 << 12


def _ints(*numbers):
    return struct.pack(f">{len(numbers)}i", *numbers)


NULL, EMPTY_ENVIRONMENT = _ints(254), _ints(242)


def _char(text):
    if pd.isna(text):
        return _ints(CHAR, -1)
    return _ints(CHAR | UTF8, len(text.encode())) + text.encode()


def _pairs(named):
    cells = (_ints(PAIR | HAS_TAG, SYMBOL) + _char(name) + value for name, value in named.items())
    return b"".join(cells) + NULL


def _object(kind, body, attributes):
    if not attributes:
        return _ints(kind) + body
    return _ints(kind | HAS_ATTRIBUTES) + body + _pairs(attributes)


def strings(values):
    return _object(STRINGS, _ints(len(values)) + b"".join(map(_char, values)), {})


def _numbers(values, kind=REAL, **attributes):
    stored = np.asarray(values).astype(">f8" if kind == REAL else ">i4").ravel(order="F")
    return _object(kind, _ints(stored.size) + stored.tobytes(), attributes)


def _column(cells):
    if isinstance(cells.dtype, pd.CategoricalDtype):
        codes = np.where(cells.isna(), -(2**31), cells.cat.codes.astype(int) + 1)
        return _numbers(codes, INTEGER, levels=strings(cells.cat.categories))
    return _numbers(cells) if pd.api.types.is_numeric_dtype(cells) else strings(cells)


def r_list(named, **attributes):
    body = _ints(len(named)) + b"".join(named.values())
    return _object(LIST, body, {"names": strings(named), **attributes})


def matrix(table):
    names = _ints(LIST, 2) + strings(table.index) + strings(table.columns)
    return _numbers(table, dim=_numbers(table.shape, INTEGER), dimnames=names)


def data_frame(table):
    attributes = {"row.names": strings(table.index), "class": strings(["data.frame"])}
    return r_list({name: _column(cells) for name, cells in table.items()}, **attributes)


def _s4(kind, **slots):
    return _object(S4, b"", {**slots, "class": strings([kind])})


def _environment(named):
    return _ints(ENVIRONMENT, 1) + EMPTY_ENVIRONMENT + _pairs(named) + NULL + NULL


def expression_set(expression, clinical, features=None):
    features = pd.DataFrame(index=expression.index) if features is None else features
    return _s4(
        "ExpressionSet",
        experimentData=_s4("MIAME", title=strings(["Simulated data"])),
        assayData=_environment({"exprs": matrix(expression)}),
        phenoData=_s4("AnnotatedDataFrame", data=data_frame(clinical)),
        featureData=_s4("AnnotatedDataFrame", data=data_frame(features)),
    )


def summarized_experiment(assays, clinical, *, old=False):
    """``old`` keeps the assays in a reference class, as Bioconductor did before 3.10."""
    listed = _s4("SimpleList", listData=r_list({k: matrix(v) for k, v in assays.items()}))
    columns = r_list({name: _column(cells) for name, cells in clinical.items()})
    return _s4(
        "SummarizedExperiment",
        colData=_s4("DFrame", rownames=strings(clinical.index), listData=columns),
        assays=_s4("ShallowSimpleListAssays", **{".xData": _environment({".->data": listed})})
        if old
        else _s4("SimpleAssays", data=listed),
        NAMES=strings(next(iter(assays.values())).index),
    )


def rds(content):
    return b"X\n" + _ints(2, 0x040400, 0x020300) + content


def rda(named):
    return b"RDX2\n" + rds(_pairs(named))

"""Draw a view with no browser."""

import gzip
import json

import numpy as np
import pandas as pd

from coincide_widgets.widgets.page import Memory, Page
from coincide_widgets.widgets.painter import tab_content
from coincide_widgets.widgets.settings import ABSENT
from coincide_widgets.widgets.snapshot import Snapshot


def drawn(tab, *, studies, inputs=None, subtypes=None, **state):
    """The blocks of a view, given these inputs and fields of the explorer's state."""
    state.setdefault("endpoint", next(iter(studies.endpoints), None))
    missing = ABSENT | {"subtypes": ABSENT["discovery"], "atlas": "There is no map."}
    snapshot = Snapshot(studies, missing, discovery=subtypes, subtypes=subtypes, **state)
    return tab_content(tab, Page(snapshot, inputs or {}, Memory()))["blocks"]


def unpack(packed):
    """Read the wire format, as the browser does."""
    raw = gzip.decompress(packed)
    start = 8 + int.from_bytes(raw[:8], "little")

    def revive(node):
        if "$array" in node:
            return np.frombuffer(raw, node["$array"], node["length"], start + node["offset"])
        if "$categories" in node:
            return np.array(node["$categories"], dtype=object)[node["codes"]]
        return node

    return json.loads(raw[8:start], object_hook=revive)


def words(app):
    """All the text of the open tab."""
    return " ".join(block.get("text", "") for block in unpack(app.wait()._page)["blocks"])


def shown_table(app, key):
    blocks = unpack(app.wait()._page)["blocks"]
    (table,) = (block for block in blocks if block["kind"] == "table" and block["key"] == key)
    return pd.DataFrame({column["name"]: column["values"] for column in table["columns"]})


def send(app, buffers=(), **message):
    """Deliver a message as the browser would."""
    app._handle_custom_msg(message, list(buffers))

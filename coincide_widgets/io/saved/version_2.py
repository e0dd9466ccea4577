"""Version 2 as the plain data of version 3. Nothing here may depend on today's classes.

Its networks of levels were slices of one pooled clustering, so no study found them alone.
"""

import numpy as np
import pandas as pd

from ...core.data.notes import Note
from .schema import Plain

_FORMER_METHODS = {
    "levels": "Patients were grouped by k-means and a Gaussian mixture, as in release 0.2.0, whose "
    "network's clusters are the studies' shares of each group.",
    "agreement": "Each study was clustered by consensus k-means, with k chosen by agreement with "
    "the other studies, as in release 0.1.0.",
}
_REFITTED = (
    "This network was saved without a classifier, so one is fitted again, on 15 components as in "
    "release 0.2.0. A few borderline calls may differ. Saving it again stores the classifier."
)


def migrate(sections: Plain) -> Plain:
    subtypes = sections["subtypes"]
    added = {"programs": None, "edits": None}
    return added | sections | {"subtypes": subtypes and _subtypes(dict(subtypes))}


def _subtypes(old: Plain) -> Plain:
    del old["gene_coverage"]
    if text := _FORMER_METHODS.get(old["method"]):
        old["notes"] = [*old["notes"], Note(text, "method")]
    if old["method"] != "levels":
        old["notes"] = [*old["notes"], Note(_REFITTED, "classifier refitted", components=15)]
    support = _support(old["levels"], old["at_thresholds"])
    method = "clusters" if old["method"] == "agreement" else old["method"]
    return old | {"method": method, "levels": old["levels"] | {"support": support}}


def _support(levels: Plain, found: Plain) -> pd.DataFrame:
    """A study supported a subtype if one of its clusters had it, in the level's first partition."""
    table, studies = (
        levels["support"][["level", "code", "stability", "z"]],
        levels["clusters"]["study"],
    )
    whole = np.unique(found["level_of_partition"], return_index=True)[1]
    names = [
        sorted(set(studies[found["subtype_of_cluster"][whole[level]] == code]))
        for level, code in zip(table["level"], table["code"], strict=True)
    ]
    return table.assign(
        studies=list(map(len, names)), found_alone=np.nan, support=list(map(tuple, names))
    )

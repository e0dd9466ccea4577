"""Write the calls that the kept analyses of version 2 gave. It was run with release 1dd0f82.

python tests/data/classifier/make_saved.py
"""

from pathlib import Path

import numpy as np

import coincide_widgets as cw

HERE = Path(__file__).parent


def on_two_platforms(subtypes):
    """The first simulated study as it is, and with each gene shifted."""
    values = subtypes.studies.studies[0].expression
    shifted = values + np.sin(np.arange(len(values)))[:, None] * 2
    return cw.Study("two", values.join(shifted.add_prefix("shifted ")), log=False)


if __name__ == "__main__":
    for name in ("repeats", "split", "centroids", "own-clusters", "paper"):
        subtypes = cw.reopen(HERE.parent / "saved" / f"version-2-{name}.coincide").subtypes
        calls = subtypes.classify(on_two_platforms(subtypes), centre=False)
        table = calls[["sample", "closest", "correlation"]].round(5)
        table.to_csv(HERE / f"saved-2-{name}.calls.tsv", sep="\t", index=False)

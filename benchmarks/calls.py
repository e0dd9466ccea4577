"""Calls in a study that discovery never saw: its offset, a gene panel, and validation.

    python -m benchmarks.calls [tuned] [held-out] [gradients]

Each study is left out in turn. The ARI is with its known classes, at the level nearest their
number; the uncalled are one more group. A panel's figure is the share of the whole classifier's
calls that it repeats at the suggested level. A collection of one study is left out in thirds, for
the panel alone. ``one class`` cuts the study to each known class of 15 patients or more.
``gradients`` validates three studies with no groups in a fourth.
"""

import sys
import warnings

import numpy as np
import pandas as pd

import coincide_widgets as cw

from .levels import ari
from .scoreboard import HELD_OUT, TUNED, collection
from .structure import TEMPLATES, no_groups

CENTRE = {"alone": False, "centred": True, "default": None}
PANELS, RUNS = (20, 40), 3


def left_out(studies):
    if len(studies) > 1:
        return [(studies.without(study.name), study) for study in studies]
    (study,) = studies
    thirds = np.arange(study.expression.shape[1]) % 3
    return [(study.subset(thirds != third), study.subset(thirds == third)) for third in range(3)]


def offset(found, study, truth):
    level = (found.levels["subtypes"] - truth.nunique()).abs().idxmin()
    calls = {
        name: found.classifier.classify(study, centre=centre, level=level)["subtype"]
        for name, centre in CENTRE.items()
    }
    row = {f"called {name}": calls[name].notna().mean() for name in ("alone", "default")}
    if (known := truth[study.name]).nunique() > 1:
        row |= {name: ari(labels, known) for name, labels in calls.items()}
        row["better fixed"] = max(row["alone"], row["centred"])
    return row


def one_class(found, study, truth):
    """The study cut to each known class: the share of the whole study's calls that stay."""
    whole, known = found.classify(study)["subtype"], truth[study.name].to_numpy()
    cuts = [known == name for name in pd.Series(known).value_counts().loc[lambda n: n >= 15].index]
    kept = pd.DataFrame(
        {
            f"one class, {name}": np.mean(
                found.classify(study.subset(cut), centre=CENTRE[name])["subtype"].to_numpy(object)
                == whole.to_numpy(object)[cut]
            )
            for name in ("alone", "default")
        }
        for cut in cuts
    )
    return dict(kept.mean())


def panels(found, study):
    values, whole = study.expression, found.classify(study)["subtype"]
    measured, row = values.index[values.std(axis=1) > 0], {}
    for size in PANELS:
        panel = found.classifier.panel(size, among=measured)
        calls = panel.classify(cw.Study("assay", values.loc[panel.genes], log=False))["subtype"]
        row[f"{size} genes"] = (calls == whole)[whole.notna()].mean()
    return row


def scored(name):
    studies, truth = collection(name)
    for known, study in left_out(studies):
        if (found := cw.discover(known)).present:
            several = len(studies) > 1
            row = offset(found, study, truth) | one_class(found, study, truth) if several else {}
            yield {"collection": name} | row | panels(found, study)


def gradient_verdict(name, seed):
    *known, new = no_groups(name, "Gaussian", seed, sizes=(100,) * 4)
    found = cw.discover(known, seed=seed)
    return found.validate(new).verdict if found.present else "no subtypes"


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for part in sys.argv[1:] or ["tuned", "gradients"]:
        if part == "gradients":
            verdicts = [gradient_verdict(name, seed) for name in TEMPLATES for seed in range(RUNS)]
            print(pd.Series(verdicts).value_counts().to_string())
            continue
        names = {"tuned": TUNED, "held-out": HELD_OUT}[part]
        rows = pd.DataFrame(row for name in names for row in scored(name)).set_index("collection")
        table = rows.groupby(level=0, sort=False).mean()
        table.loc["mean of collections"], table.loc["mean of studies"] = table.mean(), rows.mean()
        print(table.round(3).to_string())

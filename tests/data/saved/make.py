"""Write small simulated analyses in the installed release's format, and what each one showed.

    python tests/data/saved/make.py

Run it once for each new version of the format. The files of a released version are never rewritten.
"""

import gzip
import json
import zipfile
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd

import coincide_widgets as cw

HERE = Path(__file__).parent
QUICK = {"resamples": 20, "max_k": 4}


def simulated(shift=0.0):
    """Three studies; three samples of the first are in the second too, under one accession."""
    studies = []
    for code, study in enumerate(
        cw.simulate.collection([30, 34, 32], genes=120, subtypes=3, effect=2.5, seed=1)
    ):
        old = study.expression.columns
        names = {name: f"GSM{1000 + 100 * code + n}" for n, name in enumerate(old)}
        if code == 1:
            names |= {old[n]: f"GSM{1000 + n}" for n in range(3)}
        expression = (study.expression + shift).round(2).rename(columns=names)
        clinical = study.clinical.rename(index=names).assign(
            seen=date(2020, 1, 2), band=pd.cut(np.arange(len(old)), 3)
        )
        mutations = {"mutations": (expression.iloc[:2, :20] > 7).astype(float)}
        studies.append(
            cw.Study(study.name, expression, clinical, log=False, tables=mutations, simulated=True)
        )
    return cw.Collection(studies)


def explorers():
    studies = simulated()
    first = studies.studies[0].expression
    sets = {"SIMULATED_A": list(first.index[:10]), "SIMULATED_B": list(first.index[10:25])}

    app = cw.explore(studies, gene_sets=sets, seed=2, **QUICK).wait()
    app.groups = {"$": studies.study_codes == 1, "early": np.arange(len(studies.index)) < 9}
    app.selection = studies.index[5:40].tolist()
    app.threshold, app.horizon, app.colour_by, app.curves = 0.4, 48, "set:SIMULATED_A", "plain"
    yield "repeats", app

    coarse = app.subtypes.rename({"S2": "Basal"}).at(app.subtypes.levels["threshold"].iloc[0])
    yield "split", cw.explore(coarse.split(coarse.labels.value_counts().idxmax()), atlas=app.atlas)

    edited = cw.explore(app.analysis)
    edited.put_back(studies.index[~studies.counted][:1].tolist())
    edited.threshold = edited.subtypes.suggested_threshold
    edited.rename({"S1": "Basal"})
    edited.recolour({"Basal": "#CC3311"})
    edited.threshold = edited.subtypes.levels["threshold"].iloc[0]
    edited.split(edited.subtypes.labels.value_counts().idxmax())
    edited.rename({edited.subtypes.present[0]: "Inner"})
    edited.recolour({"Inner": "#117733"})
    edited.colour_by = f"program:{edited.programs.names[0]}"
    yield "edits", edited

    yield "paper", cw.explore(studies, preset="paper", k={studies.names[0]: 3}, **QUICK)

    truth = studies.clinical["true_subtype"].astype(object)
    metrics = pd.DataFrame({"decay": np.linspace(0, 1, first.shape[1])}, first.columns)
    frozen = cw.normalise.FrozenNormalisation.fit(first, metrics=metrics)
    atlas = cw.build_map(simulated(shift=1), normalisation=frozen)
    own = truth.where(np.arange(len(truth)) % 9 > 0)
    yield (
        "own-clusters",
        cw.explore(studies, clusters=own, genes=first.index, max_p=0.1, atlas=atlas),
    )

    labels = truth.iloc[: first.shape[1]].to_numpy()
    centroids = first.sub(first.mean(axis=1), axis=0).T.groupby(labels).mean().T
    yield "centroids", cw.explore(studies, centroids=centroids)

    probes = pd.Series(np.repeat(first.index[:60], 2), first.index)
    frozen = cw.normalise.FrozenNormalisation.fit(2**first, "probes", probes=probes)
    atlas = cw.build_map(studies.studies[0], normalisation=frozen)
    yield "one-study", cw.explore(studies.studies[0], atlas=atlas)


def shown(app, every=1):
    """What an explorer shows, as JSON, with the subtypes at ``every`` so many thresholds."""

    def listed(values):
        return [None if pd.isna(value) else value for value in values]

    studies, atlas = app.studies, app.atlas
    settings = ("threshold", "endpoint", "horizon", "curves", "colour_by", "seed")
    state = {name: getattr(app, name) for name in (*settings, "selection", "groups", "gene_sets")}
    state |= {
        "expression": [study.expression.iloc[:3].to_numpy().tolist() for study in studies],
        "clinical": [study.clinical.iloc[:3].to_csv(lineterminator="\n") for study in studies],
        "mutations": [study.tables["mutations"].to_numpy().tolist() for study in studies],
        "outcome": studies.outcome("os").to_numpy(float).tolist(),
        "group_colours": dict(app.snapshot().groups.colours),
        "counted": studies.counted.tolist(),
        "map": atlas.points[["x", "y", "cluster"]].to_numpy().tolist(),
        "map_values": atlas.studies.studies[0].expression.iloc[0].tolist(),
        "normalisation": atlas.normalisation and atlas.normalisation.target.tolist(),
        "scores": app.gene_sets and app.scores.to_frame().to_numpy().tolist(),
    }
    if app.snapshot("discovery").subtypes is not None:
        found = app.subtypes
        state["fit"] = listed(found.assignments["fit"])
        state["levels"] = found.levels[["threshold", "names"]].to_numpy().tolist()
        state["colours"] = found.colours
        state["genes"] = found.genes
        state["clusters"] = listed(found.assignments["cluster"])
        state["subtypes"] = [
            {"samples": listed(at.labels), "clusters": listed(at.nodes["subtype"])}
            | {"edges": at.edges[["node_a", "node_b", "weight"]].to_numpy().tolist()}
            for at in map(found.at, np.arange(0, 201, every) / 200)
        ]
    if app.colour_by.startswith("program:"):
        state["programs"] = app.programs.scores.fillna(0).to_numpy().tolist()
    return json.loads(json.dumps(state))


if __name__ == "__main__":
    for name, app in explorers():
        draft = app.wait().save(HERE / "draft")
        with zipfile.ZipFile(draft) as archive:
            version = json.loads(archive.read("manifest.json"))["version"]
        path = draft.replace(HERE / f"version-{version}-{name}.coincide")
        record = gzip.compress(json.dumps(shown(app)).encode(), mtime=0)
        path.with_suffix(".json.gz").write_bytes(record)

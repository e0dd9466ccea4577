"""Harder collections, made from the real ones: each study holds only some of the classes."""

from functools import cache

import numpy as np
import pandas as pd

import coincide_widgets as cw

from .levels import agreement, labelled, loaded

STUDIES, MOST_PATIENTS, FEWEST_PATIENTS = 4, 200, 18
# The ovarian panel has too few genes to lay classes on, and the lymphomas too few studies.
CUT = ("leukaemia", "ovarian", "breast", "glioma", "bladder", "prostate")
LAID_ON = ("leukaemia", "breast", "glioma", "bladder", "prostate")
WIDE_BREAST = ("GSE1992", "GSE3143", "GSE4335", "TCGA_rnaseq")
EFFECTS = (1.5, 2.2, 3.2)  # SDs of a gene, on an eighth of the genes


def collected(tables, classes):
    studies = cw.Collection(cw.Study(name, table, log=False) for name, table in tables.items())
    return studies, pd.Series(np.concatenate(classes), studies.index)


def can_be_found(counts):
    """From studies × classes: whether two studies hold each class, each beside another class."""
    held = counts >= 7
    return (held[held.sum(axis=1) >= 2].sum(axis=0) >= 2).all()


@cache
def cut(name, seed):
    """Up to four studies, each with all, a third or none of each class. Breast's are by ER."""
    rng, (studies, truth) = np.random.default_rng(seed), labelled(name)
    truth = loaded("breast").clinical["er"] if name == "breast" else truth
    truth = truth[studies.counted].dropna().astype(str)
    sizes = truth.groupby(level=0).size()
    truth = truth[rng.permutation(sizes.index[sizes >= 20])[:STUDIES].tolist()]
    study, codes = pd.factorize(truth.index.get_level_values(0))[0], pd.factorize(truth)[0]
    while True:
        shares = rng.choice([0, 0.3, 1, 1], (study.max() + 1, codes.max() + 1))[study, codes]
        kept = truth[
            rng.random(len(truth))
            < shares * MOST_PATIENTS / np.bincount(study).clip(MOST_PATIENTS)[study]
        ]
        counts = pd.crosstab(kept.index.get_level_values(0), kept.to_numpy())
        whole = counts.shape == (study.max() + 1, codes.max() + 1)
        if whole and counts.sum(axis=1).min() >= FEWEST_PATIENTS and can_be_found(counts):
            tables = {own: studies[own].expression[kept[own].index] for own in counts.index}
            return collected(tables, [kept[own] for own in tables])


@cache
def laid_on(name, seed):
    """Three to six simulated classes in two families, added to real studies.

    The platforms, batches and gradients are real, and so is structure that the truth ignores.
    """
    rng, studies = np.random.default_rng(seed), labelled(name)[0]
    studies = studies.only(WIDE_BREAST) if name == "breast" else studies
    tables = pd.concat({s.name: s.expression for s in studies}, axis=1, join="inner")[:3000]
    count, effect = rng.integers(3, 7), EFFECTS[seed % len(EFFECTS)]

    def sparse(columns):
        shape = len(tables), columns
        return rng.normal(0, effect, shape) * (rng.random(shape) < 1 / 8)

    effects = sparse(2)[:, rng.integers(2, size=count)] + sparse(count) * rng.uniform(
        0.6, 1.2, count
    )
    common = rng.dirichlet(np.full(count, 4.0))
    while True:
        shares = common * (rng.random((len(studies), count)) < 0.65)
        if shares.any(axis=1).all() and can_be_found(1000 * shares):
            break
    added, classes = {}, []
    for study, own in zip(studies.names, shares, strict=True):
        table = tables[study]
        classes.append(rng.choice(count, table.shape[1], p=own / own.sum()))
        spread = table.std(axis=1).to_numpy()[:, None]
        gain = np.sqrt(spread * np.median(spread)) * rng.uniform(0.7, 1.2)
        added[study] = table + effects[:, classes[-1]] * gain
    return collected(added, classes)


def against_uneven(make, name, seed, discover=cw.discover):
    studies, truth = make(name, seed)
    return agreement(discover(studies, seed=seed), truth)


def _mean(make, names, seed, discover):
    scores = pd.DataFrame([against_uneven(make, name, seed, discover) for name in names])
    return scores.mean().to_dict()


def score_cut(seed, discover=cw.discover):
    return _mean(cut, CUT, seed, discover)


def score_laid_on(seed, discover=cw.discover):
    return _mean(laid_on, LAID_ON, seed, discover)

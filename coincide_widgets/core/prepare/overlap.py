"""The genes that studies share, and why they may share few."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from .genes import identifier_kind, usual_case

# The methods want about this many genes to choose from.
ENOUGH_GENES = 200


def match_case(indexes: list[pd.Index]) -> list[pd.Index]:
    """The studies' genes, with one spelling of each that differs between them in case alone."""
    spellings = pd.Series(pd.unique(np.concatenate(indexes)))
    capitals = spellings.str.upper()
    clashing = capitals.duplicated(keep=False)
    if len(indexes) == 1 or not clashing.any():
        return indexes
    chosen = {
        upper: usual_case(upper) if usual_case(upper) in list(group) else group.iloc[0]
        for upper, group in spellings[clashing].groupby(capitals[clashing])
    }
    matched = []
    for genes in indexes:
        upper = genes.str.upper()
        # Two spellings within one study are two genes.
        change = upper.isin(chosen) & ~upper.duplicated(keep=False)
        matched.append(genes.where(~change, upper.map(chosen.get)))
    return matched


def gene_overlap(genes: Mapping[str, pd.Index]) -> pd.DataFrame:
    """By study: identifiers, genes, those in some other study, and those all the others share."""
    holders = pd.Series(np.concatenate(list(genes.values()))).value_counts()
    in_all, in_all_but_one = ((holders == len(genes) - lacking).sum() for lacking in (0, 1))
    rows = {}
    for name, index in genes.items():
        held = holders[index]
        rows[name] = {
            "identifiers": identifier_kind(index),
            "genes": len(index),
            "in_another_study": (held > 1).sum(),
            "shared_without": in_all + in_all_but_one - (held == len(genes) - 1).sum(),
        }
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("study")


def overlap_warnings(overlap: pd.DataFrame, shared: int) -> list[str]:
    """A sentence for each study that costs the others most of their genes."""
    if len(overlap) < 2:
        return []
    kinds = overlap["identifiers"]
    usual = "gene symbols" if (kinds == "gene symbols").any() else kinds.mode()[0]
    remedies = {
        "probe IDs": "Give its platform= table.",
        "Ensembl IDs": "Map them with hgnc=True.",
        "Entrez IDs or numbered probes": "Use hgnc=True for Entrez IDs, or platform= for probes.",
    }
    warnings = []
    for name, study in overlap.iterrows():
        gain = f"Without it the studies share {study.shared_without:,} genes, not {shared:,}."
        costly = study.shared_without > 2 * shared and shared < ENOUGH_GENES
        if study.identifiers != usual and study.in_another_study < study.genes / 2:
            warnings.append(
                f"{name} names its genes by {study.identifiers}, where others use {usual}. "
                f"{remedies.get(study.identifiers, '')} {gain}"
            )
        elif costly and (len(overlap) > 2 or not study.in_another_study) and kinds.nunique() == 1:
            warnings.append(f"{name} shares few genes with the others. {gain}")
    if not warnings and shared < min(ENOUGH_GENES, overlap["genes"].median() / 2):
        best = overlap["shared_without"].idxmax()
        warnings.append(
            f"Few genes are in every study. Leaving out {best} gains most: "
            f"{overlap['shared_without'].max():,} in place of {shared:,}."
        )
    return warnings

"""One gene across a collection."""

import numpy as np
import pandas as pd

from .collection import Collection
from .errors import InputError


def gene_values(studies: Collection, gene: str) -> pd.Series:
    """A gene's expression as z-scores within each study; missing where a study lacks it."""
    if not any(gene in study.expression.index for study in studies):
        raise InputError(f"No study measures a gene named {gene!r}. Check its spelling and case.")
    scores = np.full(len(studies.index), np.nan)
    for code, study in enumerate(studies):
        if gene in study.expression.index:
            values = study.expression.loc[gene].to_numpy()
            scores[studies.study_codes == code] = (values - values.mean()) / (values.std() or 1)
    return pd.Series(scores, studies.index, name=gene)

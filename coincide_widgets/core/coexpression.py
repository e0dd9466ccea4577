"""Whether a new cohort's genes vary together as the known patients' do.

One sample of another disease may resemble a subtype by chance. A cohort of them gives itself away.
"""

import numpy as np
import pandas as pd

MOST_PATIENTS = 5000


def preserved_share(known: np.ndarray, origin: np.ndarray, new: np.ndarray) -> tuple[float, float]:
    """The slope of the new gene–gene correlations on the known ones, and its standard error.

    It is near 1 if they are alike, near 0 if unrelated, and NaN if the known ones are only noise.
    ``known`` and ``new`` are samples × genes, and ``origin`` is each known sample's study.
    """
    ours, our_noise = _correlations(known, origin)
    theirs, their_noise = _correlations(new, np.zeros(len(new)))
    # Chance correlations in a small reference would otherwise flatten the slope.
    signal = ours @ ours - our_noise * np.count_nonzero(ours)
    if signal <= 0:
        return np.nan, np.nan
    return float(ours @ theirs / signal), float(np.sqrt(their_noise * ours @ ours) / signal)


def _correlations(rows: np.ndarray, origin: np.ndarray) -> tuple[np.ndarray, float]:
    """Of each pair of genes within studies, and the variance that chance alone gives one."""
    some = slice(None, None, 1 + len(rows) // MOST_PATIENTS)
    table = pd.DataFrame(rows[some])
    studies = table.groupby(origin[some])
    deviations = (table - studies.transform("mean")).to_numpy()
    deviations = deviations / np.maximum(np.linalg.norm(deviations, axis=0), 1e-6)
    pairs = np.triu_indices(rows.shape[1], 1)
    return (deviations.T @ deviations)[pairs], 1 / max(len(table) - studies.ngroups, 1)

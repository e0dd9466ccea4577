"""Within-sample ranks: what one patient's profile says with no cohort to centre on."""

import numpy as np


def within_sample_ranks(rows: np.ndarray) -> np.ndarray:
    """Each row's values as average ranks from -1/2 to 1/2."""
    from scipy.stats import rankdata

    return (rankdata(rows, axis=1) - 0.5) / rows.shape[1] - 0.5

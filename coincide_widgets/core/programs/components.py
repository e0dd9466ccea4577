"""Each study's own independent components, found without a look at any other study."""

from typing import NamedTuple

import numpy as np

from ..integration.alignment import standardised
from ..integration.panel import Panel
from ..numerics.pca import principal_components
from ..numerics.profiles import TINY, centre_rows, unit
from ..runtime.parallel import run_tasks
from ..runtime.quiet import quietly

FEWEST_PATIENTS, MOST_COMPONENTS = 15, 20
PATIENTS_A_COMPONENT, GENES_A_COMPONENT = 4, 8
ALL = slice(None)


class Components(NamedTuple):
    """Unit ``loadings`` (components × genes), zero for the genes that are not ``present``."""

    study: str
    loadings: np.ndarray
    present: np.ndarray


def own_profiles(
    values: np.ndarray, present: np.ndarray, weights: np.ndarray, among: np.ndarray | slice = ALL
) -> np.ndarray:
    """Samples × genes, standardised by the mean and SD ``among`` some of these same samples."""
    mean = values[among].mean(axis=0)
    sd = (centre_rows(values[among] - mean, present).std(axis=0) + TINY) * present
    return standardised(values, mean, sd, weights)


def own_components(panel: Panel, most: int, seed: int) -> list[Components]:
    """Of each study; or of the two halves of a lone one."""
    raw = panel.raw
    parts = list(
        zip(panel.names, (raw.values[rows] for rows in raw.rows), raw.present, strict=True)
    )
    if len(parts) == 1:
        name, values, present = parts[0]
        parts = [(f"{name}, half {half + 1}", values[half::2], present) for half in range(2)]
    tasks = [(*part, panel.weights, most, seed) for part in parts]
    return list(run_tasks(_decompose, tasks, "Decomposing each study"))


def _log_cosh(sources: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The derivatives of FastICA's usual contrast, for which scikit-learn loops in Python."""
    slopes = np.tanh(sources, out=sources)
    return slopes, 1 - np.vecdot(slopes, slopes) / slopes.shape[1]


def _decompose(
    name: str, values: np.ndarray, present: np.ndarray, weights: np.ndarray, most: int, seed: int
) -> Components:
    """Genes are the observations, so each component has a few genes with heavy loadings."""
    from sklearn.decomposition import FastICA

    profiles = own_profiles(values, present, weights)[:, present].astype(float)
    count = min(most, len(values) // PATIENTS_A_COMPONENT, present.sum() // GENES_A_COMPONENT)
    basis = principal_components(profiles, max(count, 1))[0]
    ica = FastICA(whiten=False, fun=_log_cosh, random_state=seed)
    loadings = np.zeros((len(basis), len(present)))
    with quietly():  # components of noise never converge, and no other study will repeat them
        loadings[:, present] = ica.fit_transform(basis.T * np.sqrt(present.sum())).T
    return Components(name, unit(loadings), present)

"""The subtype of a new patient."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ..errors import InputError
from ..ranks import (
    NEIGHBOURS,
    RankReference,
    against_known,
    correlations,
    most_correlated,
    warn_of_doubts,
)
from ..study import Study

if TYPE_CHECKING:
    from . import Subtypes


def classify(subtypes: "Subtypes", study: Study, *, centre: bool = False) -> pd.DataFrame:
    """Give each new sample the subtype whose centroid it correlates with best.

    Parameters
    ----------
    subtypes
        The known subtypes.
    study, centre
        The new samples, and whether to centre on their own mean, as in `Atlas.place`.

    Returns
    -------
    DataFrame
        ``sample``; ``subtype``, missing where none fits; ``confidence``, a rough estimate of the
        chance that the closest subtype is the right one; ``closest``; and
        ``correlation``, with the ten most similar known patients. ``attrs["notes"]`` says how
        many genes were compared.
    """
    labels = subtypes.labels
    groups = labels.cat.codes.to_numpy().astype(int)
    if (groups >= 0).sum() < 2:
        raise InputError("There is no subtype to classify into. Try a lower threshold.")
    reference, profiles, notes = against_known(
        subtypes.studies, list(subtypes.genes), groups, study, centre=centre
    )
    present = np.unique(reference.groups)
    similarity = correlations(profiles, reference.centroids[present]).astype(float)
    fit = reference.fit(most_correlated(profiles, reference.profiles, NEIGHBOURS)[1])
    fits = (fit >= reference.least_fit) & (similarity.max(axis=1) > 0)
    if len(present) == 1 and (groups >= 0).all():
        fits = fit >= reference.least_fit  # a lone group of everyone has no direction
    closest = present[similarity.argmax(axis=1)]
    calls = pd.DataFrame(
        {
            "sample": study.expression.columns,
            "subtype": pd.Categorical.from_codes(np.where(fits, closest, -1), dtype=labels.dtype),
            "confidence": _chances(similarity, _sharpness(reference, present)).max(axis=1),
            "closest": pd.Categorical.from_codes(closest, dtype=labels.dtype),
            "correlation": fit,
        }
    )
    warn_of_doubts(notes)
    calls.attrs["notes"] = tuple(notes)
    return calls


def _chances(similarity: np.ndarray, sharpness: float) -> np.ndarray:
    weights = np.exp(sharpness * (similarity - similarity.max(axis=1, keepdims=True)))
    return weights / weights.sum(axis=1, keepdims=True)


def _sharpness(reference: RankReference, present: np.ndarray) -> float:
    """The softmax scale that best predicts known patients' subtypes on a simulated platform."""
    similarity = correlations(reference.probes, reference.centroids[present]).astype(float)
    truth = reference.groups[reference.probed][:, None] == present
    # Known subtypes were drawn from the same expression, so one label in 20 is taken as wrong.
    targets = 0.95 * truth + 0.05 / len(present)
    scales = np.geomspace(1, 100, 41)
    likelihoods = [np.sum(targets * np.log(_chances(similarity, scale))) for scale in scales]
    return float(scales[np.argmax(likelihoods)])

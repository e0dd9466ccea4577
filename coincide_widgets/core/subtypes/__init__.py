"""CoINcIDE: patient subtypes that replicate across studies."""

from ..integration.published_genes import meta_rank
from .baselines import CentroidCalls, Concatenation, centroid_calls, concatenate
from .characterise.markers import Markers, compare_genes, markers
from .classify.centroids import Centroids
from .classify.classifier import Classifier
from .discovery import discover
from .evidence import Evidence
from .network.consensus import Consensus, consensus_cluster
from .network.own_labels import nearest_centroid
from .result import Subtypes
from .scenarios import scenario_rates
from .settings import snap
from .validate.panel_accuracy import PanelAccuracy
from .validate.validation_result import Validation

__all__ = [
    "CentroidCalls",
    "Centroids",
    "Classifier",
    "Concatenation",
    "Consensus",
    "Evidence",
    "Markers",
    "PanelAccuracy",
    "Subtypes",
    "Validation",
    "centroid_calls",
    "compare_genes",
    "concatenate",
    "consensus_cluster",
    "discover",
    "markers",
    "meta_rank",
    "nearest_centroid",
    "scenario_rates",
    "snap",
]

"""CoINcIDE: patient subtypes that replicate across studies."""

from .consensus import Consensus, consensus_cluster
from .discovery import discover
from .genes import meta_rank
from .own_labels import nearest_centroid
from .result import Subtypes
from .settings import snap

__all__ = [
    "Consensus",
    "Subtypes",
    "consensus_cluster",
    "discover",
    "meta_rank",
    "nearest_centroid",
    "snap",
]

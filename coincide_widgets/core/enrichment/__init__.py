"""Gene-set scores for each patient, and the sets that set a group of patients apart."""

from .gsea import Gsea, gsea
from .gsva import gsva
from .overlap import over_representation
from .scores import Enrichment, SetScores
from .scoring import score_collection
from .signature import Signature, signature
from .significance import Significance
from .ssgsea import ssgsea

__all__ = [
    "Enrichment",
    "Gsea",
    "SetScores",
    "Signature",
    "Significance",
    "gsea",
    "gsva",
    "over_representation",
    "score_collection",
    "signature",
    "ssgsea",
]

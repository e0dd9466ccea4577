"""Gene-set scores for each patient, and the sets that set a group of patients apart."""

from .gsva import gsva
from .scores import Enrichment, SetScores, score_collection

__all__ = ["Enrichment", "SetScores", "gsva", "score_collection"]

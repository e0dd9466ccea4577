"""Outcomes of groups of patients, and what else goes with a group."""

from .cox import Cox, cox
from .mixture import Mixture, methylation_summary, mixture
from .response import Response, response
from .survival import Survival, survival
from .thresholds import ThresholdScan, survival_across_thresholds

__all__ = [
    "Cox",
    "Mixture",
    "Response",
    "Survival",
    "ThresholdScan",
    "cox",
    "methylation_summary",
    "mixture",
    "response",
    "survival",
    "survival_across_thresholds",
]

"""Outcomes of groups of patients, and what else goes with a group."""

from .survival import Survival, survival
from .thresholds import ThresholdScan, survival_across_thresholds

__all__ = ["Survival", "ThresholdScan", "survival", "survival_across_thresholds"]

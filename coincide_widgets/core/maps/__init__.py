"""Cancer maps: t-SNE, mean-shift clusters, their quality, placement and matching."""

from .atlas import Atlas
from .build import build_map
from .meanshift import mean_shift
from .quality import Quality

__all__ = ["Atlas", "Quality", "build_map", "mean_shift"]

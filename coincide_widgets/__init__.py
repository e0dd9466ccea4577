"""Find patient subtypes that replicate across gene-expression studies."""

import lazy_loader

from .core.runtime import progress as _progress
from .progress_bar import progress_bar as _bar

__version__ = "0.3.0"

_progress.unattended = _bar  # core/ reports progress, and draws nothing

# The public names are in __init__.pyi; each loads on first use, so importing is instant.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

"""Bokeh figures of results, the same ones that the explorer and the report draw."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

"""Computation: data in, data out. Nothing here reads files or draws."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach(
    __name__, submodules=["clinical", "enrichment", "maps", "normalise", "simulate", "subtypes"]
)

"""Computation: data in, data out. Nothing here reads files or draws."""

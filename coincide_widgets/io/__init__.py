"""Reading the files that researchers have, and downloading public ones."""

from .folders import load, read_gene_sets, read_matrix, read_study

__all__ = ["load", "read_gene_sets", "read_matrix", "read_study"]

"""AnnData's .h5ad files."""

import io

from ..core.errors import InputError
from ..core.prepare.frames import anndata_frames
from .files import parsing
from .limits import check_shape
from .raw import RawStudy


def parse_h5ad(data: bytes) -> list[RawStudy]:
    try:
        import anndata
        import h5py
    except ImportError:
        raise InputError(
            "Reading .h5ad needs anndata. Run: pip install 'coincide_widgets[anndata]'"
        ) from None
    with parsing("an AnnData file"), h5py.File(io.BytesIO(data)) as file:
        if "X" not in file:
            layers = ", ".join(file.get("layers", ())) or "none"
            raise InputError(
                f"It has no matrix: X is empty (layers: {layers}). Set X and save it again."
            )
        matrix = file["X"]
        samples, genes = map(int, getattr(matrix, "shape", None) or matrix.attrs["shape"])
        check_shape(genes, samples)
        parts = {name: anndata.io.read_elem(file[name]) for name in ("X", "obs", "var")}
        if hasattr(parts["X"], "check_format"):
            parts["X"].check_format()
        return [RawStudy(*anndata_frames(anndata.AnnData(**parts)))]

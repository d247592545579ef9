"""The compressed rows of a SciPy, CuPy or PyTorch matrix."""

from dataclasses import dataclass
from typing import Any

from ._arrays import INDICES, REALS, Buffer, buffer_of, library_of
from ._library import Csr


@dataclass(frozen=True)
class Rows:
    """`width` is the number of scalar columns, where the matrix declares it."""

    values: Buffer
    columns: Buffer
    offsets: Buffer
    width: int | None

    @property
    def block_size(self) -> int:
        return self.values.shape[-1] if len(self.values.shape) == 3 else 1

    @property
    def height(self) -> int:
        return (self.offsets.size - 1) * self.block_size

    def as_csr(self, unknowns_per_node: int) -> Csr:
        addresses = {
            "offsets64" if self.offsets.dtype == "int64" else "offsets": self.offsets.address,
            "columns64" if self.columns.dtype == "int64" else "columns": self.columns.address,
            "values32" if self.values.dtype == "float32" else "values": self.values.address,
        }
        return Csr(self.offsets.size - 1, block_size=self.block_size, unknowns_per_node=unknowns_per_node, **addresses)


def _torch_arrays(torch: Any, A: Any) -> tuple[Any, Any, Any]:
    if A.layout != torch.sparse_bsr:
        A = A.to_sparse_csr()
    return A.values(), A.col_indices(), A.crow_indices()


def _scipy_arrays(A: Any) -> tuple[Any, Any, Any]:
    if A.format != "bsr" or A.blocksize[0] != A.blocksize[1]:
        A = A.tocsr()
    return A.data, A.indices, A.indptr


def rows_of(A: Any) -> Rows:
    if isinstance(A, tuple) and len(A) == 3:
        arrays, width = A, None
    elif not hasattr(A, "tocsr") and not hasattr(A, "to_sparse_csr"):
        raise ValueError(f"A must be a sparse matrix or (values, columns, offsets), not {type(A).__name__}")
    elif len(A.shape) != 2:
        raise ValueError(f"A must have two dimensions, not {len(A.shape)}")
    else:
        arrays = _scipy_arrays(A) if hasattr(A, "tocsr") else _torch_arrays(library_of(A), A)
        width = A.shape[1]
    values = buffer_of("A", arrays[0], REALS)
    columns = buffer_of("A's columns", arrays[1], INDICES)
    offsets = buffer_of("A's offsets", arrays[2], INDICES)
    rows = Rows(values, columns, offsets, width)
    if values.shape not in ((columns.size,), (columns.size, rows.block_size, rows.block_size)) or not rows.block_size:
        raise ValueError(f"A's values have shape {values.shape}, not a number or square block for each column index")
    if not offsets.size:
        raise ValueError("A's offsets are empty; there must be one more than rows")
    return rows

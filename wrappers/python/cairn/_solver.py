"""The solver."""

import json
import os
from collections.abc import Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

import numpy as np

from ._arrays import Buffer, buffer_of, empty_like, library_of
from ._errors import ArgumentError, ConfigError, NotConverged
from ._handle import Handle
from ._library import CAIRN_DIALECT, DETECT_DIALECT, DEVICES, ContextOptions, lib
from ._matrices import Rows, rows_of
from ._result import Result, read_result

if TYPE_CHECKING:
    from mpi4py.MPI import Intracomm
    from scipy.sparse.linalg import LinearOperator

# Arrays and matrices come from libraries that need not be installed.
Array: TypeAlias = Any
Matrix: TypeAlias = Any
Config: TypeAlias = str | Mapping[str, Any] | os.PathLike[str] | None
Setting: TypeAlias = str | int | float


class Solver:
    """Solves with one matrix many times. With `comm`, each rank passes its own rows, and each method is collective.

    A is a sparse matrix of SciPy, CuPy or PyTorch, or (values, columns, offsets); it is copied. `config` and
    `settings` are as for `configure`. The three tables have a row for each node (`coordinates`) or each row of A.
    """

    def __init__(
        self,
        A: Matrix,
        config: Config = None,
        *,
        comm: "Intracomm | None" = None,
        device: Literal["auto", "cpu", "gpu"] = "auto",
        gpu: int | None = None,
        threads: int = 0,
        unknowns_per_node: int = 0,
        coordinates: Array = None,
        near_null_space: Array = None,
        null_space: Array = None,
        **settings: Setting,
    ) -> None:
        if device not in DEVICES:
            raise ArgumentError(f"device must be one of {DEVICES}, not {device!r}")
        if comm is not None and not hasattr(comm, "py2f"):
            raise ArgumentError(f"comm must be an mpi4py communicator, not {type(comm).__name__}")
        self._handle = Handle(comm, ContextOptions(DEVICES.index(device), gpu is not None, gpu or 0, threads))
        self._comm, self._unknowns_per_node, self._rows = comm, unknowns_per_node, 0
        try:
            self.configure(config, **settings)
            self._set_matrix(A)
            self.update(coordinates=coordinates, near_null_space=near_null_space, null_space=null_space)
        except BaseException:
            self.close()
            raise

    def configure(self, config: Config = None, **settings: Setting) -> None:
        """Adds configuration text, a mapping or the file at a `Path`, then settings such as `tolerance=1e-10`."""
        with self._handle.held():
            if isinstance(config, os.PathLike):
                self._handle.call(lib.cairn_configure_file, os.fsencode(config), DETECT_DIALECT)
            elif isinstance(config, Mapping):
                self.configure(json.dumps(dict(config), default=np.generic.item))
            elif isinstance(config, str):
                self._handle.call(lib.cairn_configure, config.encode(), DETECT_DIALECT)
            elif config is not None:
                raise ArgumentError(f"config must be text, a mapping or a path, not {type(config).__name__}")
            if settings:
                text = "\n".join(f"{name}={value}" for name, value in settings.items())
                self._handle.call(lib.cairn_configure, text.encode(), CAIRN_DIALECT)

    def update(
        self, A: Matrix = None, *, coordinates: Array = None, near_null_space: Array = None, null_space: Array = None
    ) -> None:
        """Replaces what is given, and keeps the rest and the configuration. The next solve sets up again."""
        with self._handle.held():
            if A is not None:
                self._set_matrix(A)
            self._set_table(lib.cairn_set_coordinates, "coordinates", coordinates, by_column=False)
            self._set_table(lib.cairn_set_near_null_space, "near_null_space", near_null_space, by_column=True)
            self._set_table(lib.cairn_set_null_space, "null_space", null_space, by_column=True)

    def setup(self) -> None:
        """Builds the hierarchy now, and not in the first solve."""
        with self._handle.held():
            self._handle.call(lib.cairn_setup)

    def solve(self, b: Array, x0: Array = None, *, out: Array = None) -> Array:
        """Returns x, as doubles in an array like b or in `out`, starting from `x0` or zero. May raise NotConverged."""
        return self._apply(lib.cairn_solve_from_zero if x0 is None else lib.cairn_solve, b, x0, out)

    def precondition(self, b: Array, *, out: Array = None) -> Array:
        """Applies the preconditioner once: by default, one multigrid cycle."""
        return self._apply(lib.cairn_precondition, b, None, out)

    def aspreconditioner(self) -> "LinearOperator":
        """`precondition`, as the M of SciPy's Krylov methods. They need it linear, so it is made double."""
        from scipy.sparse.linalg import LinearOperator

        with suppress(ConfigError):  # a root with no preconditioner is itself applied
            self.configure("preconditioner.precision=DOUBLE")
        return LinearOperator((self._rows, self._rows), matvec=self.precondition, dtype=np.float64)

    @property
    def result(self) -> Result:
        """A copy of the figures of the last solve and of the hierarchy."""
        with self._handle.held() as solver:
            return read_result(solver)

    @property
    def device(self) -> str:
        """Where the solver computes: "cpu" or "gpu"."""
        return DEVICES[int(self._handle.info.device)]

    def close(self) -> None:
        """Frees the solver now, and not when it is collected."""
        self._handle.close()

    def __enter__(self) -> "Solver":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _reachable(self, name: str, buffer: Buffer) -> Buffer:
        if buffer.on_device and not self._handle.info.built_with_cuda:
            raise ValueError(f"{name} is on a GPU, but this Cairn was built without CUDA")
        return buffer

    def _vector(self, name: str, array: Array) -> Buffer:
        vector = self._reachable(name, buffer_of(name, array))
        if vector.shape not in ((self._rows,), (self._rows, 1)):
            raise ValueError(f"{name} has shape {vector.shape}, but must be one vector of {self._rows} numbers")
        return vector

    def _apply(self, function: Any, b: Array, x0: Array, out: Array) -> Array:
        with self._handle.held():
            with self._handle.agreed():
                rhs = self._vector("b", b)
                x = self._vector("out", empty_like(rhs) if out is None else out)
                if out is not None and (x.array is not out or not x.writable):
                    raise ValueError("out must be a writable, contiguous array of float64")
                if x0 is not None and x0 is not out:
                    guess = self._vector("x0", x0)
                    if rhs.size and x.address == rhs.address:
                        raise ValueError("out cannot be b when there is an x0")
                    self._copy(x.address, guess.address, 8 * x.size)
            try:
                self._handle.call(function, rhs.address, x.address)
            except NotConverged as failure:
                failure.x, failure.result = x.array, self.result
                raise
            return x.array

    def _copy(self, to: int, source: int, size: int) -> None:
        self._handle.check_context(lib.cairn_copy(self._handle.context, to, source, size))

    def _check_arrays(self, rows: Rows) -> None:
        """The C API takes the arrays' lengths on trust."""
        for buffer in (rows.values, rows.columns, rows.offsets):
            self._reachable("A", buffer)
        end = np.zeros(1, rows.offsets.dtype)
        self._copy(end.ctypes.data, rows.offsets.address + (rows.offsets.size - 1) * end.itemsize, end.itemsize)
        if end[0] > rows.columns.size:
            raise ValueError(f"A's offsets end at {end[0]}, but it has {rows.columns.size} entries")

    def _set_matrix(self, A: Matrix) -> None:
        with self._handle.agreed():
            rows = rows_of(A)
            self._check_arrays(rows)
            csr = rows.as_csr(self._unknowns_per_node)
        height = rows.height if self._comm is None else self._comm.allreduce(rows.height)
        with self._handle.agreed():
            if rows.width not in (None, height):
                raise ValueError(f"A must be square, but has {height} rows in all and {rows.width} columns")
        with self._handle.uninterrupted():  # or a new matrix could be left with the old size
            self._handle.check(lib.cairn_set_a(self._handle.solver, csr))
            self._rows = rows.height

    def _set_table(self, function: Any, name: str, array: Array, by_column: bool) -> None:
        if array is None:
            return
        with self._handle.agreed():
            table = self._reachable(name, buffer_of(name, array))
            if len(table.shape) not in (1, 2):
                raise ValueError(f"{name} must have one or two dimensions, not shape {table.shape}")
            rows, columns = (*table.shape, 1)[:2]
            if by_column and columns > 1:
                if library_of(array) is None:
                    raise ValueError(f"{name} with several vectors must come from NumPy, CuPy or PyTorch")
                table = buffer_of(name, table.array.T)
        self._handle.call(function, rows, columns, table.address)


def solve(A: Matrix, b: Array, x0: Array = None, **options: Any) -> Array:
    """Returns the x with A x = b. The options are those of `Solver`."""
    with Solver(A, **options) as solver:
        return solver.solve(b, x0)

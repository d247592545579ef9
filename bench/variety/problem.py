"""What a problem is, and the random fields and boundary conditions that the families share."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import scipy.sparse as sp

Array: TypeAlias = np.ndarray[Any, Any]
Matrix: TypeAlias = sp.csr_array
Random: TypeAlias = np.random.Generator
Field: TypeAlias = Callable[[Array], Array]


@dataclass
class Problem:
    matrix: Matrix
    rhs: Array
    solution: Array | None = None
    block_size: int = 1
    coords: Array | None = None
    near_nullspace: Array | None = None
    nullspace: Array | None = None
    undeclared_nullspace: Array | None = None  # withheld from the solver
    symmetric: bool = True
    may_stop: bool = False


# Makes a problem of roughly the given number of rows.
Builder: TypeAlias = Callable[[Random, int], Problem]


def with_solution(matrix: Matrix, solution: Array, **traits: Any) -> Problem:
    return Problem(matrix, matrix @ solution, solution, **traits)


def log_uniform(rng: Random, low: float, high: float, count: int) -> Array:
    return np.exp(rng.uniform(np.log(low), np.log(high), count))


def direction(rng: Random, dim: int) -> Array:
    """A unit vector well away from every axis."""
    vector: Array = rng.uniform(0.3, 1, dim) * rng.choice([-1, 1], dim)
    vector /= np.linalg.norm(vector)
    return vector


def smooth_field(rng: Random, dim: int, waves: float = 1) -> Field:
    """A function of zero mean and unit variance, with about this many waves per unit length."""
    modes = 16
    wavenumbers = rng.normal(0, 2 * np.pi * waves / np.sqrt(dim), (dim, modes))
    phases = rng.uniform(0, 2 * np.pi, modes)
    return lambda points: np.cos(points @ wavenumbers + phases).sum(axis=-1) * np.sqrt(2 / modes)


def sample(rng: Random, points: Array, waves: float = 1) -> Array:
    """A smooth field at the points, with the waves counted across their bounding box."""
    return smooth_field(rng, points.shape[1], waves)(points / np.ptp(points, axis=0))


def counts_for(total: float, proportions: Sequence[float]) -> list[int]:
    """Counts in the given proportions whose product is near the total."""
    unit = (total / np.prod(proportions)) ** (1 / len(proportions))
    return [max(2, round(unit * share)) for share in proportions]


def uniform_axes(counts: Sequence[int], lengths: Sequence[float] = (1, 1, 1)) -> list[Array]:
    return [np.linspace(0, length, count + 1) for count, length in zip(counts, lengths, strict=False)]


def graded_axis(count: int, ratio: float) -> Array:
    """Points on [0, 1] whose spacing grows geometrically, by the ratio in all."""
    points: Array = np.append(0, np.cumsum(np.geomspace(1, ratio, count)))
    points /= points[-1]
    return points


def lattice(axes: Sequence[Array]) -> Array:
    return np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1).reshape(-1, len(axes))


def assemble(blocks: Array, rows: Array, columns: Array, shape: tuple[int, int]) -> Matrix:
    """Sums blocks[e] into rows[e] x columns[e]. Entries that come out zero stay stored."""
    i, j = np.broadcast_arrays(rows.astype(np.int32)[:, :, None], columns.astype(np.int32)[:, None, :])
    return sp.coo_array((blocks.ravel(), (i.ravel(), j.ravel())), shape=shape).tocsr()


def unknowns_of(nodes: Array, per_node: int) -> Array:
    """The interleaved unknowns of each row of nodes."""
    unknowns: Array = nodes[..., None] * per_node + np.arange(per_node)
    return unknowns.reshape(len(nodes), -1)


def eliminate(matrix: Matrix, fixed: Array) -> Matrix:
    return matrix[~fixed][:, ~fixed]


def identity_rows(matrix: Matrix, fixed: Array) -> Matrix:
    """Clears the fixed rows and columns in place of removing them, and leaves the zeros stored."""
    entries = matrix.tocoo()
    values = np.where(fixed[entries.row] | fixed[entries.col], entries.row == entries.col, entries.data)
    return sp.csr_array((values, (entries.row, entries.col)), shape=matrix.shape)


def scaled(matrix: Matrix, left: Array, right: Array | None = None) -> Matrix:
    result = sp.diags_array(left) @ matrix
    return (result if right is None else result @ sp.diags_array(right)).tocsr()

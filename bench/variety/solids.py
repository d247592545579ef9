"""Linear elasticity in SI units. A name that ends in _bare gives the block size but no coordinates or modes."""

from dataclasses import replace
from functools import partial

import fem
import numpy as np
import scipy.sparse as sp
from problem import (
    Array,
    Builder,
    Problem,
    Random,
    counts_for,
    direction,
    eliminate,
    identity_rows,
    sample,
    uniform_axes,
    with_solution,
)

STEEL = 2.1e11


def weight(rng: Random, mesh: fem.Mesh) -> Array:
    return np.outer(fem.load(mesh, 7.7e4 * (1 + 0.3 * sample(rng, mesh.centres))), direction(rng, mesh.dim)).ravel()


def clamped(rng: Random, mesh: fem.Mesh, young: Array | float, poisson: Array | float) -> Problem:
    """Held at x = 0, with those nodes removed."""
    held = mesh.points[:, 0] < 1e-12
    fixed = np.repeat(held, mesh.dim)
    matrix = eliminate(fem.elasticity(mesh, young, poisson), fixed)
    return Problem(matrix, weight(rng, mesh)[~fixed], block_size=mesh.dim, coords=mesh.points[~held])


def brick(rng: Random, rows: int) -> fem.Mesh:
    lengths = list(rng.uniform(1, 2, 3))
    return fem.box_mesh(rng, uniform_axes(counts_for(rows / 3, lengths), lengths))


def plate(rng: Random, rows: int) -> Problem:
    """Three layers of elements, 100 to 200 times as wide as it is thick."""
    lengths = [1, rng.uniform(0.7, 1.3), 1 / rng.uniform(100, 200)]
    mesh = fem.box_mesh(rng, uniform_axes([*counts_for(rows / 12, lengths[:2]), 3], lengths), jitter=0)
    return clamped(rng, mesh, STEEL, rng.uniform(0.25, 0.35))


def cantilever(rng: Random, rows: int) -> Problem:
    lengths = [rng.uniform(40, 80), 1, rng.uniform(1, 1.5)]
    counts = counts_for(rows / 4, [lengths[0] / 2, *lengths[1:]])
    return clamped(rng, fem.box_mesh(rng, uniform_axes(counts, lengths)), STEEL, rng.uniform(0.25, 0.35))


def rubber(rng: Random, rows: int, poisson: float) -> Problem:
    return clamped(rng, brick(rng, rows), 1e7, poisson)


def plane_strain(rng: Random, rows: int) -> Problem:
    """Quadratic triangles, with the held nodes left in as identity rows."""
    mesh = fem.quadratic(fem.delaunay_mesh(rng, counts_for(rows / 8, [1, 1]), rng.uniform(0, 0.5)))
    fixed = np.repeat(mesh.points[:, 0] == 0, 2)
    matrix = fem.elasticity(mesh, 3e10 * np.exp(0.5 * sample(rng, mesh.centres)), rng.uniform(0.2, 0.4))
    return Problem(identity_rows(matrix, fixed), weight(rng, mesh) * ~fixed, block_size=2, coords=mesh.points)


def two_materials(rng: Random, rows: int) -> Problem:
    """Lumps of steel in a polymer, on Delaunay tetrahedra."""
    mesh = fem.delaunay_mesh(rng, counts_for(rows / 3, [1, 1, 1]))
    steel = sample(rng, mesh.centres, 2.5) > 0.8
    young = np.where(steel, STEEL, STEEL / 10 ** rng.uniform(2.5, 3.5))
    return clamped(rng, mesh, young, np.where(steel, 0.3, 0.4))


def floating(rng: Random, rows: int) -> Problem:
    mesh = brick(rng, rows)
    modes, rhs = fem.rigid_body_modes(mesh.points), weight(rng, mesh)
    rhs -= modes @ np.linalg.lstsq(modes, rhs)[0]
    return Problem(fem.elasticity(mesh, STEEL, 0.3), rhs, block_size=3, coords=mesh.points, nullspace=modes)


def penalty(rng: Random, rows: int) -> Problem:
    """Nonzero displacements imposed by a huge diagonal, so that those rows make up nearly all of norm(b)."""
    mesh = brick(rng, rows)
    matrix = fem.elasticity(mesh, STEEL, 0.3)
    springs = 10 ** rng.uniform(10, 16) * matrix.diagonal().max() * np.repeat(mesh.points[:, 0] < 1e-12, 3)
    displacement = 1e-3 * np.column_stack([sample(rng, mesh.points) for _ in range(3)]).ravel()
    return with_solution(matrix + sp.diags_array(springs), displacement, block_size=3, coords=mesh.points)


def rollers(rng: Random, rows: int) -> Problem:
    """Three planes of symmetry with the normal displacements removed, which leaves nodes of 1, 2 and 3 unknowns."""
    mesh = brick(rng, rows)
    fixed = (mesh.points < 1e-12).ravel()
    matrix = eliminate(fem.elasticity(mesh, STEEL, rng.uniform(0.25, 0.35)), fixed)
    return Problem(matrix, weight(rng, mesh)[~fixed], near_nullspace=fem.rigid_body_modes(mesh.points)[~fixed])


def bare(rng: Random, rows: int, build: Builder) -> Problem:
    return replace(build(rng, rows), coords=None)


def with_modes(rng: Random, rows: int, build: Builder) -> Problem:
    problem = build(rng, rows)
    assert problem.coords is not None
    return replace(problem, coords=None, near_nullspace=fem.rigid_body_modes(problem.coords))


PROBLEMS: dict[str, tuple[Builder, int]] = {
    "solid_plate": (plate, 30_000),
    "solid_cantilever": (cantilever, 25_000),
    "solid_cantilever_bare": (partial(bare, build=cantilever), 25_000),
    "solid_poisson49": (partial(rubber, poisson=0.49), 22_000),
    "solid_poisson499": (partial(rubber, poisson=0.499), 22_000),
    "solid_plane_strain": (plane_strain, 50_000),
    "solid_plane_strain_bare": (partial(bare, build=plane_strain), 50_000),
    "solid_two_materials": (partial(with_modes, build=two_materials), 25_000),
    "solid_two_materials_bare": (partial(bare, build=two_materials), 25_000),
    "solid_floating": (floating, 22_000),
    "solid_penalty": (penalty, 22_000),
    "solid_rollers": (rollers, 22_000),
}

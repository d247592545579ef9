"""Scalar diffusion: awkward meshes, high order, discontinuous elements, jumps and scalings."""

from dataclasses import replace
from functools import partial
from math import comb

import dg
import fem
import numpy as np
import scipy.sparse as sp
from problem import (
    Array,
    Builder,
    Problem,
    Random,
    counts_for,
    eliminate,
    graded_axis,
    identity_rows,
    log_uniform,
    sample,
    scaled,
    uniform_axes,
    with_solution,
)
from volumes import Grid

JUMP = 1e9


def poisson(rng: Random, mesh: fem.Mesh, fixed: Array | None = None) -> Problem:
    if fixed is None:
        fixed = np.asarray(fem.on_boundary(mesh.points).any(axis=1))
    matrix = fem.stiffness(mesh, np.exp(0.3 * sample(rng, mesh.centres)))
    return Problem(eliminate(matrix, fixed), fem.load(mesh, 1 + sample(rng, mesh.centres))[~fixed])


def stretched(rng: Random, rows: int, thin_axes: int, jitter: float) -> Problem:
    """Insulated but for one end, so that the boundary does not hold down the thin directions."""
    lengths = np.ones(3)
    lengths[:thin_axes] /= log_uniform(rng, 100, 1000, 1)
    lengths = rng.permutation(lengths)
    mesh = fem.box_mesh(rng, uniform_axes(counts_for(rows, [1, 1, 1]), list(lengths)), jitter=jitter)
    return poisson(rng, mesh, mesh.points[:, lengths.argmax()] == 0)


def boundary_layer(rng: Random, rows: int, dim: int) -> Problem:
    """Layers graded towards a wavy, insulated wall, as in a pressure equation."""
    counts = counts_for(rows, [1] * dim)
    axes = [*uniform_axes(counts[:-1]), graded_axis(counts[-1], 10 ** rng.uniform(3.5, 4.5))]
    flat = fem.box_mesh(rng, axes, jitter=0)
    points = flat.points.copy()
    points[:, -1] += 0.04 * sample(rng, points[:, :-1]) * (1 - points[:, -1])
    return poisson(rng, replace(flat, points=points), flat.points[:, 0] == 0)


def delaunay(rng: Random, rows: int, dim: int) -> Problem:
    return poisson(rng, fem.delaunay_mesh(rng, counts_for(rows, [1] * dim), rng.uniform(0.7, 1.3)))


def lagrange(rng: Random, rows: int, dim: int, order: int) -> Problem:
    axes = uniform_axes(counts_for(rows / order**dim, [1] * dim), list(rng.uniform(1, 1.5, dim)))
    mesh = fem.box_mesh(rng, axes, order)
    fixed = np.asarray(fem.on_boundary(mesh.points).any(axis=1))
    matrix = fem.stiffness(mesh, np.exp(0.3 * sample(rng, mesh.centres)))
    return Problem(identity_rows(matrix, fixed), fem.load(mesh, 1 + sample(rng, mesh.centres)) * ~fixed)


def quadratic_triangles(rng: Random, rows: int) -> Problem:
    return poisson(rng, fem.quadratic(fem.delaunay_mesh(rng, counts_for(rows / 4, [1, 1]), rng.uniform(0, 0.5))))


def discontinuous(rng: Random, rows: int, dim: int, order: int, blocks: bool, modal: bool = False) -> Problem:
    per_cell = comb(dim + order, dim)
    counts = counts_for(rows / per_cell / (2 if dim == 2 else 6), [1] * dim)
    space = dg.Space(fem.split_box_mesh(rng, uniform_axes(counts, list(rng.uniform(1, 1.5, dim)))), order)
    mesh = space.mesh
    matrix, rhs = dg.interior_penalty(space, rng.uniform(1.5, 3)), fem.load(mesh, 1 + sample(rng, mesh.centres))
    if modal:
        # An orthonormal basis, in which a constant function is not a constant vector.
        monomials = fem.monomials(mesh.element.nodes, mesh.element.powers)
        _, triangle = np.linalg.qr(np.sqrt(mesh.element.weights)[:, None] * mesh.values @ monomials)
        basis = sp.kron(sp.eye_array(len(mesh.cells)), monomials @ np.linalg.inv(triangle), format="csr")
        matrix, rhs = (basis.T @ matrix @ basis).tocsr(), basis.T @ rhs
    return Problem(matrix, rhs, block_size=per_cell if blocks else 1)


def known_field(rng: Random, points: Array) -> Array:
    return np.asarray(2 + sample(rng, points) + 0.01 * rng.normal(size=len(points)))


def in_inclusions(rng: Random, points: Array) -> Array:
    """Balls that stay clear of the boundary of the unit box."""
    inside = np.zeros(len(points), dtype=bool)
    for radius in rng.uniform(0.03, 0.08, 20 if points.shape[1] == 2 else 60):
        centre = rng.uniform(radius + 0.08, 0.92 - radius, points.shape[1])
        inside |= np.linalg.norm(points - centre, axis=1) < radius
    return inside


def checkerboard(rng: Random, rows: int) -> Problem:
    """Finite volumes, in which the stiff blocks do not touch."""
    grid = Grid(uniform_axes(counts_for(rows, [1, 1, 1])))
    stiff = np.floor(grid.centres * rng.integers(4, 9, 3) + rng.uniform(0, 1, 3)).sum(axis=1) % 2 == 0
    matrix = grid.diffusion(grid.transmissibility(np.where(stiff, JUMP, 1)))
    return with_solution(matrix, known_field(rng, grid.centres))


def inclusions(rng: Random, rows: int, dim: int) -> Problem:
    mesh = fem.split_box_mesh(rng, uniform_axes(counts_for(rows, [1] * dim)))
    matrix = fem.stiffness(mesh, np.where(in_inclusions(rng, mesh.centres), JUMP, 1))
    fixed = np.asarray(fem.on_boundary(mesh.points).any(axis=1))
    return with_solution(eliminate(matrix, fixed), known_field(rng, mesh.points[~fixed]))


def driven_inclusions(rng: Random, rows: int) -> Problem:
    """A potential drop across the box. Here b is small, so rounding in the stiff rows limits the residual."""
    grid = Grid(uniform_axes(counts_for(rows, [1, 1, 1])))
    weights = grid.transmissibility(np.where(in_inclusions(rng, grid.centres), JUMP, 1))
    weights *= grid.interior | (grid.normals[:, 0] != 0)
    return Problem(grid.diffusion(weights), grid.divergence @ (weights * (grid.normals[:, 0] < 0)))


def unit_diagonal(rng: Random, rows: int, build: Builder) -> Problem:
    problem = build(rng, rows)
    factors = 1 / problem.matrix.diagonal()
    return replace(problem, matrix=scaled(problem.matrix, factors), rhs=factors * problem.rhs, symmetric=False)


def rescaled_laplacian(rng: Random, rows: int, low: float, high: float) -> Problem:
    grid = Grid(uniform_axes(counts_for(rows, [1, 1, 1])))
    factors = log_uniform(rng, low, high, grid.size)
    matrix = scaled(grid.diffusion(grid.transmissibility()), factors, factors)
    return with_solution(matrix, known_field(rng, grid.centres) / factors)


PROBLEMS: dict[str, tuple[Builder, int]] = {
    "stretched_flat": (partial(stretched, thin_axes=1, jitter=0), 40_000),
    "stretched_needle": (partial(stretched, thin_axes=2, jitter=0), 40_000),
    "stretched_jittered": (partial(stretched, thin_axes=1, jitter=0.1), 40_000),
    "boundary_layer2d": (partial(boundary_layer, dim=2), 60_000),
    "boundary_layer3d": (partial(boundary_layer, dim=3), 40_000),
    "delaunay2d": (partial(delaunay, dim=2), 60_000),
    "delaunay3d": (partial(delaunay, dim=3), 30_000),
    "order_q2_3d": (partial(lagrange, dim=3, order=2), 27_000),
    "order_q3_3d": (partial(lagrange, dim=3, order=3), 20_000),
    "order_q4_2d": (partial(lagrange, dim=2, order=4), 40_000),
    "order_p2_2d": (quadratic_triangles, 60_000),
    "dg1_2d": (partial(discontinuous, dim=2, order=1, blocks=True), 50_000),
    "dg1_2d_bare": (partial(discontinuous, dim=2, order=1, blocks=False), 50_000),
    "dg2_2d": (partial(discontinuous, dim=2, order=2, blocks=True), 40_000),
    "dg2_2d_bare": (partial(discontinuous, dim=2, order=2, blocks=False), 40_000),
    "dg2_2d_modal": (partial(discontinuous, dim=2, order=2, blocks=True, modal=True), 40_000),
    "dg1_3d": (partial(discontinuous, dim=3, order=1, blocks=True), 40_000),
    "dg2_3d": (partial(discontinuous, dim=3, order=2, blocks=True), 20_000),
    "jump_checkerboard": (checkerboard, 64_000),
    "jump_checkerboard_rowscaled": (partial(unit_diagonal, build=checkerboard), 64_000),
    "jump_inclusions2d": (partial(inclusions, dim=2), 60_000),
    "jump_inclusions3d": (partial(inclusions, dim=3), 50_000),
    "jump_inclusions3d_rowscaled": (partial(unit_diagonal, build=partial(inclusions, dim=3)), 50_000),
    "jump_driven": (driven_inclusions, 64_000),
    "scaled_mild": (partial(rescaled_laplacian, low=0.3, high=3), 64_000),
    "scaled_wild": (partial(rescaled_laplacian, low=1e-3, high=1e3), 64_000),
}

"""Checks the assembly without Cairn: the forms against exact answers, and each problem by a direct solve."""

from collections.abc import Iterator

import catalogue
import coupled
import dg
import fem
import numpy as np
import scipy.sparse as sp
import transport
from judge import ERROR_TOLERANCE, ROUNDING_TOLERANCE
from problem import Array, Matrix, Problem, Random, eliminate, scaled, uniform_axes
from scipy.linalg import qr
from scipy.sparse.linalg import eigsh, splu
from volumes import Grid, derivative

SMALL = 1500

# What was measured, its value, and the most that it may be.
Measure = tuple[str, float, float]


def relative(difference: Array, reference: Array) -> float:
    return float(np.linalg.norm(difference) / np.linalg.norm(reference))


def eigenvalue_error(stiffness: Matrix, mass: Matrix, dim: int) -> float:
    """Against the lowest eigenvalue of the Dirichlet Laplacian on the unit box."""
    return float(abs(eigsh(stiffness.tocsc(), 1, mass, sigma=0)[0][0] / (dim * np.pi**2) - 1))


def element_measures(rng: Random, dim: int) -> Iterator[Measure]:
    axes = uniform_axes([4] * dim)
    simplices = fem.split_box_mesh(rng, axes)
    meshes = {f"Q{order}": fem.box_mesh(rng, axes, order) for order in (1, 2, 3)}
    meshes |= {"P1": fem.delaunay_mesh(rng, [6] * dim, 1), "P2": fem.quadratic(simplices)}
    for name, mesh in meshes.items():
        slope = rng.normal(size=(dim, dim))
        strain, displacement = (slope + slope.T) / 2, (mesh.points @ slope).ravel()
        exact = np.trace(strain) ** 2 + 2 * (strain**2).sum()  # both Lame constants are 1
        energy = displacement @ fem.elasticity(mesh, 2.5, 0.25) @ displacement
        yield f"{name} strain energy", abs(energy / exact - 1), 1e-10
        if name != "P1":
            fixed = np.asarray(fem.on_boundary(mesh.points).any(axis=1))
            error = eigenvalue_error(eliminate(fem.stiffness(mesh), fixed), eliminate(fem.mass(mesh), fixed), dim)
            yield f"{name} eigenvalue", error, {"Q1": 0.1, "Q2": 2e-3, "Q3": 2e-5, "P2": 0.02}[name]

    space, wind = dg.Space(simplices, 2), rng.uniform(0.5, 1, dim)
    yield "DG eigenvalue", eigenvalue_error(dg.interior_penalty(space, 1.5), fem.mass(space.mesh), dim), 0.02
    advection = dg.upwind_advection(space, lambda points: np.broadcast_to(wind, points.shape))
    ramp = space.mesh.points[:, 0]
    yield "DG advection", abs((advection @ ramp).sum() / (wind[0] + wind[1:].sum() / 2) - 1), 1e-10


def volume_measures(rng: Random, dim: int) -> Iterator[Measure]:
    grid = Grid(uniform_axes([10] * dim))
    error = eigenvalue_error(grid.diffusion(grid.transmissibility()), sp.diags_array(grid.volumes), dim)
    yield "volumes eigenvalue", error, 0.01
    grid, flow = transport.grid_and_flow(rng, SMALL, dim, "recirculating")
    yield "vortex divergence", relative(grid.divergence @ (flow * grid.interior), flow), 1e-12

    state = rng.normal(size=(grid.size, 1))
    jacobian, value = grid.linearise(state, lambda u: u**2, lambda left, right: left * (left + 2 * right))
    yield "Jacobian of a quadratic", relative(jacobian @ state.ravel() - 2 * value, value), 1e-12

    supersonic, normal = np.array([[1, *[30] * dim, 450 * dim + 2.0]]), np.eye(dim)[:1]
    downstream = derivative(lambda right: coupled.roe_flux(supersonic, right, normal), supersonic)
    upstream = derivative(lambda left: coupled.roe_flux(left, supersonic, normal), supersonic)
    yield "Roe upwinding", relative(downstream, upstream), 1e-5


def problem_measures(problem: Problem) -> Iterator[Measure]:
    matrix, rhs = problem.matrix, problem.rhs
    pinned = np.zeros(len(rhs), dtype=bool)
    for vectors in problem.nullspace, problem.undeclared_nullspace:
        if vectors is not None:
            yield "null", relative(matrix @ vectors, abs(matrix) @ abs(vectors)), 1e-13
            pinned[qr(vectors.T, mode="economic", pivoting=True)[2][: vectors.shape[1]]] = True
    regular = eliminate(matrix, pinned)
    factors = 1 / np.sqrt(abs(regular).max(axis=1).toarray().ravel())
    balanced = scaled(regular, factors, factors)
    if problem.symmetric:
        yield "asymmetry", abs(balanced - balanced.T).max(), 1e-13
        negative = int((np.linalg.eigvalsh(balanced.toarray()) < 0).sum())
        yield ("definite", negative == 0, 0) if problem.may_stop else ("negative", negative, 0)
    x = np.zeros(len(rhs))
    x[~pinned] = factors * splu(balanced.tocsc()).solve(factors * rhs[~pinned])
    yield "residual", relative(rhs - matrix @ x, rhs), ROUNDING_TOLERANCE / 10
    if problem.solution is not None:
        yield "error", abs(x - problem.solution).max() / abs(problem.solution).max(), ERROR_TOLERANCE / 10


def report(name: str, measures: list[Measure]) -> bool:
    words = [f"{label} {value:.1g}" + ("" if value <= limit else " FAIL") for label, value, limit in measures]
    print(f"{name:<38} {', '.join(words)}", flush=True)
    return all(value <= limit for _, value, limit in measures)


def check(names: list[str], seed: int) -> bool:
    rng = np.random.default_rng(seed)
    passed = [report(f"forms{dim}d", [*element_measures(rng, dim), *volume_measures(rng, dim)]) for dim in (2, 3)]
    for name in names:
        problem, again, other = (catalogue.build(name, each, SMALL) for each in (seed, seed, seed + 1))
        seeding = [
            ("unrepeatable", float(not np.array_equal(problem.matrix.data, again.matrix.data)), 0.0),
            ("unseeded", float(np.array_equal(problem.matrix.data, other.matrix.data)), 0.0),
        ]
        passed.append(report(name, [*problem_measures(problem), *(fault for fault in seeding if fault[1])]))
    return all(passed)

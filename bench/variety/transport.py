"""Advection with diffusion. The cell Peclet number is the greatest speed times the spacing over the diffusivity."""

import itertools
from functools import partial

import dg
import fem
import numpy as np
import scipy.sparse as sp
from problem import (
    Array,
    Builder,
    Field,
    Problem,
    Random,
    counts_for,
    direction,
    sample,
    scaled,
    smooth_field,
    uniform_axes,
)
from volumes import Grid


def oblique(rng: Random, dim: int, spacing: float) -> Field:
    wind = direction(rng, dim)
    return lambda points: np.broadcast_to(wind, points.shape)


def recirculating(rng: Random, dim: int, spacing: float) -> Field:
    """A lopsided vortex in the unit box: a curl by differences, so that no cell of this spacing gains or loses."""
    planes = list(itertools.combinations(range(dim), 2))
    strengths, distortion = direction(rng, len(planes)), smooth_field(rng, dim, 0.7)

    def potential(points: Array) -> Array:
        return np.asarray(np.sin(np.pi * points).prod(axis=-1) * np.exp(0.3 * distortion(points)))

    def wind(points: Array) -> Array:
        steps = np.eye(dim) * spacing / 2
        slopes = [(potential(points + step) - potential(points - step)) / spacing for step in steps]
        result = np.zeros_like(points)
        for strength, (first, second) in zip(strengths, planes, strict=True):
            result[..., first] += strength * slopes[second]
            result[..., second] -= strength * slopes[first]
        return result

    return wind


WINDS = {"oblique": oblique, "recirculating": recirculating}


def grid_and_flow(rng: Random, rows: int, dim: int, wind: str) -> tuple[Grid, Array]:
    """The flow through the faces, for a greatest speed of 1."""
    grid = Grid(uniform_axes(counts_for(rows, [1] * dim)))
    velocity = WINDS[wind](rng, dim, 1 / grid.counts[0])(grid.face_centres)
    return grid, grid.areas * (velocity * grid.normals).sum(axis=1) / np.linalg.norm(velocity, axis=1).max()


def upwind(rng: Random, rows: int, dim: int, wind: str, peclet: float) -> Problem:
    grid, flow = grid_and_flow(rng, rows, dim, wind)
    matrix = grid.upwind(flow) + grid.diffusion(grid.transmissibility(1 / (grid.counts[0] * peclet)))
    return Problem(matrix, grid.volumes * (1 + sample(rng, grid.centres)), symmetric=False)


def neumann(rng: Random, rows: int, dim: int, per_volume: bool) -> Problem:
    """A closed box, so rows sum to zero. So do columns, unless each row is divided by a varying capacity."""
    grid, flow = grid_and_flow(rng, rows, dim, "recirculating")
    diffusivity = np.exp(0.5 * sample(rng, grid.centres)) / (grid.counts[0] * rng.uniform(2, 20))
    matrix = grid.upwind(flow * grid.interior) + grid.diffusion(grid.transmissibility(diffusivity) * grid.interior)
    source = sample(rng, grid.centres)
    factors = np.exp(sample(rng, grid.centres, 2)) / grid.volumes if per_volume else np.ones(grid.size)
    rhs = factors * grid.volumes * (source - source.mean())
    return Problem(scaled(matrix, factors), rhs, undeclared_nullspace=np.ones((grid.size, 1)), symmetric=False)


def supg(rng: Random, rows: int) -> Problem:
    """Bilinear elements in a vortex with one hot wall. Dirichlet rows are replaced, and their columns kept."""
    counts = counts_for(rows, [1, 1])
    mesh, spacing = fem.box_mesh(rng, uniform_axes(counts)), 1 / counts[0]
    velocity = recirculating(rng, 2, spacing)(mesh.values @ mesh.points[mesh.cells])
    speed = np.linalg.norm(velocity, axis=-1, keepdims=True)
    diffusivity = speed.max() * spacing / rng.uniform(50, 200)
    delay = 1 / np.hypot(2 * speed / spacing, 12 * diffusivity / spacing**2)
    along_wind = np.einsum("eqai,eqi->eqa", mesh.gradients, velocity)
    advection = mesh.assemble((mesh.values + delay * along_wind).mT * mesh.weights[:, None] @ along_wind)
    fixed = np.asarray(fem.on_boundary(mesh.points).any(axis=1), dtype=float)
    matrix = scaled(advection + fem.stiffness(mesh, diffusivity), 1 - fixed) + sp.diags_array(fixed)
    return Problem(matrix, 1.0 * (mesh.points[:, 0] < 1e-12), symmetric=False)


def discontinuous(rng: Random, rows: int) -> Problem:
    """Steady advection with weak absorption and no diffusion, on linear triangles, in a wind that meanders."""
    counts = counts_for(rows / 6, [1, 1])
    space = dg.Space(fem.split_box_mesh(rng, uniform_axes(counts)), 1)
    drift, vortex = direction(rng, 2), recirculating(rng, 2, 1 / counts[0])
    matrix = dg.upwind_advection(space, lambda points: drift + 0.25 * vortex(points)) + fem.mass(space.mesh, 0.1)
    return Problem(matrix, fem.load(space.mesh, 1 + sample(rng, space.mesh.centres)), block_size=3, symmetric=False)


PROBLEMS: dict[str, tuple[Builder, int]] = {
    "transport_supg": (supg, 60_000),
    "transport_dg": (discontinuous, 50_000),
    "transport_neumann2d": (partial(neumann, dim=2, per_volume=False), 60_000),
    "transport_neumann3d_rowscaled": (partial(neumann, dim=3, per_volume=True), 60_000),
}
PROBLEMS |= {
    f"upwind{dim}d_{wind}-pe{peclet:g}-{size}": (partial(upwind, dim=dim, wind=wind, peclet=peclet), side**dim)
    for dim, sides in ((2, (80, 160, 320)), (3, (12, 24, 48)))
    for wind in WINDS
    for peclet in (0.1, 1, 10, 100, 1e4)
    for size, side in zip(("small", "medium", "large"), sides, strict=True)
}

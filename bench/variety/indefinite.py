"""What multigrid cannot be expected to solve. Stopping early with a reason is as good as converging."""

from functools import partial

import fem
import numpy as np
import scipy.sparse as sp
from problem import Builder, Problem, Random, assemble, counts_for, eliminate, sample, uniform_axes, unknowns_of
from volumes import Grid


def helmholtz(rng: Random, rows: int, dim: int, waves: float) -> Problem:
    """A point source in a closed box that is about this many wavelengths across."""
    mesh = fem.box_mesh(rng, uniform_axes(counts_for(rows, [1] * dim)))
    wavenumber = 2 * np.pi * waves * rng.uniform(0.9, 1.1) * np.exp(0.1 * sample(rng, mesh.centres))
    fixed = np.asarray(fem.on_boundary(mesh.points).any(axis=1))
    matrix = eliminate(fem.stiffness(mesh) - fem.mass(mesh, wavenumber**2), fixed)
    rhs = np.zeros(matrix.shape[0])
    rhs[rng.integers(len(rhs))] = 1
    return Problem(matrix, rhs, may_stop=True)


def stokes(rng: Random, rows: int) -> Problem:
    """Taylor-Hood triangles, with one open side to fix the level of the pressure."""
    linear = fem.split_box_mesh(rng, uniform_axes(counts_for(rows / 9, [1, 1]), [rng.uniform(1, 2), 1]))
    mesh = fem.quadratic(linear)
    velocities, pressures = mesh.points.size, len(linear.points)
    viscous = sp.kron(fem.stiffness(mesh, np.exp(0.5 * sample(rng, mesh.centres))), sp.eye_array(2), format="csr")
    tests = linear.element.values(mesh.element.points).T * mesh.weights[:, None]
    blocks = -tests @ mesh.gradients.reshape(*mesh.weights.shape, -1)
    divergence = assemble(blocks, linear.cells, unknowns_of(mesh.cells, 2), (pressures, velocities))
    matrix = sp.block_array([[viscous, divergence.T], [divergence, None]], format="csr")
    walls = fem.on_boundary(mesh.points)[:, 1] | (mesh.points[:, 0] == 0)
    fixed = np.append(np.repeat(walls, 2), np.zeros(pressures, dtype=bool))
    force = np.column_stack([fem.load(mesh, sample(rng, mesh.centres)) for _ in range(2)])
    return Problem(eliminate(matrix, fixed), np.append(force, np.zeros(pressures))[~fixed], may_stop=True)


def mixed_darcy(rng: Random, rows: int) -> Problem:
    """Lowest-order Raviart-Thomas fluxes on bricks, with a lumped mass matrix."""
    grid = Grid(uniform_axes(counts_for(rows / 4, [1, 1, 1])))
    resistance = sp.diags_array(1 / grid.transmissibility(np.exp(sample(rng, grid.centres, 3))))
    matrix = sp.block_array([[resistance, -grid.divergence.T], [-grid.divergence, None]], format="csr")
    rhs = np.append(np.zeros(len(grid.areas)), -grid.volumes * (1 + sample(rng, grid.centres)))
    return Problem(matrix, rhs, may_stop=True)


PROBLEMS: dict[str, tuple[Builder, int]] = {
    "helmholtz_mild": (partial(helmholtz, dim=3, waves=1.3), 40_000),
    "helmholtz_strong": (partial(helmholtz, dim=2, waves=16), 50_000),
    "saddle_stokes": (stokes, 40_000),
    "saddle_darcy": (mixed_darcy, 50_000),
}

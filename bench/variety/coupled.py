"""Newton systems of coupled equations: the exact Jacobian of a finite-volume residual, and minus that residual."""

from functools import partial

import numpy as np
import scipy.sparse as sp
from problem import (
    Array,
    Builder,
    Problem,
    Random,
    counts_for,
    direction,
    graded_axis,
    log_uniform,
    sample,
    uniform_axes,
)
from scipy.sparse.linalg import cg
from volumes import Grid

GRAVITY = 9.81
DAY = 86400
HEAT_RATIO = 1.4


def reservoir(rng: Random, rows: int, phases: int) -> Problem:
    """A fully implicit step of a water flood between two wells, in SI units.

    The unknowns are the pressure and the saturations of water and gas. The equations are the masses of water, oil and
    gas, in that order and not decoupled, so the scalar diagonal is of no use.
    """
    counts = counts_for(rows / phases, [3, 4, 1])
    grid = Grid(uniform_axes(counts, [20 * counts[0], 20 * counts[1], 2 * counts[2]]))
    rock = sample(rng, grid.centres, 4) + 0.3 * rng.normal(size=grid.size)
    permeability, pores = 1e-13 * np.exp(1.5 * rock), grid.volumes * np.clip(0.2 + 0.04 * rock, 0.02, 0.4)
    weights = grid.transmissibility(permeability) * grid.interior * np.where(grid.normals[:, 2], 0.1, 1)
    height, step = grid.centres[:, 2], rng.uniform(10, 60) * DAY

    reference_pressure, densities = 2e7, np.array([1000, 800, 150])[:phases]
    compressibilities = np.array([4e-10, 1.5e-9, 4e-8])[:phases]
    viscosities = np.array([5e-4, rng.uniform(1e-3, 5e-3), 2e-5])[:phases]

    column = np.arange(grid.size) // counts[2]
    injector, producer = (column == 0) * 2.5 * permeability, (column == column[-1]) * 2.5 * permeability
    hydrostatic = reference_pressure - 800 * GRAVITY * height
    drawdown = 5e6

    def saturations(state: Array) -> Array:
        return np.column_stack([state[:, 1], 1 - state[:, 1:].sum(axis=1), state[:, 2:]])

    def density(state: Array) -> Array:
        return np.asarray(densities * np.exp(compressibilities * (state[:, :1] - reference_pressure)))

    def mobility(state: Array) -> Array:
        mobile = saturations(state) - np.array([0.2, 0.15, 0.02])[:phases]
        return np.asarray(np.where(mobile.real > 0, mobile / 0.65, 0) ** 2 / viscosities)

    def flux(left: Array, right: Array) -> Array:
        head = (density(left) + density(right)) / 2 * GRAVITY * (height[grid.left] - height[grid.right])[:, None]
        drop = left[:, :1] - right[:, :1] + head
        carried = np.where(drop.real > 0, density(left) * mobility(left), density(right) * mobility(right))
        return np.asarray(weights[:, None] * carried * drop)

    def local(state: Array) -> Array:
        excess, mobilities = state[:, 0] - hydrostatic, mobility(state)
        outflow = (producer * (excess + drawdown))[:, None] * mobilities
        outflow[:, 0] += injector * (excess - drawdown) * mobilities.sum(axis=1)
        gain = density(state) * saturations(state) - density(start) * saturations(start)
        return np.asarray(pores[:, None] * gain / step + density(state) * outflow)

    reach = np.linalg.norm(grid.centres[:, :2] / grid.centres[:, :2].max(axis=0), axis=1)
    water = 0.2 + 0.55 * np.sqrt(np.clip(1 - reach / rng.uniform(0.6, 1) + 0.1 * rock, 0, 1))
    gas = np.clip(0.1 * sample(rng, grid.centres, 2) + 0.2 * (height / height.max() - 0.5), 0, 0.2)
    start = np.column_stack([hydrostatic, water, gas])[:, :phases]

    # A pressure in balance with the wells, as an earlier step would have left it.
    total = mobility(start).sum(axis=1)
    balance = grid.diffusion(weights * (total[grid.left] + total[grid.right]) / 2)
    balance += sp.diags_array((injector + producer) * total)
    jacobi = sp.diags_array(1 / balance.diagonal())
    start[:, 0] += cg(balance, (injector - producer) * total * drawdown, rtol=1e-6, M=jacobi)[0]

    jacobian, residual = grid.linearise(start, local, flux)
    return Problem(jacobian, -residual, block_size=phases, symmetric=False)


def primitives(state: Array) -> tuple[Array, Array, Array, Array]:
    """Density, velocity, pressure and total enthalpy, from density, momentum and total energy."""
    density, energy = state[:, :1], state[:, -1:]
    velocity = state[:, 1:-1] / density
    pressure = (HEAT_RATIO - 1) * (energy - density * dot(velocity, velocity) / 2)
    return density, velocity, pressure, (energy + pressure) / density


def dot(first: Array, second: Array) -> Array:
    return np.asarray((first * second).sum(axis=1, keepdims=True))


def euler_flux(state: Array, normals: Array) -> Array:
    density, velocity, pressure, enthalpy = primitives(state)
    mass = density * dot(velocity, normals)
    return np.hstack([mass, mass * velocity + pressure * normals, mass * enthalpy])


def roe_flux(left: Array, right: Array, normals: Array) -> Array:
    before, after = primitives(left), primitives(right)
    d_density, d_velocity, d_pressure, _ = (high - low for low, high in zip(before, after, strict=True))
    ratio = np.sqrt(after[0] / before[0])
    density = ratio * before[0]
    velocity, enthalpy = ((before[k] + ratio * after[k]) / (1 + ratio) for k in (1, 3))
    kinetic, across, d_across = dot(velocity, velocity) / 2, dot(velocity, normals), dot(d_velocity, normals)
    sound = np.sqrt((HEAT_RATIO - 1) * (enthalpy - kinetic))
    one, shear = np.ones_like(density), density * (d_velocity - d_across * normals)

    def magnitude(speed: Array) -> Array:
        return np.asarray(np.sqrt(speed**2 + (0.05 * sound) ** 2))

    entropy_wave = (d_density - d_pressure / sound**2) * np.hstack([one, velocity, kinetic])
    damping = magnitude(across) * (entropy_wave + np.hstack([0 * one, shear, dot(velocity, shear)]))
    for signed in sound, -sound:
        wave = np.hstack([one, velocity + signed * normals, enthalpy + signed * across])
        damping += magnitude(across + signed) * (d_pressure + density * signed * d_across) / (2 * sound**2) * wave
    return np.asarray((euler_flux(left, normals) + euler_flux(right, normals) - damping) / 2)


def compressible(rng: Random, rows: int, dim: int, cfl: float, viscosity: float) -> Problem:
    """A local pseudo-time step of subsonic flow along a wall, with Roe's flux, in units of the free stream."""
    counts = counts_for(rows / (dim + 2), [1] * dim)
    grid = Grid([*uniform_axes(counts[:-1], [2, 1]), graded_axis(counts[-1], 300 if viscosity else 10)])
    stream = rng.uniform(0.3, 0.7) * np.append(direction(rng, dim - 1), 0)

    def conserved(density: Array, velocity: Array) -> Array:
        energy = density**HEAT_RATIO / (HEAT_RATIO * (HEAT_RATIO - 1)) + density * dot(velocity, velocity) / 2
        return np.hstack([density, density * velocity, energy])

    velocity = stream + 0.02 * np.column_stack([sample(rng, grid.centres) for _ in range(dim)])
    if viscosity:
        velocity *= np.tanh(grid.centres[:, -1:] / 0.02)
    start = conserved(1 + 0.02 * sample(rng, grid.centres)[:, None], velocity)
    far_field, wall = conserved(np.ones((1, 1)), stream[None]), grid.normals[:, -1:] < 0
    reflection = np.array([1, *[-1 if viscosity else 1] * (dim - 1), -1, 1])
    conductance = viscosity * grid.transmissibility()[:, None]
    inertia = grid.volumes * ((1 + np.abs(velocity)) / grid.widths).sum(axis=1) / cfl

    def flux(left: Array, right: Array) -> Array:
        right = np.where(grid.interior[:, None], right, np.where(wall, reflection * left, far_field))
        (_, left_velocity, _, left_enthalpy), (_, right_velocity, _, right_enthalpy) = map(primitives, (left, right))
        viscous = np.hstack([0 * left_enthalpy, left_velocity - right_velocity, left_enthalpy - right_enthalpy])
        return np.asarray(grid.areas[:, None] * roe_flux(left, right, grid.normals) + conductance * viscous)

    jacobian, residual = grid.linearise(start, lambda state: inertia[:, None] * (state - start), flux)
    return Problem(jacobian, -residual, block_size=dim + 2, symmetric=False)


def reacting(rng: Random, rows: int, dim: int, species: int) -> Problem:
    """A long implicit step of diffusion with a stiff cycle of conversions and one reaction between two species."""
    grid = Grid(uniform_axes(counts_for(rows / species, [1] * dim)))
    conductance = np.outer(grid.transmissibility() * grid.interior, log_uniform(rng, 1e-3, 1, species))
    start = np.exp(0.5 * np.column_stack([sample(rng, grid.centres, 2) for _ in range(species)]))
    heat = np.exp(sample(rng, grid.centres, 2))[:, None]
    rates, binding = rng.permutation(np.geomspace(1, 1e5, species)), 10 ** rng.uniform(1, 3)
    stoichiometry = np.array([1, 1, -2, *[0] * (species - 3)])

    def local(state: Array) -> Array:
        converted = rates * state
        consumed = converted - np.roll(converted, 1, axis=1) + binding * state[:, :1] * state[:, 1:2] * stoichiometry
        return np.asarray(grid.volumes[:, None] * (state - start + heat * consumed))

    jacobian, residual = grid.linearise(start, local, lambda left, right: conductance * (left - right))
    return Problem(jacobian, -residual, block_size=species, symmetric=False)


PROBLEMS: dict[str, tuple[Builder, int]] = {
    "coupled_two_phase": (partial(reservoir, phases=2), 50_000),
    "coupled_three_phase": (partial(reservoir, phases=3), 50_000),
    "coupled_euler2d": (partial(compressible, dim=2, cfl=100, viscosity=0), 50_000),
    "coupled_euler2d_steady": (partial(compressible, dim=2, cfl=1e4, viscosity=0), 50_000),
    "coupled_navier_stokes3d": (partial(compressible, dim=3, cfl=1000, viscosity=1e-4), 40_000),
    "coupled_species3_3d": (partial(reacting, dim=3, species=3), 60_000),
    "coupled_species8_2d": (partial(reacting, dim=2, species=8), 40_000),
}

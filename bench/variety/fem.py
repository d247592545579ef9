"""Lagrange finite elements of any order on quadrilaterals, hexahedra, triangles and tetrahedra."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.polynomial.legendre import Legendre, leggauss
from problem import Array, Matrix, Random, assemble, lattice, uniform_axes, unknowns_of
from scipy.spatial import Delaunay
from scipy.special import roots_jacobi


class Element:
    """A nodal basis on the unit cube or simplex."""

    def __init__(self, nodes: Array, powers: Array, points: Array, weights: Array) -> None:
        self.nodes, self.powers, self.points, self.weights = nodes, powers, points, weights
        self.coefficients = np.linalg.inv(monomials(nodes, powers))

    def values(self, points: Array) -> Array:
        """Indexed [..., node]."""
        result: Array = monomials(points, self.powers) @ self.coefficients
        return result

    def gradients(self, points: Array) -> Array:
        """Indexed [..., node, axis]."""
        steps = np.eye(self.powers.shape[1], dtype=int)
        slopes = [monomials(points, np.maximum(self.powers - step, 0)) * (self.powers @ step) for step in steps]
        return np.stack([slope @ self.coefficients for slope in slopes], axis=-1)


def monomials(points: Array, powers: Array) -> Array:
    # Centred, since the Vandermonde matrix on [0, 1] loses digits at order four.
    result: Array = np.prod((points[..., None, :] - 0.5) ** powers, axis=-1)
    return result


def cube_element(dim: int, order: int) -> Element:
    lobatto = np.concatenate([[-1], Legendre.basis(order).deriv().roots(), [1]])
    points, weights = leggauss(order + 1)
    return Element(
        lattice([(lobatto + 1) / 2] * dim),
        lattice([np.arange(order + 1)] * dim),
        lattice([(points + 1) / 2] * dim),
        lattice([weights / 2] * dim).prod(axis=1),
    )


def simplex_quadrature(dim: int, count: int) -> tuple[Array, Array]:
    """A collapsed Gauss rule, exact to degree 2 count - 1."""
    rules = [roots_jacobi(count, dim - 1 - axis, 0) for axis in range(dim)]
    points = lattice([(roots + 1) / 2 for roots, _ in rules])
    points[:, 1:] *= np.cumprod(1 - points, axis=1)[:, :-1]
    return points, lattice([weights / 2 ** (dim - axis) for axis, (_, weights) in enumerate(rules)]).prod(axis=1)


def simplex_element(dim: int, order: int, degree: int) -> Element:
    """Order 1 or 2, with a rule exact to the degree. The nodes are the vertices, then the midpoints of edges."""
    nodes = np.vstack([np.zeros(dim), np.eye(dim)])
    if order == 2:
        nodes = np.vstack([nodes, nodes[simplex_edges(dim)].mean(axis=1)])
    powers = lattice([np.arange(order + 1)] * dim)
    return Element(nodes, powers[powers.sum(axis=1) <= order], *simplex_quadrature(dim, degree // 2 + 1))


def simplex_edges(dim: int) -> Array:
    return np.array(list(itertools.combinations(range(dim + 1), 2)))


@dataclass(frozen=True)
class Mesh:
    points: Array
    cells: Array
    element: Element

    @property
    def dim(self) -> int:
        return int(self.points.shape[1])

    @cached_property
    def centres(self) -> Array:
        return np.asarray(self.points[self.cells].mean(axis=1))

    @cached_property
    def jacobians(self) -> Array:
        """Indexed [cell, quadrature point, physical axis, reference axis]."""
        return np.asarray(self.points[self.cells].mT[:, None] @ self.element.gradients(self.element.points))

    @cached_property
    def weights(self) -> Array:
        """Indexed [cell, quadrature point]."""
        return np.asarray(np.abs(np.linalg.det(self.jacobians)) * self.element.weights)

    @cached_property
    def gradients(self) -> Array:
        """Indexed [cell, quadrature point, node, axis]."""
        return np.asarray(self.element.gradients(self.element.points) @ np.linalg.inv(self.jacobians))

    @property
    def values(self) -> Array:
        """Indexed [quadrature point, node]."""
        return self.element.values(self.element.points)

    def assemble(self, blocks: Array, per_node: int = 1) -> Matrix:
        unknowns, size = unknowns_of(self.cells, per_node), len(self.points) * per_node
        return assemble(blocks, unknowns, unknowns, (size, size))


def on_boundary(points: Array) -> Array:
    """Indexed [point, axis]: whether the point lies on a face of the bounding box normal to the axis."""
    gap = np.minimum(points - points.min(axis=0), points.max(axis=0) - points)
    return np.asarray(gap < 1e-12 * np.ptp(points, axis=0))


def jittered_lattice(rng: Random, axes: Sequence[Array], jitter: float) -> Array:
    points = lattice(axes)
    room = lattice([np.minimum(np.diff(axis, prepend=axis[0]), np.diff(axis, append=axis[-1])) for axis in axes])
    points += jitter * room * rng.uniform(-1, 1, points.shape)
    return points


def lattice_cells(counts: Sequence[int], order: int) -> Array:
    shape = [count * order + 1 for count in counts]
    first = lattice([np.arange(count) * order for count in counts])
    offsets = lattice([np.arange(order + 1)] * len(counts))
    return np.asarray(
        np.ravel_multi_index(tuple(first.T), shape)[:, None] + np.ravel_multi_index(tuple(offsets.T), shape)
    )


def box_mesh(rng: Random, axes: Sequence[Array], order: int = 1, jitter: float = 0.15) -> Mesh:
    counts = [len(axis) - 1 for axis in axes]
    corners = jittered_lattice(rng, axes, jitter)[lattice_cells(counts, 1)]
    element, cells = cube_element(len(axes), order), lattice_cells(counts, order)
    points = np.empty((cells.max() + 1, len(axes)))
    points[cells] = cube_element(len(axes), 1).values(element.nodes) @ corners
    return Mesh(points, cells, element)


def split_box_mesh(rng: Random, axes: Sequence[Array]) -> Mesh:
    """Each box cut into two triangles or six tetrahedra, none of them a sliver."""
    dim = len(axes)
    paths = [np.cumsum([0, *steps]) for steps in itertools.permutations(2 ** np.arange(dim))]
    cells = lattice_cells([len(axis) - 1 for axis in axes], 1)[:, paths].reshape(-1, dim + 1)
    return Mesh(jittered_lattice(rng, axes, 0.15), cells, simplex_element(dim, 1, 0))


def delaunay_mesh(rng: Random, counts: Sequence[int], grading: float = 0) -> Mesh:
    """The unit box, refined towards the origin: the spacing there is the uniform one to the power 1 + grading."""
    points = jittered_lattice(rng, uniform_axes(counts), 0.4)
    points *= points.max(axis=1, keepdims=True) ** grading
    cells = Delaunay(points).simplices
    edges = points[cells[:, 1:]] - points[cells[:, :1]]
    flat = np.abs(np.linalg.det(edges)) < 1e-10 * np.linalg.norm(edges, axis=2).prod(axis=1)
    return Mesh(points, cells[~flat], simplex_element(len(counts), 1, 0))


def quadratic(mesh: Mesh) -> Mesh:
    """Adds a node to each edge of a mesh of simplices, numbered after the vertices."""
    ends = np.sort(mesh.cells[:, simplex_edges(mesh.dim)], axis=2).reshape(-1, 2)
    edges, edge_of = np.unique(ends, axis=0, return_inverse=True)
    points = np.vstack([mesh.points, mesh.points[edges].mean(axis=1)])
    cells = np.hstack([mesh.cells, len(mesh.points) + edge_of.reshape(len(mesh.cells), -1)])
    return Mesh(points, cells, simplex_element(mesh.dim, 2, 2))


def stiffness(mesh: Mesh, conductivity: Array | float = 1) -> Matrix:
    gradients = mesh.gradients.transpose(0, 2, 1, 3).reshape(*mesh.cells.shape, -1)
    weights = np.repeat(mesh.weights * np.reshape(conductivity, (-1, 1)), mesh.dim, axis=1)
    return mesh.assemble(gradients * weights[:, None] @ gradients.mT)


def mass(mesh: Mesh, density: Array | float = 1) -> Matrix:
    weights = mesh.weights * np.reshape(density, (-1, 1))
    return mesh.assemble(mesh.values.T * weights[:, None] @ mesh.values)


def load(mesh: Mesh, source: Array | float = 1) -> Array:
    """The source is constant in each cell."""
    shares = mesh.weights * np.reshape(source, (-1, 1)) @ mesh.values
    return np.bincount(mesh.cells.ravel(), shares.ravel(), len(mesh.points))


def elasticity(mesh: Mesh, young: Array | float, poisson: Array | float) -> Matrix:
    """Isotropic; plane strain in two dimensions."""
    shear = np.reshape(young / (2 * (1 + poisson)), (-1, 1, 1, 1, 1))
    lame = np.reshape(young * poisson / ((1 + poisson) * (1 - 2 * poisson)), (-1, 1, 1, 1, 1))
    cells, nodes = mesh.cells.shape
    gradients = mesh.gradients.reshape(*mesh.weights.shape, -1)
    products = (gradients.mT * mesh.weights[:, None] @ gradients).reshape(cells, nodes, mesh.dim, nodes, mesh.dim)
    laplacian = np.einsum("eakbk,ij->eaibj", products, np.eye(mesh.dim))
    return mesh.assemble(lame * products + shear * (products.swapaxes(2, 4) + laplacian), mesh.dim)


def rigid_body_modes(points: Array) -> Array:
    count, dim = points.shape
    arms = points - points.mean(axis=0)
    modes = [np.tile(axis, count) for axis in np.eye(dim)]
    for first, second in itertools.combinations(range(dim), 2):
        rotation = np.zeros_like(points)
        rotation[:, first], rotation[:, second] = -arms[:, second], arms[:, first]
        modes.append(rotation.ravel())
    return np.column_stack(modes)

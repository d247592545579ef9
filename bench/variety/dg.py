"""Discontinuous Galerkin forms on triangles and tetrahedra, in a nodal basis."""

import math
from dataclasses import dataclass

import numpy as np
from fem import Mesh, simplex_element, simplex_quadrature, stiffness
from problem import Array, Field, Matrix, assemble


@dataclass
class Faces:
    """Faces with the same number of sides. Traces list the first side's unknowns, then the second's."""

    cells: Array  # [face, side]
    unknowns: Array  # [face, unknown]
    points: Array  # [face, quadrature point, axis]
    weights: Array  # [face, quadrature point]
    normals: Array  # [face, axis], out of the first side
    jumps: Array  # [face, quadrature point, unknown]
    mean_slopes: Array  # the same, for the mean of the normal derivative

    def integrate(self, test: Array, trial: Array, size: int) -> Matrix:
        return assemble(test.mT * self.weights[:, None] @ trial, self.unknowns, self.unknowns, (size, size))


class Space:
    def __init__(self, mesh: Mesh, order: int) -> None:
        element = simplex_element(mesh.dim, order, 2 * order)
        points = mesh.element.values(element.nodes) @ mesh.points[mesh.cells]
        cells = np.arange(points.size // mesh.dim).reshape(points.shape[:2])
        self.order, self.size = order, cells.size
        self.mesh = Mesh(points.reshape(-1, mesh.dim), cells, element)

        sides = mesh.dim + 1
        opposite = [np.delete(np.arange(sides), vertex) for vertex in range(sides)]
        vertices = np.sort(mesh.cells[:, opposite], axis=2).reshape(-1, mesh.dim)
        _, face_of, uses = np.unique(vertices, axis=0, return_inverse=True, return_counts=True)
        by_face = np.argsort(face_of.ravel(), kind="stable")
        shared = uses[face_of.ravel()[by_face]] == 2
        groups = by_face[shared].reshape(-1, 2), by_face[~shared, None]
        self.faces = [self.traces(mesh, group // sides, group[:, 0] % sides, vertices[group[:, 0]]) for group in groups]

    def traces(self, mesh: Mesh, cells: Array, opposite: Array, vertices: Array) -> Faces:
        along, weights = simplex_quadrature(mesh.dim - 1, self.order + 1)
        points = np.column_stack([1 - along.sum(axis=1), along]) @ mesh.points[vertices]
        inward = mesh.gradients[cells[:, 0], 0, opposite]
        inverse_heights = np.linalg.norm(inward, axis=1, keepdims=True)
        normals = -inward / inverse_heights
        weights = math.factorial(mesh.dim) * mesh.weights[cells[:, 0]] * inverse_heights * weights

        jumps, slopes = [], []
        for side, sign in zip(cells.T, (1, -1), strict=False):
            inverse = np.linalg.inv(mesh.jacobians[side, 0])
            local = (points - mesh.points[mesh.cells[side, :1]]) @ inverse.mT
            jumps.append(sign * self.mesh.element.values(local))
            slopes.append(np.einsum("fqak,fki,fi->fqa", self.mesh.element.gradients(local), inverse, normals))
        unknowns = self.mesh.cells[cells].reshape(len(cells), -1)
        return Faces(cells, unknowns, points, weights, normals, np.dstack(jumps), np.dstack(slopes) / cells.shape[1])


def interior_penalty(space: Space, safety: float) -> Matrix:
    """The symmetric form of -Laplace with weak Dirichlet conditions, positive definite for a safety above 1."""
    dim, volumes = space.mesh.dim, space.mesh.weights.sum(axis=1)
    trace_constant = space.order * (space.order + dim - 1) / dim
    matrix = stiffness(space.mesh)
    for faces in space.faces:
        inverse_size = faces.weights.sum(axis=1) / volumes[faces.cells].min(axis=1) / faces.cells.shape[1]
        penalty = safety * (dim + 1) * trace_constant * inverse_size[:, None, None]
        matrix += faces.integrate(faces.jumps, penalty * faces.jumps - faces.mean_slopes, space.size)
        matrix -= faces.integrate(faces.mean_slopes, faces.jumps, space.size)
    return matrix


def upwind_advection(space: Space, wind: Field) -> Matrix:
    """The form of wind . grad(u), with zero inflow."""
    mesh = space.mesh
    along_wind = np.einsum("eqai,eqi->eqa", mesh.gradients, wind(mesh.values @ mesh.points[mesh.cells]))
    matrix = mesh.assemble(mesh.values.T * mesh.weights[:, None] @ along_wind)
    for faces in space.faces:
        outflow = wind(faces.points) @ faces.normals[:, :, None]
        on_first_side = np.arange(faces.unknowns.shape[1]) < mesh.cells.shape[1]
        inflow = np.maximum(np.where(on_first_side, -outflow, outflow), 0)
        matrix += faces.integrate(inflow * faces.jumps, faces.jumps, space.size)
    return matrix

"""Cell-centred finite volumes on a tensor-product grid."""

from collections.abc import Callable, Sequence

import numpy as np
import scipy.sparse as sp
from problem import Array, Matrix, assemble, lattice, unknowns_of


class Grid:
    """Faces point from `left` to `right`. A boundary face points outwards, and has its one cell as both."""

    def __init__(self, axes: Sequence[Array]) -> None:
        self.dim = len(axes)
        self.counts = [len(axis) - 1 for axis in axes]
        self.centres = lattice([(axis[1:] + axis[:-1]) / 2 for axis in axes])
        self.widths = lattice([np.diff(axis) for axis in axes])
        self.volumes = self.widths.prod(axis=1)
        self.size = len(self.volumes)

        number = np.arange(self.size).reshape(self.counts)
        left, right, normals = [], [], []
        for axis, unit in enumerate(np.eye(self.dim)):
            layers = np.moveaxis(number, axis, 0)
            for low, high, sign in (
                (layers[:-1], layers[1:], 1),
                (layers[0], layers[0], -1),
                (layers[-1], layers[-1], 1),
            ):
                left.append(low.ravel())
                right.append(high.ravel())
                normals.append(np.tile(sign * unit, (low.size, 1)))
        self.left, self.right, self.normals = np.concatenate(left), np.concatenate(right), np.vstack(normals)
        self.interior = self.left != self.right
        self.face_centres = self.centres[self.left] + self.normals * self.widths[self.left] / 2
        self.left_depths = np.abs(self.normals * self.widths[self.left]).sum(axis=1) / 2
        self.right_depths = np.abs(self.normals * self.widths[self.right]).sum(axis=1) / 2 * self.interior
        self.areas = self.volumes[self.left] / (2 * self.left_depths)

        self.take_left = sp.eye_array(self.size, format="csr")[self.left]
        self.take_right = sp.diags_array(1.0 * self.interior) @ sp.eye_array(self.size, format="csr")[self.right]
        self.divergence = (self.take_left - self.take_right).T.tocsr()

    def transmissibility(self, conductivity: Array | float = 1) -> Array:
        """Harmonic two-point weights of the faces, from a value for each cell."""
        cells = np.broadcast_to(conductivity, self.size)
        return np.asarray(self.areas / (self.left_depths / cells[self.left] + self.right_depths / cells[self.right]))

    def diffusion(self, transmissibility: Array) -> Matrix:
        """A boundary face holds the value zero, unless its weight is zero."""
        return (self.divergence @ sp.diags_array(transmissibility) @ self.divergence.T).tocsr()

    def upwind(self, flow: Array) -> Matrix:
        """The conservative form, from the flow through each face, with zero inflow."""
        forward, backward = sp.diags_array(np.maximum(flow, 0)), sp.diags_array(np.minimum(flow, 0))
        return (self.divergence @ (forward @ self.take_left + backward @ self.take_right)).tocsr()

    def linearise(
        self, state: Array, local: Callable[[Array], Array], flux: Callable[[Array, Array], Array]
    ) -> tuple[Matrix, Array]:
        """The Jacobian and the value of local(u) + div flux(u left, u right), for a state [cell, unknown]."""
        left, right = state[self.left], state[self.right]
        by_left = derivative(lambda varied: flux(varied, right), left)
        by_right = derivative(lambda varied: flux(left, varied), right)
        cells, inner = np.arange(self.size), self.interior
        blocks = [derivative(local, state), by_left, by_right, -by_left[inner], -by_right[inner]]
        rows = np.concatenate([cells, self.left, self.left, self.right[inner], self.right[inner]])
        columns = np.concatenate([cells, self.left, self.right, self.left[inner], self.right[inner]])
        per_cell, shape = state.shape[1], (state.size, state.size)
        jacobian = assemble(np.concatenate(blocks), unknowns_of(rows, per_cell), unknowns_of(columns, per_cell), shape)
        return jacobian, (local(state) + self.divergence @ flux(left, right)).ravel()


def derivative(function: Callable[[Array], Array], state: Array) -> Array:
    """By a complex step, exact to rounding. The function must branch on real parts only."""
    step = 1e-40
    return np.stack([function(state + 1j * step * unit).imag / step for unit in np.eye(state.shape[1])], axis=-1)

"""Problems and checks that the package's tests share."""

import unittest
from typing import Any

import numpy as np
import scipy.sparse as sp

ENDLESS = "solver=JACOBI, relaxation_factor=1e-9, max_iters=10000000, stall_iters=0"


def poisson(side: int) -> Any:
    line = sp.diags([-1.0, 2.0, -1.0], [-1, 0, 1], (side, side))
    return sp.kronsum(line, line, format="csr")


def lopsided(side: int) -> Any:
    """Differs from its transpose, so that mixing up rows and columns shows."""
    return (poisson(side) + sp.diags([-1.0, 1.0], [-1, 0], (side**2, side**2))).tocsr()


def wave(rows: int) -> Any:
    return np.sin(np.arange(rows))


class Case(unittest.TestCase):
    def setUp(self) -> None:
        self.A = lopsided(30)
        self.x = wave(900)
        self.b = self.A @ self.x

    def assert_close(self, found: Any, expected: Any) -> None:
        np.testing.assert_allclose(found, expected, atol=1e-5, rtol=0)

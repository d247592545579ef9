"""Solves the 5-point Poisson equation."""

import numpy as np
import scipy.sparse as sp

import cairn

line = sp.diags([-1.0, 2.0, -1.0], [-1, 0, 1], shape=(200, 200))
A = sp.kronsum(line, line, format="csr")
b = np.ones(A.shape[0])

with cairn.Solver(A, tolerance=1e-10) as solver:
    x = solver.solve(b)
    result = solver.result
print(f"{result.status} after {result.iterations} iterations; largest residual {abs(b - A @ x).max():.1e}")

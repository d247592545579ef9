"""The solver, with NumPy and SciPy."""

import contextlib
import gc
import io
import tempfile
import weakref
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import scipy.sparse as sp
from scipy.sparse.linalg import cg
from support import Case, poisson

import cairn


class Solving(Case):
    def test_every_format(self) -> None:
        A = self.A
        wide = (A.data, A.indices.astype(np.int64), A.indptr.astype(np.int64))
        forms = [A.asformat(name) for name in ("csr", "csc", "coo", "dia", "lil", "dok")]
        forms += [sp.csr_array(A), A.astype(np.float32), A.astype(int), A.tobsr((3, 3)), A.tobsr((2, 3)), wide]
        for form in forms:
            with self.subTest(repr(form)):
                self.assert_close(cairn.solve(form, self.b), self.x)

    def test_every_kind_of_vector(self) -> None:
        solver = cairn.Solver(self.A)
        for b in (list(self.b), self.b.astype(np.float32), self.b.astype(">f8"), np.repeat(self.b, 2)[::2]):
            self.assert_close(solver.solve(b), self.x)
        self.assert_close(solver.solve(self.b[:, None]), self.x[:, None])

    def test_guess_and_out(self) -> None:
        solver, guess, out = cairn.Solver(self.A), np.ones(900), np.empty(900)
        self.assertIs(solver.solve(self.b, guess, out=out), out)
        self.assert_close(out, self.x)
        self.assert_close(guess, 1)
        for x0, place in ((self.x, None), (out, out)):
            self.assert_close(solver.solve(self.b, x0, out=place), self.x)
            self.assertEqual(solver.result.iterations, 0)
        self.assert_close(solver.solve(self.b, out=self.b), self.x)

    def test_updates(self) -> None:
        solver = cairn.Solver(self.A, solver="PBICGSTAB")
        solver.solve(self.b)
        solver.update(2 * self.A)
        self.assert_close(solver.solve(self.b), self.x / 2)
        with self.assertRaisesRegex(cairn.ArgumentError, "NaN"):
            solver.update(np.nan * poisson(3))
        self.assert_close(solver.solve(self.b), self.x / 2)
        solver.update(4 * sp.eye(2))
        self.assert_close(solver.solve([4, 8]), [1, 2])
        self.assertIn("PBICGSTAB", solver.result.config)

    def test_every_form_of_configuration(self) -> None:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "gmres.cfg")
            path.write_text("solver=FGMRES")
            for config in ("solver=FGMRES", {"solver": "FGMRES", "max_iters": np.int64(500)}, path):
                solver = cairn.Solver(self.A, config, tolerance=1e-12)
                solver.solve(self.b)
                self.assertIn("FGMRES", solver.result.config)
                self.assertLess(solver.result.relative_residual, 1e-12)

    def test_tables_go_to_standard_output(self) -> None:
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            cairn.solve(self.A, self.b, print_grid_stats=True)
        self.assertIn("900", printed.getvalue())

    def test_null_space_is_by_columns(self) -> None:
        piece = poisson(10) - sp.diags(poisson(10) @ np.ones(100))
        scale = sp.diags(np.linspace(1, 2, 200))
        A = scale @ sp.block_diag([piece, piece]) @ scale
        null_space = np.kron(np.eye(2), np.ones((100, 1))) / scale.diagonal()[:, None]
        b = A @ self.x[:200]
        x = cairn.solve(A, b, null_space=null_space)
        self.assert_close(A @ x, b)
        self.assert_close(null_space.T @ x, 0)

    def test_tables_reach_the_library(self) -> None:
        for name, words in (("coordinates", "the coordinates"), ("near_null_space", "the near-null space")):
            table = np.random.default_rng(0).random((900, 2))
            self.assert_close(cairn.solve(self.A, self.b, **{name: table}), self.x)
            table[7, 1] = np.nan
            with self.assertRaisesRegex(cairn.ArgumentError, f"row 7 of {words}"):
                cairn.Solver(self.A, **{name: table})

    def test_preconditions_scipy(self) -> None:
        A = poisson(60)
        for config in (None, "solver=AMG"):
            x, info = cg(A, np.ones(3600), M=cairn.Solver(A, config).aspreconditioner(), maxiter=20, atol=0)
            self.assertEqual(info, 0)
            self.assertLess(np.linalg.norm(A @ x - 1), 60e-5)

    def test_threads_may_share_a_solver(self) -> None:
        solver = cairn.Solver(self.A)
        with ThreadPoolExecutor(3) as pool:
            for k, x in enumerate(pool.map(solver.solve, [k * self.b for k in range(6)])):
                self.assert_close(x, k * self.x)

    def test_memory_is_freed_without_the_collector(self) -> None:
        gc.disable()
        self.addCleanup(gc.enable)
        solver = cairn.Solver(self.A)
        solver.solve(self.b)
        handle = weakref.ref(solver._handle)
        del solver
        self.assertIsNone(handle())


class Failing(Case):
    def test_not_converged_carries_the_iterate(self) -> None:
        with self.assertRaisesRegex(cairn.NotConverged, "iteration_limit") as caught:
            cairn.solve(self.A, self.b, max_iters=2, max_coarse_rows=50)
        result = caught.exception.result
        self.assertEqual((result.status, result.iterations), ("iteration_limit", 2))
        self.assertAlmostEqual(np.linalg.norm(self.b - self.A @ caught.exception.x), result.residual)

    def test_bad_matrices(self) -> None:
        values, columns, offsets = self.A.data, self.A.indices, self.A.indptr
        for A, words in (
            (None, "sparse matrix"),
            (np.eye(3), "sparse matrix"),
            (self.A[:10], "square"),
            (1j * self.A, "real numbers, not complex128"),
            ((values[:-1], columns, offsets), "for each column index"),
            ((values[:-1], columns[:-1], offsets), "offsets end at"),
            ((values, columns, offsets[:0]), "offsets are empty"),
            ((values, columns / 1, offsets), "integers"),
            ((values, columns + 1, offsets), "column"),
        ):
            with self.subTest(words), self.assertRaisesRegex(cairn.ArgumentError, words):
                cairn.Solver(A)

    def test_bad_vectors(self) -> None:
        solver, frozen = cairn.Solver(self.A), np.zeros(900)
        frozen.flags.writeable = False
        for arguments, words in (
            ({"b": self.b[1:]}, "b has shape"),
            ({"b": np.ones((900, 2))}, "one vector"),
            ({"b": np.full(900, np.inf)}, "infinity in row 0"),
            ({"x0": [1]}, "x0 has shape"),
            ({"out": frozen}, "writable"),
            ({"out": np.zeros(900, np.float32)}, "float64"),
            ({"out": self.b, "x0": self.x}, "out cannot"),
        ):
            with self.subTest(words), self.assertRaisesRegex(cairn.ArgumentError, words):
                solver.solve(**{"b": self.b, **arguments})

    def test_bad_options(self) -> None:
        for options, kind, words in (
            ({"tolerence": 1}, cairn.ConfigError, "tolerence"),
            ({"config": Path("no such file")}, cairn.FileError, "no such file"),
            ({"config": 3}, cairn.ArgumentError, "config must be"),
            ({"device": "tpu"}, cairn.ArgumentError, "device must be"),
            ({"comm": 0}, cairn.ArgumentError, "mpi4py"),
            ({"unknowns_per_node": 65}, cairn.ArgumentError, "unknowns_per_node"),
        ):
            with self.subTest(words), self.assertRaisesRegex(kind, words):
                cairn.Solver(self.A, **options)

    def test_closed_solver(self) -> None:
        with cairn.Solver(self.A) as solver:
            solver.close()
        with self.assertRaisesRegex(cairn.ArgumentError, "closed"):
            solver.solve(self.b)

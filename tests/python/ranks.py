"""The solver on three ranks, of which the last has no rows."""

import os
import signal
import threading
import unittest

from mpi4py import MPI
from support import ENDLESS, Case

import cairn

WORLD = MPI.COMM_WORLD
MINE = slice(*(0, 400, 900, 900)[WORLD.rank : WORLD.rank + 2])


class Ranks(Case):
    def test_solves(self) -> None:
        with cairn.Solver(self.A[MINE], comm=WORLD, max_coarse_rows=50) as solver:
            self.assert_close(solver.solve(self.b[MINE]), self.x[MINE])
            self.assertEqual(solver.result.levels[0], cairn.Level(900, self.A.nnz, 2))

    def test_part_of_the_world(self) -> None:
        comm = WORLD.Split(WORLD.rank // 2)
        rows = MINE if comm.size == 2 else slice(None)
        self.assert_close(cairn.solve(self.A[rows], self.b[rows], comm=comm), self.x[rows])

    def test_one_bad_argument_fails_all(self) -> None:
        with self.assertRaisesRegex(cairn.ArgumentError, r"shape \(1,\)"):
            cairn.solve(self.A[MINE], [1] if WORLD.rank == 1 else self.b[MINE], comm=WORLD)
        with self.assertRaisesRegex(cairn.ArgumentError, "900 rows in all and 400 columns"):
            cairn.Solver(self.A[MINE, MINE], comm=WORLD)
        with self.assertRaisesRegex(cairn.ArgumentError, "MPI_COMM_NULL"):
            cairn.Solver(self.A, comm=MPI.COMM_NULL)

    def test_ctrl_c_on_one_stops_all(self) -> None:
        signal.signal(signal.SIGINT, signal.default_int_handler)
        with cairn.Solver(self.A[MINE], ENDLESS, comm=WORLD) as solver:
            if WORLD.rank == 1:
                threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
            with self.assertRaises(KeyboardInterrupt if WORLD.rank == 1 else cairn.NotConverged):
                solver.solve(self.b[MINE])
            self.assertEqual(solver.result.status, "stopped")

    def test_outlives_mpi(self) -> None:
        Ranks.kept = cairn.Solver(self.A[MINE], comm=WORLD)
        self.assert_close(Ranks.kept.solve(self.b[MINE]), self.x[MINE])


if __name__ == "__main__":
    unittest.main()

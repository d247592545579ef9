"""`cairn check` and CAIRN_CHECK. check_test.cpp plants the faults; the environment is that of cli_test.py."""

import os
import unittest
from unittest import mock

from cli_test import MPIEXEC, POISSON, InFolder, needs_mpi


class Check(InFolder):
    def test_passes_a_setup(self) -> None:
        report = self.report("check", POISSON, "--set", "max_coarse_rows=50", ranks=2 if MPIEXEC else 0)
        self.assertEqual((report["status"], report["fault"], report["symmetry_tested"]), ("passed", None, True))
        self.assertGreater(report["tests"], 20)

    def test_a_setup_that_fails_is_an_error_and_no_fault(self) -> None:
        hollow = self.save("A.mtx", "%%MatrixMarket matrix coordinate real general\n2 2 2\n1 2 1\n2 1 1\n")
        self.assertIn("diagonal", self.cairn("check", hollow, "--set", "solver=JACOBI", status=2)[1])

    def test_one_rank_has_no_messages(self) -> None:
        self.assertIn("one rank sends no messages", self.cairn("check")[0])

    @needs_mpi
    def test_times_messages(self) -> None:
        self.assertRegex(self.cairn("check", ranks=2)[0], r"Host +latency .*B/s\nHalo +latency .*B/s\nStatus +passed")

    def test_the_environment_checks_each_setup(self) -> None:
        with mock.patch.dict(os.environ, CAIRN_CHECK="1"):
            self.assertRegex(self.cairn("solve", POISSON)[1], r"^CAIRN_CHECK: the setup passed \d+ tests")
        with mock.patch.dict(os.environ, CAIRN_CHECK="yes"):
            self.assertIn("must be 0 or 1", self.cairn("solve", POISSON, status=2)[1])


if __name__ == "__main__":
    unittest.main()

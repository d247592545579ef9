"""Whole programs: the examples, and loading the plug-in into a program that is already compiled."""

import os
import re
import shlex
import subprocess
import tempfile
import unittest
from pathlib import Path

PROGRAMS = Path(os.environ["CAIRN_PROGRAMS"])
LAUNCHER = shlex.split(os.environ["CAIRN_MPIEXEC"])
LOAD = f"-dll_append {shlex.quote(os.environ['CAIRN_PLUGIN'])}"
LEAK = re.compile(r"^\[ *\d+\] *\d+ bytes", re.MULTILINE)


class Programs(unittest.TestCase):
    def output_of(self, command, ranks=1, succeeds=True):
        name, *options = shlex.split(command)
        words = [*LAUNCHER, str(ranks), PROGRAMS / name, *options, "-malloc_debug", "-malloc_dump"]
        done = subprocess.run(words, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False)
        self.assertEqual(done.returncode == 0, succeeds, done.stdout)
        self.assertNotRegex(done.stdout, LEAK)
        return done.stdout

    def test_a_compiled_program_loads_either_type(self):
        for kind, event in ("pc", "CairnApply"), ("ksp", "CairnSolve"):
            options = f"-{kind}_type cairn -ksp_converged_reason -ksp_monitor_true_residual -ksp_view -log_view -help"
            output = self.output_of(f"petsc_plain_client {LOAD} {options}", ranks=2)
            for part in "CONVERGED_RTOL", "level 0: rows=500", "CairnSetUp", event, f"-{kind}_cairn_presweeps <1>":
                self.assertIn(part, output)

    def test_another_petsc_is_refused(self):
        for client, cause in ("version", "the program uses 3.1;"), ("indices", "-bit indices, but"):
            self.assertIn(cause, self.output_of(f"petsc_other_{client}_client {LOAD}", succeeds=False))

    def test_the_stopping_test_is_left_to_the_ksp(self):
        self.assertIn("use -ksp_rtol", self.output_of("petsc_poisson -pc_cairn_tolerance 1e-3", succeeds=False))

    def test_poisson_is_accurate_to_its_mesh(self):
        for ranks, options in (1, ""), (4, ""), (2, "-ksp_type cairn"):
            output = self.output_of(f"petsc_poisson -side 16 {options}", ranks)
            self.assertRegex(output, r"CONVERGED_RTOL after \d\d? iterations; largest error 1\.22e-02")

    def test_files_are_solved(self):
        with tempfile.TemporaryDirectory() as folder:
            self.output_of(f"petsc_plain_client -ksp_view_mat binary:{folder}/A -ksp_view_rhs binary:{folder}/b")
            output = self.output_of(f"petsc_solve_files -matrix {folder}/A -rhs {folder}/b -solution {folder}/x", 4)
            self.assertLess(float(output.split("relative residual")[1].split()[0]), 1e-8)
            self.assertEqual(Path(folder, "x").stat().st_size, Path(folder, "b").stat().st_size)


if __name__ == "__main__":
    unittest.main()

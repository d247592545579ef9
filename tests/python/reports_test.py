"""Results and their plots, against the command line that CAIRN_CLI names."""

import contextlib
import dataclasses
import io
import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path
from unittest import mock

import numpy as np
import scipy.io
from support import poisson

import cairn
from cairn import plot


class Reports(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        matrix, self.path = Path(folder.name, "A.mtx"), Path(folder.name, "report.json")
        scipy.io.mmwrite(matrix, poisson(60))
        self.path.write_bytes(subprocess.check_output([os.environ["CAIRN_CLI"], "solve", matrix, "--json"]))
        self.report = json.loads(self.path.read_text())
        solver = cairn.Solver(poisson(60))
        solver.solve(np.ones(3600))
        self.result = solver.result

    def test_result_matches_the_command_line(self) -> None:
        for name, value in dataclasses.asdict(self.result).items():
            if name in ("setup_seconds", "solve_seconds", "peak_bytes"):
                self.assertTrue(0 < value < 1000 * self.report[name], name)
            elif name in ("status", "config", "notes", "levels"):
                self.assertEqual(value, self.report[name])
            else:
                np.testing.assert_allclose(value, self.report[name], err_msg=name)

    def test_plots_show_the_figures(self) -> None:
        levels = self.result.levels
        for report in (self.result, self.report, self.path):
            np.testing.assert_allclose(plot.convergence(report).lines[0].get_ydata(), self.result.history)
            heights = [bar.get_height() for bar in plot.hierarchy(report).patches]
            self.assertEqual(heights, [level.rows for level in levels] + [level.nonzeros for level in levels])

    def test_program(self) -> None:
        picture = self.path.with_suffix(".svg")
        with mock.patch("sys.argv", ["plot", str(self.path), str(picture)]):
            plot.main()
            self.assertIn("Relative residual", picture.read_text())
            self.path.write_text('{"status": "error"}')
            with self.assertRaises(SystemExit), contextlib.redirect_stderr(io.StringIO()) as errors:
                plot.main()
        self.assertIn("has no history", errors.getvalue())

"""The `cairn` program, run as a user runs it.

CAIRN_CLI is the program, CAIRN_MPIEXEC a launcher that the number of ranks follows (empty without MPI), and
CAIRN_SHARED_DIR the folder with the test data.
"""

import contextlib
import json
import math
import os
import pty
import shlex
import struct
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import Any

CLI = os.environ["CAIRN_CLI"]
MPIEXEC = shlex.split(os.environ.get("CAIRN_MPIEXEC", ""))
SHARED = Path(os.environ.get("CAIRN_SHARED_DIR", "shared"))
FORMATS = SHARED / "data/formats"
MATRICES = SHARED / "data/matrices"
POISSON = "gallery:poisson7:12"
BANNER = "%%MatrixMarket matrix coordinate real general\n"
DIAGONAL = BANNER + "3 3 3\n1 1 2\n2 2 4\n3 3 8\n"

needs_data = unittest.skipUnless(FORMATS.is_dir(), f"{FORMATS} is missing")
needs_mpi = unittest.skipUnless(MPIEXEC, "built without MPI")


class InFolder(unittest.TestCase):
    """Runs the program in a temporary folder."""

    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory(prefix="cairn cli ")
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def save(self, name: str, text: str) -> str:
        (self.folder / name).write_text(text)
        return name

    def vector(self, name: str) -> list[float]:
        return [float(line) for line in (self.folder / name).read_text().splitlines()[2:]]

    def cairn(self, *words: Any, status: int = 0, ranks: int = 0, stdin: str = "") -> tuple[str, str]:
        command = ([*MPIEXEC, str(ranks)] if ranks else []) + [CLI, *map(str, words)]
        done = subprocess.run(command, cwd=self.folder, input=stdin.encode(), capture_output=True, timeout=50)
        output, errors = done.stdout.decode(), done.stderr.decode(errors="replace")
        self.assertEqual(done.returncode, status, output + errors)
        return output, errors

    def report(self, *words: Any, **how: Any) -> Any:
        return json.loads(self.cairn(*words, "--json", **how)[0], parse_constant=self.fail)

    def assert_close(self, values: list[float], expected: list[float]) -> None:
        self.assertLess(max(abs(a - b) for a, b in zip(values, expected, strict=True)), 1e-6)


class CommandLine(InFolder):
    def test_help_version_and_build(self) -> None:
        self.assertRegex(self.cairn("--help")[0], r"(?s)cairn solve MATRIX.*poisson7")
        self.assertEqual(self.cairn("--version")[0], f"cairn {self.report('--version')['version']}\n")
        self.assertIn(self.report("info")["device"], ("cpu", "gpu"))

    def test_the_readmes_example(self) -> None:
        root = Path(__file__).parent.parent
        lines = (root / "README.md").read_text().splitlines()
        (words,) = (line.split()[1:] for line in lines if line.startswith("build/bin/cairn solve examples/"))
        self.assertEqual(self.report(*(root / w if "/" in w else w for w in words))["status"], "converged")

    def test_options(self) -> None:
        self.assertIn("PCG", self.cairn("options")[0])
        self.assertIn("max_iters", json.dumps(self.report("options", "max_iters")))

    def test_explains_a_configuration(self) -> None:
        text = "config_version=2, solver(a)=AMG, a:interpolator=D2, a:relaxation_factor=0.5, a:coloring_level=2"
        output = self.cairn("options", "--explain", self.save("amgx.cfg", text))[0]
        tree, unread = output.split("Settings with no effect:")
        self.assertRegex(
            tree, r"(?s)solver: AMG\n +set +interpolator=D2.*smoother: \w*JACOBI \(by default\).*factor=0\.9"
        )
        self.assertRegex(unread, r"(?s)amgx.cfg:1: a:relaxation_factor=0.5.*a:coloring_level=2")
        report = self.report("options", "--explain", self.save("own.cfg", "solver=CG"))
        self.assertIn("No setting goes unread", report["explanation"])

    def test_converts_through_every_format_and_back(self) -> None:
        source = self.save("in.mtx", BANNER + "%%AMGX 2 rhs\n2 2 4\n1 1 3\n1 2 0.1\n2 1 1e-300\n2 2 7\n2\n3.1 7\n")
        self.cairn("convert", source, "first.mtx")
        self.assertEqual(self.report("convert", "first.mtx", "a.bin")["format"], "amgx-binary")
        self.cairn("convert", "a.bin", "a.petsc.gz")
        self.cairn("convert", "a.petsc.gz", "last", "--block-size", 2, ranks=3 if MPIEXEC else 0)
        self.assertEqual((self.folder / "last").read_text(), (self.folder / "first.mtx").read_text())
        self.cairn("solve", "a.bin", "-o", "x.mtx")
        self.assert_close(self.vector("x.mtx"), [1, 1])

    def test_a_failed_conversion_keeps_the_old_file(self) -> None:
        wide = self.save("wide.mtx", BANNER + "1 2 1\n1 2 3\n")
        for source, cause in ((wide, "square"), (self.save("cut.mtx", DIAGONAL[:-6]), "ends after")):
            self.assertIn(cause, self.cairn("convert", source, self.save("out.bin", "old"), status=2)[1])
            self.assertEqual((self.folder / "out.bin").read_text(), "old")
        self.assertEqual(len(list(self.folder.iterdir())), 3)

    def test_plain_report(self) -> None:
        output, errors = self.cairn("solve", POISSON, "--set", "max_coarse_rows=100")
        self.assertRegex(output, r"(?s)1,728 rows.*all ones \(none given\).*level.*iteration.*converged after.*setup")
        self.assertEqual(errors, "")

    def test_json_report_and_its_config(self) -> None:
        first = self.report("solve", POISSON, "--set", "max_coarse_rows=100")
        self.assertEqual((first["schema"], first["status"], first["ranks"]), (1, "converged", 1))
        self.assertLessEqual(first["relative_residual"], 1e-8)
        self.assertEqual(len(first["history"]), first["iterations"] + 1)
        self.assertAlmostEqual(first["history"][0], 1)
        self.assertEqual((first["levels"][0]["rows"], first["levels"][0]["nonzeros"]), (1728, first["nonzeros"]))
        self.assertLessEqual(first["levels"][-1]["rows"], 100)
        self.assertRegex(first["hierarchy_checksum"], "^[0-9a-f]{16}$")
        for key in ("operator_complexity", "setup_seconds", "solve_seconds", "peak_bytes"):
            self.assertGreater(first[key], 0, key)
        again = self.report("solve", POISSON, "--config", self.save("saved.cfg", first["config"]))
        for key in ("hierarchy_checksum", "iterations"):
            self.assertEqual(again[key], first[key])

    def test_not_converged_with_a_long_history(self) -> None:
        output, _ = self.cairn("solve", POISSON, "--set", "solver=BLOCK_JACOBI", "--max-iters", 50, status=1)
        self.assertIn("iteration_limit after 50 iterations", output)
        self.assertIn("...", output)
        message = self.report("solve", POISSON, "--set", "solver=BLOCK_JACOBI", "--max-iters", 50, status=1)["message"]
        self.assertIn(message.splitlines()[0], output)
        self.assertLess(output.count("\n"), 40)

    def test_rtol_replaces_the_test_of_a_file(self) -> None:
        text = "config_version=2,solver(s)=CG,s:convergence=ABSOLUTE,s:tolerance=1e3,s:norm=L1,s:print_solve_stats=1"
        output, errors = self.cairn("solve", POISSON, "--config", self.save("a.cfg", text), "--rtol", 1e-5, "--json")
        self.assertTrue(1e-7 < json.loads(output)["relative_residual"] <= 1e-5)
        self.assertIn("residual", errors)

    def test_rhs_guess_and_output(self) -> None:
        matrix = self.save("a.mtx", DIAGONAL)
        self.cairn("solve", matrix, "--rhs", self.save("b", "2\n8\n24"), "-o", "x.mtx")
        self.assert_close(self.vector("x.mtx"), [1, 2, 3])
        self.assertEqual(self.report("solve", matrix, "--rhs", "b", "--guess", "x.mtx")["iterations"], 0)
        self.cairn("solve", matrix, "--rhs", "sine", "-o", "x.mtx")
        self.assert_close(self.vector("x.mtx"), [math.sin(i + 1) for i in range(3)])
        self.cairn("solve", matrix, "--rhs", self.save("sine", "2\n4\n8\n"), "-o", "x.mtx")
        self.assert_close(self.vector("x.mtx"), [1, 1, 1])

    def test_stored_rhs(self) -> None:
        matrix = self.save("a.mtx", BANNER + "%%AMGX rhs\n2 2 2\n1 1 2\n2 2 4\n2\n6\n8\n")
        self.assertEqual(self.report("solve", matrix, "-o", "x.mtx")["rhs"], "stored")
        self.assert_close(self.vector("x.mtx"), [3, 2])

    def test_singular_matrix_gets_a_consistent_rhs(self) -> None:
        self.assertEqual(self.report("solve", "gallery:neumann7:8")["rhs"], "sine")

    def test_coordinates_give_the_block_size(self) -> None:
        words = ("solve", "gallery:poisson5:4", "--coords", self.save("xy", "".join(f"{i} 0.5\n" for i in range(8))))
        self.assertRegex(self.cairn(*words)[0], r"(?s)8 in 2D.*block size is taken to be 2")
        self.assertEqual(self.report(*words)["block_size"], 2)

    def test_gallery_coordinates_are_those_of_the_grid(self) -> None:
        text = "".join(f"{x} {y} {z + 1}\n" for z in range(6) for y in range(6) for x in range(6))
        words = ("solve", "gallery:elasticity:6", "--set", "max_coarse_rows=100", "--coords")
        checksums = {self.report(*words, name)["hierarchy_checksum"] for name in ("gallery", self.save("xyz", text))}
        self.assertEqual(len(checksums), 1)

    @needs_data
    def test_companions_of_a_real_system(self) -> None:
        bar = ("solve", MATRICES / "bar.mtx.gz")
        self.assertEqual(self.report(*bar, "--coords", MATRICES / "bar_coords.mtx.gz")["block_size"], 3)
        self.assertIn("6 vectors", self.cairn(*bar, "--near-nullspace", MATRICES / "bar_nullspace.mtx.gz")[0])

    def test_declared_null_space(self) -> None:
        for space in ("constant", self.save("ones", "1\n" * 64)):
            self.assertEqual(self.report("solve", "gallery:neumann7:4", "--nullspace", space)["rhs"], "sine")
        self.assertRegex(self.report("solve", POISSON, "--nullspace", "none")["config"], "null_space ?= ?NONE")

    @needs_mpi
    def test_partition_leaves_files_in_the_order_of_the_matrix(self) -> None:
        owners = [i * i % 7 % 3 for i in range(64)]
        (self.folder / "raw").write_bytes(struct.pack("64i", *owners))
        self.save("rows", "".join(f"{owner}\n" * 3 for owner in owners))
        self.save("xyz", "".join(f"{i % 4} {i // 4 % 4} {i // 16}\n" for i in range(64)))
        solid = ("solve", "gallery:elasticity:4", "--rtol", 1e-11)
        self.cairn(*solid, "--rhs", "random", "-o", "one.mtx")
        self.cairn(*solid, "--rhs", "random", "--coords", "xyz", "--partition", "raw", "-o", "x.mtx", ranks=3)
        self.assert_close(self.vector("x.mtx"), self.vector("one.mtx"))
        again = self.report(*solid, "--rhs", "random", "--guess", "x.mtx", "--partition", "rows", ranks=4)
        self.assertEqual((again["iterations"], again["levels"][0]["ranks"]), (0, 3))

    def test_profile(self) -> None:
        self.assertRegex(self.cairn("solve", POISSON, "--profile")[0], r"(?s)GB/s +of copy\nsetup.*\nsolve")

    def test_progress_on_a_terminal(self) -> None:
        ours, theirs = pty.openpty()
        with subprocess.Popen([CLI, "solve", POISSON], stdout=subprocess.DEVNULL, stderr=theirs):
            os.close(theirs)
            shown = b""
            with contextlib.suppress(OSError):  # how a closed terminal ends
                while chunk := os.read(ours, 4096):
                    shown += chunk
        os.close(ours)
        self.assertRegex(shown, rb"(?s)Loading.*Setting up.*Solving: iteration.*\r\x1b\[K$")

    def test_errors(self) -> None:
        matrix = self.save("a.mtx", DIAGONAL)
        cases = {
            "no command": [],
            "not 'slove'": ["slove"],
            "needs a matrix": ["solve"],
            "unknown flag '--rtlo'": ["solve", matrix, "--rtlo"],
            "--rtol takes a number": ["solve", matrix, "--rtol", "1e-8,max_iters=1"],
            "--max-iters takes a whole number": ["solve", matrix, "--max-iters", "1.5"],
            "--device is auto, cpu or gpu": ["solve", matrix, "--device", "tpu"],
            "one argument too many": ["solve", matrix, "b.mtx"],
            "does not take --rhs": ["info", matrix, "--rhs", "ones"],
            "max_itres": ["solve", matrix, "--set", "max_itres=3"],
            "absent.cfg": ["solve", matrix, "--config", "absent.cfg"],
            "the gallery has": ["solve", "gallery:nothing"],
            "cut.mtx:5: the file ends after 2 of 3": ["solve", self.save("cut.mtx", DIAGONAL[:-6])],
            "b:3: the file ends after 2 of 3": ["solve", matrix, "--rhs", self.save("b", "1\n2\n")],
            "nodes of 2 unknowns": ["solve", matrix, "--block-size", "2"],
            "for 2 nodes, but the matrix has 3": ["solve", matrix, "--coords", self.save("two", "0 0\n1 1\n")],
            "ragged:2: this row has 1 numbers": ["solve", matrix, "--coords", self.save("ragged", "0 0\n1\n2 2\n")],
            "wide:1: the table has 4 columns": ["solve", matrix, "--coords", self.save("wide", "0 0 0 0\n")],
            "solids have coordinates": ["solve", matrix, "--coords", "gallery"],
            "two:3: the file ends after 2 of 3 rows": ["solve", matrix, "--near-nullspace", "two"],
            "a.mtx:2: the table has 3 rows, but 1728": ["solve", POISSON, "--nullspace", matrix],
            "is 1, but the ranks are 0 to 0": ["solve", matrix, "--partition", self.save("owners", "0\n1\n0\n")],
            "the partition has 2 entries": ["solve", matrix, "--partition", "b"],
            "absent/x: cannot write": ["solve", matrix, "-o", "absent/x"],
            "caf\ufffd \u00e9: cannot open": ["info", os.fsdecode(b"caf\xe9 \xc3\xa9")],
            "convert needs a matrix": ["convert", matrix],
            "cannot read absent.cfg": ["options", "--explain", "absent.cfg"],
            "is called 'nothing'": ["options", "nothing"],
        }
        for message, words in cases.items():
            with self.subTest(message):
                output, errors = self.cairn(*words, "--json", status=2)
                self.assertEqual(json.loads(output)["status"], "error")
                self.assertIn(message, json.loads(output)["error"])
                self.assertIn(message, errors)

    @needs_data
    def test_describes_what_it_cannot_solve(self) -> None:
        cases = {"complex_hermitian.mtx": ("complex", 3, 3, 5, 90), "integer_julia.mtx": ("rectangular", 11, 12, 5, 5)}
        for name, (reason, *facts) in cases.items():
            info = self.report("info", FORMATS / name)
            self.assertEqual([info[key] for key in ("rows", "columns", "nonzeros", "sum")], facts)
            self.assertIn(reason, self.cairn("solve", FORMATS / name, status=2)[1])

    @needs_data
    def test_info_measures_symmetry(self) -> None:
        self.assertTrue(self.report("info", SHARED / "data/matrices/ani4.mtx.gz")["symmetric"])
        self.assertFalse(self.report("info", FORMATS / "real_skew.mtx")["symmetric"])

    @needs_mpi
    def test_several_ranks_agree_with_one(self) -> None:
        words = ("solve", "gallery:tets:10", "--rhs", "random", "--set", "max_coarse_rows=100")
        one, three = self.report(*words, "-o", "one.mtx"), self.report(*words, "-o", "three.mtx", ranks=3)
        self.assertEqual((three["ranks"], three["hierarchy_checksum"]), (3, one["hierarchy_checksum"]))
        self.assert_close(self.vector("three.mtx"), self.vector("one.mtx"))

    @needs_mpi
    def test_several_ranks_read_a_pipe_and_complain_once(self) -> None:
        self.assertEqual(self.report("info", "/dev/stdin", stdin=DIAGONAL, ranks=2)["sum"], 14)
        _, errors = self.cairn("solve", "/dev/stdin", stdin=DIAGONAL[:-6], ranks=2, status=2)
        self.assertEqual(errors.count("cairn: /dev/stdin:5"), 1)


if __name__ == "__main__":
    unittest.main()

"""CAIRN_DUMP, `cairn replay` and the stored format. The environment is that of cli_test.py."""

import array
import json
import os
import resource
import shutil
import signal
import subprocess
import unittest
import zlib
from itertools import pairwise
from pathlib import Path
from typing import Any
from unittest import mock

from cli_test import CLI, MPIEXEC, InFolder, needs_mpi

# Every release must read this dump. Never change it; a new version of the format gets a new one beside it.
VERSION_1 = Path(__file__).parent / "dumps/version-1"
SOLVE = ("solve", "gallery:poisson7:8", "--rhs", "random", "--set", "max_coarse_rows=40")
MATCHES = ("outcome_matches", "hierarchy_matches", "history_matches")


def read_ranks(dump: Path) -> list[Any]:
    """Follows docs/dump-format.md, with each array's entry replaced by its items."""
    stored = (dump / "arrays.bin").read_bytes()

    def items(entry: dict[str, Any]) -> Any:
        if "crc32" not in entry:
            return entry
        found = array.array({"int32": "i", "int64": "q", "float32": "f", "float64": "d"}[entry["type"]])
        found.frombytes(stored[entry["offset"] :][: entry["count"] * found.itemsize])
        assert zlib.crc32(found) == entry["crc32"]
        return found

    return [json.loads(line, object_hook=items) for line in (dump / "ranks.jsonl").read_text().splitlines()]


class Dumps(InFolder):
    def dump(self, *words: Any, when: str = "", **how: Any) -> str:
        with mock.patch.dict(os.environ, CAIRN_DUMP="out/dumps", CAIRN_DUMP_WHEN=when):
            return self.cairn(*words, **how)[1]

    def saved(self) -> list[str]:
        return sorted(path.name for path in (self.folder / "out/dumps").iterdir())

    def matches(self, *words: Any, **how: Any) -> list[bool]:
        report = self.report("replay", "out/dumps", *words, **how)
        return [report[key] for key in MATCHES]

    def assert_holds_a_solution(self, dump: Path) -> None:
        ranks = read_ranks(dump)
        owners = ranks[0]["A"]["partition"] or [r for r, rank in enumerate(ranks) for _ in range(rank["A"]["rows"])]
        parts = [iter(rank["x"]["values"]) for rank in ranks]
        x = [next(parts[owner]) for owner in owners]
        for rank in (rank for rank in ranks if rank["A"]["rows"]):
            offsets, columns, values = (rank["A"][key] for key in ("offsets", "columns", "values"))
            product = [sum(values[p] * x[columns[p]] for p in range(*ends)) for ends in pairwise(offsets)]
            self.assert_close(product, rank["b"]["values"])

    def test_replays_a_solve(self) -> None:
        self.assertRegex(self.dump(*SOLVE), "saved in .*out/dumps/dump-0001")
        self.assert_holds_a_solution(self.folder / "out/dumps/dump-0001")
        solved, replayed = self.report(*SOLVE), self.report("replay", "out/dumps/dump-0001")
        for key in ("status", "history", "rows", "nonzeros", "levels", "hierarchy_checksum", "config"):
            self.assertEqual(replayed[key], solved[key], key)
        self.assertEqual(self.cairn("replay", "out/dumps")[0].count("matches the dump's"), 4)

    def test_names_what_another_configuration_changes(self) -> None:
        self.dump(*SOLVE)
        self.assertEqual(self.matches("--rtol", 1e-3), [True, True, False])
        self.assertEqual(self.matches("--max-iters", 1, status=1), [False, True, False])
        output = self.cairn("replay", "out/dumps", "--set", "selector=HMIS")[0]
        self.assertRegex(output, r"(?s)Hierarchy differs from level 0 on.*History +differs from iteration 1 on")
        self.assertEqual(self.report("replay", "out/dumps", "--config", self.save("cg", "solver=CG"))["levels"], [])

    def test_keeps_only_failures_on_request(self) -> None:
        self.assertEqual((self.dump(*SOLVE, when="failures"), self.saved()), ("", []))
        self.dump(*SOLVE, "--max-iters", 2, when="failures", status=1)
        self.assertEqual(self.matches(status=1), [True] * 3)
        self.assertIn("must be always or failures", self.dump(*SOLVE, when="never", status=2))

    def test_programs_that_share_a_folder_overwrite_nothing(self) -> None:
        self.dump(*SOLVE)
        first = (self.folder / "out/dumps/dump-0001/manifest.json").read_text()
        environment = os.environ | {"CAIRN_DUMP": "out/dumps"}
        commands = [[CLI, *SOLVE, "--set", f"max_iters={100 + k}"] for k in range(4)]
        quiet: dict[str, Any] = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        runs = [subprocess.Popen(c, cwd=self.folder, env=environment, **quiet) for c in commands]
        self.assertEqual([run.wait() for run in runs], [0] * 4)
        self.assertEqual(self.saved(), [f"dump-000{k}" for k in range(1, 6)])
        manifests = [(self.folder / "out/dumps" / name / "manifest.json").read_text() for name in self.saved()]
        self.assertEqual((manifests[0], len(set(manifests))), (first, 5))

    def test_a_write_that_is_cut_short_leaves_no_dump(self) -> None:
        def solve_with_small_files(on_overflow: signal.Handlers) -> subprocess.CompletedProcess[str]:
            def limit() -> None:
                signal.signal(signal.SIGXFSZ, on_overflow)
                resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
                resource.setrlimit(resource.RLIMIT_FSIZE, (20000, 20000))

            environment = os.environ | {"CAIRN_DUMP": "out/dumps", "CAIRN_DEVICE": "cpu"}
            return subprocess.run(
                [CLI, *SOLVE], cwd=self.folder, env=environment, preexec_fn=limit, capture_output=True, text=True
            )

        refused = solve_with_small_files(signal.SIG_IGN)
        self.assertEqual((refused.returncode, self.saved()), (0, []))
        self.assertIn("not saved", refused.stderr)
        self.assertEqual(solve_with_small_files(signal.SIG_DFL).returncode, -signal.SIGXFSZ)
        self.assertIn("neither a dump nor", self.cairn("replay", "out/dumps", status=2)[1])

    @needs_mpi
    def test_replays_a_partition_on_any_number_of_ranks(self) -> None:
        owners = self.save("owners", "".join(f"{row // 5 % 2 * 2}\n" for row in range(512)))
        self.dump(*SOLVE, "--partition", owners, ranks=3)
        self.assert_holds_a_solution(self.folder / "out/dumps/dump-0001")
        self.assertEqual(self.matches(ranks=3), [True] * 3)
        for ranks in (0, 2):
            report = self.report("replay", "out/dumps", ranks=ranks)
            self.assertTrue(report["hierarchy_matches"])
            self.assertLess(report["x_difference"], 1e-6)

    def test_reads_version_1(self) -> None:
        self.assert_holds_a_solution(VERSION_1)
        for ranks in (0, 2) if MPIEXEC else (0,):
            report = self.report("replay", VERSION_1, ranks=ranks)
            self.assertEqual((report["status"], report["rows"], report["dump"]["ranks"]), ("converged", 64, 2))
            self.assertAlmostEqual(report["history"][0], 11.43868103542567)
            self.assertLess(report["x_difference"], 1e-6)
            self.assertRegex(report["config"], "(?s)solver=FGMRES.*JACOBI_L1")

    def test_refuses_damaged_and_newer_dumps(self) -> None:
        cases = [
            ("arrays.bin", lambda data: data[:-9], "does not lie within"),
            ("arrays.bin", lambda data: data[:9] + b"\x7f" + data[10:], "fails its checksum"),
            ("ranks.jsonl", lambda data: data.splitlines()[0], "ranks.jsonl"),
            ("ranks.jsonl", lambda data: data.replace(b'"rows":32', b'"rows":33', 1), "do not fit"),
            ("manifest.json", lambda data: data.replace(b'"call"', b'"name"'), "not found: call"),
            ("manifest.json", lambda data: data.replace(b'"version": 1', b'"version": 2'), "format version 2"),
            ("manifest.json", lambda _: b"{}", "not a dump of Cairn's"),
        ]
        for name, spoil, cause in cases:
            shutil.copytree(VERSION_1, self.folder / "bad", dirs_exist_ok=True)
            (self.folder / "bad" / name).write_bytes(spoil((VERSION_1 / name).read_bytes()))
            self.assertIn(cause, self.cairn("replay", "bad", "--device", "cpu", status=2)[1])


if __name__ == "__main__":
    unittest.main()

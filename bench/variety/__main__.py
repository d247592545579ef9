"""Solves seeded problems of many kinds with `cairn solve`, and checks each answer.

A problem passes if it reaches a true relative residual of 1e-8, or an honest rounding limit, within 200 iterations,
and, where x is known, with no entry off by more than 1e-3 of the largest. A Helmholtz or saddle-point problem may
instead take longer, or stop with a reason before the iteration limit. The exit status is 1 if any problem fails.

Making problems needs NumPy 2 and SciPy. Without them, the problems kept in a directory can still be run, and the
residual shown is Cairn's own.

  python3 bench/variety --seed 2 'solid_*' 'jump_*'
  python3 bench/variety --keep /tmp/problems --ranks 2 'upwind*'
"""

import argparse
import json
import shutil
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import asdict
from fnmatch import fnmatch
from importlib.util import find_spec
from pathlib import Path

from case import Case, kept_cases
from judge import Result, solve

CAN_BUILD = find_spec("scipy") is not None
if CAN_BUILD:
    import catalogue
    import verify

ROW = "{:<38} {:>7} {:<15} {:>5} {:>6} {:>8} {:>8} {:>7}  {}"


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser("variety", description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    add = parser.add_argument
    add("patterns", nargs="*", default=["*"], metavar="PATTERN", help="names to run, with * and ?; by default all")
    add("--seed", type=int, default=1, help="varies meshes, coefficients and winds (default 1)")
    add("--scale", type=float, default=1, help="multiplies the number of rows (default 1)")
    add("--keep", type=Path, metavar="DIR", help="keep and reuse the files, with their arguments in DIR/index.tsv")
    add("--cairn", default="build/bin/cairn", metavar="PATH", help="the program (default build/bin/cairn)")
    add("--ranks", type=int, default=1, help="start it with mpirun on this many ranks")
    add("--device", choices=["auto", "cpu", "gpu"], help="passed to cairn")
    add("--set", action="append", default=[], metavar="KEY=VALUE", help="passed to cairn; may be repeated")
    add("--timeout", type=float, default=120, metavar="SECONDS", help="for each solve (default 120)")
    add("--json", action="store_true", help="print the results as one JSON array")
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--list", action="store_true", help="only print the names")
    mode.add_argument("--write", action="store_true", help="only write the files, for --keep")
    mode.add_argument("--verify", action="store_true", help="only check the assembly, at a small size")
    options = parser.parse_intermixed_args()

    if options.write and not options.keep:
        parser.error("--write needs --keep")
    if not CAN_BUILD and (options.verify or not options.keep):
        parser.error("without SciPy, only problems kept earlier can be run: give --keep")
    if not (options.list or options.write or options.verify or shutil.which(options.cairn)):
        parser.error(f"cannot run {options.cairn}: give --cairn")
    known = list(catalogue.PROBLEMS) if CAN_BUILD else [case.folder.name for case in kept_cases(options.keep)]
    for pattern in options.patterns:
        if not any(fnmatch(name, pattern) for name in known):
            parser.error(f"no problem matches {pattern}")
    options.names = [name for name in known if any(fnmatch(name, pattern) for pattern in options.patterns)]
    return options


def cases(options: argparse.Namespace, scratch: Path) -> Iterator[Case]:
    directory = options.keep.resolve() if options.keep else scratch
    for name in options.names:
        case = Case.load(directory / name)
        if not case or (case.seed, case.scale) != (options.seed, options.scale):
            if not CAN_BUILD:
                sys.exit(f"{name} was kept with another --seed or --scale, and making it again needs SciPy")
            case = catalogue.write(directory / name, options.seed, options.scale)
            lines = [f"{kept.folder.name}\t{' '.join(kept.arguments())}\n" for kept in kept_cases(directory)]
            (directory / "index.tsv").write_text("".join(lines))
        yield case
        if not options.keep:
            shutil.rmtree(case.folder)


def solve_command(options: argparse.Namespace) -> list[str]:
    launcher = ["mpirun", "-n", str(options.ranks)] if options.ranks > 1 else []
    device = ["--device", options.device] if options.device else []
    return [*launcher, options.cairn, "solve", *device, *(word for text in options.set for word in ("--set", text))]


def print_row(result: Result) -> None:
    numbers = result.iterations, result.operator_complexity, result.residual, result.error, result.seconds
    formats = "d", ".2f", ".1e", ".1e", ".2f"
    cells = ["-" if number is None else format(number, spec) for number, spec in zip(numbers, formats, strict=True)]
    verdict = f"FAIL: {result.failure}" if result.failure else "ok"
    print(ROW.format(result.name, result.rows, result.status, *cells, verdict), flush=True)
    if result.message and result.status != "rounding_limit":
        print(f"    {result.message}", flush=True)


def print_series(results: list[Result]) -> None:
    """Tabulates the iterations of problems named SERIES-VARIANT-SIZE, by variant and number of rows."""
    tables: dict[str, dict[tuple[str, int], str]] = defaultdict(dict)
    for result in results:
        if "-" in result.name:
            series, variant, _ = result.name.split("-")
            count = "-" if result.iterations is None else str(result.iterations)
            tables[series][variant, result.rows] = count + ("!" if result.failure else " ")
    for series, table in tables.items():
        sizes = sorted({rows for _, rows in table})
        print(f"\n{series + ', rows:':<30}" + "".join(f"{rows:>8} " for rows in sizes))
        for variant in dict.fromkeys(variant for variant, _ in table):
            print(f"  {variant:<28}" + "".join(f"{table.get((variant, rows), ''):>9}" for rows in sizes))


def run(options: argparse.Namespace, scratch: Path) -> bool:
    command, recompute = solve_command(options), catalogue.residual if CAN_BUILD else None
    if not options.json:
        print(ROW.format("problem", "rows", "status", "iters", "cmplx", "residual", "error", "seconds", "verdict"))
    results = []
    for case in cases(options, scratch):
        results.append(solve(case, command, scratch / "x.mtx", options.timeout, recompute))
        if not options.json:
            print_row(results[-1])
    passed = sum(not result.failure for result in results)
    if options.json:
        print(json.dumps([asdict(result) for result in results], indent=2))
    else:
        print_series(results)
        print(f"\n{passed} of {len(results)} passed.")
    return passed == len(results)


def main() -> bool:
    options = parse_options()
    if options.list:
        print("\n".join(options.names))
        return True
    if options.verify:
        return verify.check(options.names, options.seed)
    with tempfile.TemporaryDirectory() as scratch:
        if not options.write:
            return run(options, Path(scratch))
        for case in cases(options, Path(scratch)):
            print(f"{case.folder.name:<38} {case.rows:>7}", flush=True)
    return True


if __name__ == "__main__":
    sys.exit(0 if main() else 1)

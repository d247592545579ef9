"""Runs `cairn solve` on a case, and decides whether it did what is expected."""

import json
import math
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from case import Case, read_vector

TOLERANCE = 1e-8
ROUNDING_TOLERANCE = 1e-4
ERROR_TOLERANCE = 1e-3
MAX_ITERATIONS = 200

# Gives the relative residual of an answer, and its rounding level.
Residual = Callable[[Case, list[float]], tuple[float, float]]


@dataclass
class Result:
    name: str
    rows: int
    status: str
    message: str = ""
    notes: str = ""
    iterations: int | None = None
    operator_complexity: float | None = None
    residual: float | None = None
    error: float | None = None
    seconds: float | None = None
    failure: str | None = None


def solve(case: Case, command: list[str], output: Path, timeout: float, recompute: Residual | None) -> Result:
    name = case.folder.name
    output.unlink(missing_ok=True)
    words = [*command, *case.arguments(), "-o", str(output), "--json"]
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            printed, complaint = process.communicate(timeout=timeout)
        except subprocess.TimeoutExpired:
            process.terminate()  # a kill would leave mpirun's ranks behind
            return Result(name, case.rows, "timeout", failure="timeout")
    try:
        report = json.loads(printed)
    except json.JSONDecodeError:
        return Result(name, case.rows, "crash", complaint.strip()[:200], failure=f"exit {process.returncode}")
    if report["status"] == "error":
        return Result(name, case.rows, "error", report["error"], failure="error")

    result = Result(name, case.rows, report["status"], report["message"], report["notes"], report["iterations"])
    result.operator_complexity = report["operator_complexity"]
    result.seconds = report["setup_seconds"] + report["solve_seconds"]
    answer = read_vector(output) if output.exists() else []
    if len(answer) != case.rows or not all(map(math.isfinite, answer)):
        result.failure = "no finite x"
        return result
    result.residual, rounding = recompute(case, answer) if recompute else (report["relative_residual"], None)
    result.error = case.error(answer)
    result.failure = fault_in_success(result, rounding) if process.returncode == 0 else fault_in_stop(result, case)
    if not result.failure and not case.may_stop and report["iterations"] > MAX_ITERATIONS:
        result.failure = "slow"
    return result


def fault_in_success(result: Result, rounding: float | None) -> str | None:
    if result.status == "rounding_limit":
        allowed = ROUNDING_TOLERANCE if rounding is None else min(ROUNDING_TOLERANCE, 10 * rounding)
    else:
        # Summing in another order moves the residual by a part of its rounding level.
        allowed = TOLERANCE + min(TOLERANCE, rounding or 0)
    if result.residual is None or not result.residual <= allowed:
        return "untrue status"
    return "wrong x" if result.error is not None and result.error > ERROR_TOLERANCE else None


def fault_in_stop(result: Result, case: Case) -> str | None:
    if not case.may_stop:
        return "unsolved"
    if result.status == "iteration_limit":
        return "late stop"
    return None if result.message else "no reason"

"""Builds the problems by name, and exchanges them with Matrix Market files."""

import zlib
from pathlib import Path

import coupled
import diffusion
import graphs
import indefinite
import numpy as np
import solids
import transport
from case import Case
from problem import Problem
from scipy.io import mmread, mmwrite

PROBLEMS = {
    name: entry
    for family in (diffusion, graphs, solids, coupled, transport, indefinite)
    for name, entry in family.PROBLEMS.items()
}


def build(name: str, seed: int, rows: int) -> Problem:
    # The members of a series, and a problem and its variants, draw the same numbers so that they can be compared.
    stem = name.split("-")[0].removesuffix("_bare").removesuffix("_rowscaled").removesuffix("_declared")
    problem: Problem = PROBLEMS[name][0](np.random.default_rng([seed, zlib.crc32(stem.encode())]), rows)
    return problem


def write(folder: Path, seed: int, scale: float) -> Case:
    """Writes the problem that the folder is named after."""
    problem = build(folder.name, seed, round(PROBLEMS[folder.name][1] * scale))
    Case.clear(folder)
    mmwrite(folder / "matrix.mtx", problem.matrix.sorted_indices(), symmetry="general")
    arrays = {
        "rhs": problem.rhs,
        "solution": problem.solution,
        "coords": problem.coords,
        "near-nullspace": problem.near_nullspace,
        "nullspace": problem.nullspace,
    }
    for stem, array in arrays.items():
        if array is not None:
            mmwrite(folder / f"{stem}.mtx", array.reshape(len(array), -1), symmetry="general")
    case = Case(folder, seed, scale, len(problem.rhs), problem.block_size, problem.may_stop)
    case.save()
    return case


def residual(case: Case, answer: list[float]) -> tuple[float, float]:
    """The norms of b - A x and of the rounding level eps (|A| |x| + |b|), both relative to that of b."""
    matrix, rhs = mmread(case.folder / "matrix.mtx").tocsr(), mmread(case.folder / "rhs.mtx").ravel()
    x, size = np.array(answer), np.linalg.norm(rhs)
    rounding = np.finfo(float).eps * np.linalg.norm(abs(matrix) @ abs(x) + abs(rhs))
    return float(np.linalg.norm(rhs - matrix @ x) / size), float(rounding / size)

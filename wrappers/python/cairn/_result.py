"""What a solver tells about itself, under the names that `cairn solve --json` uses."""

from ctypes import c_int, c_void_p
from dataclasses import dataclass, field

from ._library import decode, lib


@dataclass(frozen=True)
class Level:
    rows: int
    nonzeros: int
    ranks: int


@dataclass(frozen=True)
class Result:
    """The last solve, and the hierarchy. `history` has the relative residuals, from the first guess on."""

    status: str
    iterations: int
    residual: float
    relative_residual: float
    inconsistency: float
    operator_complexity: float
    grid_complexity: float
    setup_seconds: float
    solve_seconds: float
    peak_bytes: int
    notes: str
    history: list[float] = field(repr=False)
    levels: list[Level] = field(repr=False)
    config: str = field(repr=False)


def read_result(solver: c_void_p) -> Result:
    raw = lib.cairn_get_result(solver).contents
    norms = raw.history[: raw.iterations + 1] if raw.history else []
    depth = c_int()
    levels = lib.cairn_get_levels(solver, depth)[: depth.value]
    return Result(
        status=decode(lib.cairn_status_name(raw.status)),
        iterations=raw.iterations,
        residual=raw.residual,
        relative_residual=raw.relative_residual,
        inconsistency=raw.inconsistency,
        operator_complexity=raw.operator_complexity,
        grid_complexity=raw.grid_complexity,
        setup_seconds=raw.setup_seconds,
        solve_seconds=raw.solve_seconds,
        peak_bytes=raw.peak_bytes,
        notes=decode(lib.cairn_get_notes(solver)),
        history=[norm / (raw.rhs_norm or 1) for norm in norms],
        levels=[Level(level.rows, level.nonzeros, level.ranks) for level in levels],
        config=decode(lib.cairn_get_config(solver)),
    )

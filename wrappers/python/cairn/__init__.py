"""Algebraic multigrid for sparse A x = b, on GPUs and CPUs, over MPI."""

from ._errors import ArgumentError, ConfigError, DeviceError, Error, FileError, NotConverged, OutOfMemory
from ._result import Level, Result
from ._solver import Solver, solve

__all__ = [
    "ArgumentError",
    "ConfigError",
    "DeviceError",
    "Error",
    "FileError",
    "Level",
    "NotConverged",
    "OutOfMemory",
    "Result",
    "Solver",
    "solve",
]

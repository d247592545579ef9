"""libcairn.so, and the part of cairn.h that the package calls."""

import ctypes
import os
from ctypes import CFUNCTYPE, POINTER, Structure, c_char, c_char_p, c_double, c_int, c_int64, c_size_t, c_void_p
from pathlib import Path
from typing import Any

DEVICES = ("auto", "cpu", "gpu")
DETECT_DIALECT, CAIRN_DIALECT = 0, 1

Monitor = CFUNCTYPE(c_int, c_void_p, c_void_p)
Printer = CFUNCTYPE(None, c_void_p, c_char_p)


def _fields(kind: Any, names: str) -> list[tuple[str, Any]]:
    return [(name, kind) for name in names.split()]


class Csr(Structure):
    _fields_ = [
        ("rows", c_int64),
        *_fields(c_void_p, "offsets offsets64 columns columns64 values values32"),
        *_fields(c_int, "base block_size unknowns_per_node"),
        ("partition", c_void_p),
        ("reserved", c_int64 * 8),
    ]


class Result(Structure):
    _fields_ = [
        *_fields(c_int, "status iterations"),
        *_fields(c_double, "residual relative_residual rhs_norm"),
        ("history", POINTER(c_double)),
        *_fields(c_double, "inconsistency operator_complexity grid_complexity setup_seconds solve_seconds"),
        ("peak_bytes", c_int64),
    ]


class Level(Structure):
    _fields_ = [*_fields(c_int64, "rows nonzeros"), ("ranks", c_int)]


class ContextOptions(Structure):
    _fields_ = [*_fields(c_int, "device choose_gpu gpu threads"), ("reserved", c_int64 * 4)]


class ContextInfo(Structure):
    _fields_ = [
        ("device", c_int),
        ("device_name", c_char * 256),
        *_fields(c_int, "gpu rank ranks threads built_with_cuda built_with_mpi"),
        *_fields(c_int64, "bytes peak_bytes"),
    ]


# The type returned, then those of the arguments.
_SIGNATURES: dict[str, list[Any]] = {
    "cairn_context_create": [c_int, POINTER(c_void_p), POINTER(ContextOptions)],
    "cairn_context_create_fortran": [c_int, POINTER(c_void_p), c_int, POINTER(ContextOptions)],
    "cairn_context_release": [None, c_void_p],
    "cairn_context_message": [c_char_p, c_void_p],
    "cairn_context_describe": [None, c_void_p, POINTER(ContextInfo)],
    "cairn_agree": [c_int, c_void_p, c_int, c_char_p],
    "cairn_copy": [c_int, c_void_p, c_void_p, c_void_p, c_size_t],
    "cairn_create_in": [c_int, POINTER(c_void_p), c_void_p, c_char_p],
    "cairn_destroy": [None, c_void_p],
    "cairn_message": [c_char_p, c_void_p],
    "cairn_configure": [c_int, c_void_p, c_char_p, c_int],
    "cairn_configure_file": [c_int, c_void_p, c_char_p, c_int],
    "cairn_set_a": [c_int, c_void_p, POINTER(Csr)],
    "cairn_set_coordinates": [c_int, c_void_p, c_int64, c_int, c_void_p],
    "cairn_set_near_null_space": [c_int, c_void_p, c_int64, c_int, c_void_p],
    "cairn_set_null_space": [c_int, c_void_p, c_int64, c_int, c_void_p],
    "cairn_set_monitor": [None, c_void_p, Monitor, c_void_p],
    "cairn_set_printer": [None, c_void_p, Printer, c_void_p],
    "cairn_setup": [c_int, c_void_p],
    "cairn_solve": [c_int, c_void_p, c_void_p, c_void_p],
    "cairn_solve_from_zero": [c_int, c_void_p, c_void_p, c_void_p],
    "cairn_precondition": [c_int, c_void_p, c_void_p, c_void_p],
    "cairn_get_result": [POINTER(Result), c_void_p],
    "cairn_get_levels": [POINTER(Level), c_void_p, POINTER(c_int)],
    "cairn_get_config": [c_char_p, c_void_p],
    "cairn_get_notes": [c_char_p, c_void_p],
    "cairn_status_name": [c_char_p, c_int],
}


def _load() -> ctypes.CDLL:
    path = os.environ.get("CAIRN_LIBRARY") or str(Path(__file__).with_name("libcairn.so"))
    try:
        library = ctypes.CDLL(path)
        for name, (returned, *arguments) in _SIGNATURES.items():
            function = getattr(library, name)
            function.restype, function.argtypes = returned, arguments
    except (OSError, AttributeError) as error:
        raise ImportError(f"{error}; install Cairn with pip, or set CAIRN_LIBRARY to a matching libcairn.so") from None
    return library


def decode(text: bytes) -> str:
    return text.decode(errors="replace")


lib = _load()

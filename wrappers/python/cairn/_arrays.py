"""Addresses of dense arrays, on the host or on a GPU. Any conversion is left to the library that owns the array."""

import math
import sys
from dataclasses import dataclass
from typing import Any

import numpy as np

# The types that Cairn takes as they are. Others become the first.
DOUBLES = ("float64",)
REALS = ("float64", "float32")
INDICES = ("int64", "int32")

_LEGACY_DEFAULT_STREAM = 1


@dataclass(frozen=True)
class Buffer:
    """Contiguous memory, which `array` keeps alive."""

    array: Any
    address: int
    shape: tuple[int, ...]
    dtype: str
    on_device: bool
    writable: bool

    @property
    def size(self) -> int:
        return math.prod(self.shape)


def library_of(array: Any) -> Any:
    """PyTorch, CuPy or NumPy; None for a device array of another library. It imports nothing."""
    for name, array_type in (("torch", "Tensor"), ("cupy", "ndarray")):
        library = sys.modules.get(name)
        if library and isinstance(array, getattr(library, array_type)):
            return library
    return None if hasattr(array, "__cuda_array_interface__") else np


def _choose_type(name: str, given: Any, types: tuple[str, ...]) -> str:
    given = str(given).removeprefix("torch.")
    integers = ("int", "uint")
    if not given.startswith(integers if types is INDICES else (*integers, "float", "bfloat", "bool")):
        raise ValueError(f"{name} must hold {'integers' if types is INDICES else 'real numbers'}, not {given}")
    return given if given in types else types[0]


def _from_numpy(name: str, array: Any, types: tuple[str, ...]) -> Buffer:
    array = np.asarray(array)
    array = np.require(array, _choose_type(name, array.dtype.name, types), ("C", "A"))
    return Buffer(array, array.ctypes.data, array.shape, array.dtype.name, False, array.flags.writeable)


# Cairn's stream follows only the default one, so these two wait for the caller's.
def _from_torch(torch: Any, name: str, array: Any, types: tuple[str, ...]) -> Buffer:
    dtype = _choose_type(name, array.dtype, types)
    if array.layout != torch.strided or array.device.type not in ("cpu", "cuda"):
        raise ValueError(f"{name} must be a dense tensor on the CPU or a CUDA device")
    array = (array.detach() if array.requires_grad else array).to(getattr(torch, dtype)).contiguous()
    if array.is_cuda:
        torch.cuda.current_stream(array.device).synchronize()
    return Buffer(array, array.data_ptr(), tuple(array.shape), dtype, array.is_cuda, True)


def _from_cupy(cupy: Any, name: str, array: Any, types: tuple[str, ...]) -> Buffer:
    with array.device:
        array = cupy.ascontiguousarray(array, _choose_type(name, array.dtype, types))
        cupy.cuda.get_current_stream().synchronize()
    return _from_interface(name, array, types, synchronised=True)


def _from_interface(name: str, array: Any, types: tuple[str, ...], synchronised: bool = False) -> Buffer:
    interface = array.__cuda_array_interface__
    (address, read_only), shape, dtype = interface["data"], tuple(interface["shape"]), np.dtype(interface["typestr"])
    packed = tuple(dtype.itemsize * math.prod(shape[axis + 1 :]) for axis in range(len(shape)))
    if str(dtype) not in types or tuple(interface.get("strides") or packed) != packed or interface.get("mask"):
        raise ValueError(f"{name} must be a contiguous array of {' or '.join(types)}, with no mask")
    if not synchronised and interface.get("stream") not in (None, _LEGACY_DEFAULT_STREAM):
        raise ValueError(f"{name} belongs to a CUDA stream other than the default one")
    return Buffer(array, address, shape, str(dtype), True, not read_only)


def buffer_of(name: str, array: Any, types: tuple[str, ...] = DOUBLES) -> Buffer:
    """The array itself if it is contiguous and of one of the types, else a copy on the same device."""
    library = library_of(array)
    if library is None:
        return _from_interface(name, array, types)
    if library is np:
        return _from_numpy(name, array, types)
    return (_from_torch if library.__name__ == "torch" else _from_cupy)(library, name, array, types)


def empty_like(model: Buffer) -> Any:
    library = library_of(model.array)
    if library is None:
        raise ValueError(f"Cairn cannot make a {type(model.array).__name__} for the answer; pass one as out")
    return library.empty_like(model.array)

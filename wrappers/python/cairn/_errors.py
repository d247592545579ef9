"""The C API's codes, as exceptions."""

from typing import Any

from ._result import Result

ARGUMENT = -1


class Error(Exception):
    """A call failed. The text is Cairn's message, and `code` is what the C call returned."""

    code: int = ARGUMENT


class ArgumentError(Error, ValueError):
    """A bad matrix, vector or argument."""


class ConfigError(Error, ValueError):
    """A bad setting."""


class DeviceError(Error):
    """No usable GPU, or a failure in CUDA."""


class FileError(Error, OSError):
    """A file that cannot be read."""


class OutOfMemory(Error, MemoryError):
    """Out of host or device memory."""


class NotConverged(Error):
    """The solve missed its tolerance. `x` is the best iterate."""

    x: Any
    result: Result


_KINDS = {ARGUMENT: ArgumentError, -2: ConfigError, -3: FileError, -4: OutOfMemory, -5: DeviceError}


def error_for(code: int, message: str) -> Error:
    error = (NotConverged if code > 0 else _KINDS.get(code, Error))(message)
    error.code = code
    return error

"""A C solver with its context: their lifetime, their callbacks, and their codes as exceptions."""

import threading
import weakref
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from ctypes import c_void_p
from typing import Any

from ._errors import ARGUMENT, ArgumentError, error_for
from ._library import ContextInfo, ContextOptions, Monitor, Printer, decode, lib
from ._signals import deferred_signals

_printer = Printer(lambda _, text: print(decode(text), end=""))


def _destroy(solver: c_void_p, context: c_void_p) -> None:
    lib.cairn_destroy(solver)
    lib.cairn_context_release(context)


class Handle:
    def __init__(self, comm: Any, options: ContextOptions) -> None:
        self.solver, self.context, self.info = c_void_p(), c_void_p(), ContextInfo()
        self._lock = threading.RLock()
        self._finalizer = weakref.finalize(self, _destroy, self.solver, self.context)
        # At exit another thread may still be solving, and CUDA or MPI may be gone. The system frees everything.
        self._finalizer.atexit = False
        if comm is None:
            self.check_context(lib.cairn_context_create(self.context, options))
        else:
            self.check_context(lib.cairn_context_create_fortran(self.context, comm.py2f(), options))
        lib.cairn_context_describe(self.context, self.info)
        self.check(lib.cairn_create_in(self.solver, self.context, None))

        self._interruptions: list[BaseException] = []
        interruptions = self._interruptions  # a callback that held self would delay its destruction
        self._monitor = Monitor(lambda *_: len(interruptions))
        lib.cairn_set_monitor(self.solver, self._monitor, None)
        lib.cairn_set_printer(self.solver, _printer, None)

    def close(self) -> None:
        with self._lock:
            self._finalizer()

    @contextmanager
    def held(self) -> Iterator[c_void_p]:
        """The C solver, for this thread alone."""
        with self._lock:
            if not self._finalizer.alive:
                raise ArgumentError("the solver is closed")
            yield self.solver

    @contextmanager
    def agreed(self) -> Iterator[None]:
        """Collective. Makes one rank's bad argument an error on all, so that none is left waiting."""
        code, message = 0, ""
        try:
            yield
        except (TypeError, ValueError) as error:
            code, message = ARGUMENT, str(error)
        self.check_context(lib.cairn_agree(self.context, code, message.encode(errors="replace")))

    def uninterrupted(self) -> AbstractContextManager[None]:
        """Holds Ctrl-C back until the block ends. Meanwhile the monitor stops any solve."""
        return deferred_signals(self._interruptions)

    def call(self, function: Any, *arguments: Any) -> None:
        with self.uninterrupted():
            code = function(self.solver, *arguments)
        self.check(code)

    def check(self, code: int) -> None:
        if code:
            raise error_for(code, decode(lib.cairn_message(self.solver)))

    def check_context(self, code: int) -> None:
        if code:
            raise error_for(code, decode(lib.cairn_context_message(self.context)))

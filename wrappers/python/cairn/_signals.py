"""Ctrl-C during a call. Python runs signal handlers inside Cairn's callbacks, where an exception would be lost."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from types import FrameType
from typing import Any

_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGALRM)


@contextmanager
def deferred_signals(raised: list[BaseException]) -> Iterator[None]:
    """Collects in `raised` what the handlers raise during the block, and raises the first of it afterwards."""

    def collect(handler: Callable[..., Any], number: int, frame: FrameType | None) -> None:
        try:
            handler(number, frame)
        except BaseException as exception:
            raised.append(exception)

    numbers = _SIGNALS if threading.current_thread() is threading.main_thread() else ()
    handlers = {number: handler for number in numbers if callable(handler := signal.getsignal(number))}
    raised.clear()
    try:
        for number, handler in handlers.items():
            signal.signal(number, partial(collect, handler))
        yield
    finally:
        for number, handler in handlers.items():
            if isinstance(signal.getsignal(number), partial):  # unless the handler has replaced itself
                signal.signal(number, handler)
        if raised:
            raise raised.pop(0)

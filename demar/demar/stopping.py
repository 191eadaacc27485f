"""Ctrl-C and SIGTERM end a run only where its state is whole."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType


class Stopped(KeyboardInterrupt):
    """The run was asked to stop."""

    def __init__(self, signal_number: int) -> None:
        super().__init__()
        self.signal_number = signal_number


class StopSignals:
    """Holds a signal back until `check`, unless it arrives during work that is `abandonable`."""

    def __init__(self) -> None:
        self._received: int | None = None
        self._may_interrupt = False

    @contextmanager
    def installed(self) -> Iterator[None]:
        on_main_thread = threading.current_thread() is threading.main_thread()  # no other may handle signals
        numbers = (signal.SIGINT, signal.SIGTERM) if on_main_thread else ()
        previous = {number: signal.signal(number, self._receive) for number in numbers}
        try:
            yield
        finally:
            for number, handler in previous.items():
                signal.signal(number, handler)

    def _receive(self, number: int, _: FrameType | None) -> None:
        self._received = number
        if self._may_interrupt:
            self._may_interrupt = False
            self.check()

    @property
    def received(self) -> bool:
        return self._received is not None

    def check(self) -> None:
        if self._received is not None:
            raise Stopped(self._received)

    @contextmanager
    def abandonable(self) -> Iterator[None]:
        """For work that changes nothing a checkpoint holds, such as waiting on a slow simulator."""
        self._may_interrupt = True
        try:
            self.check()
            yield
        finally:
            self._may_interrupt = False

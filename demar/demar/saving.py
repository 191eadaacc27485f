"""Writes an embedded run's checkpoints, at once or while training goes on."""

from concurrent.futures import Future, ThreadPoolExecutor
from copy import deepcopy
from functools import cache

from demar_coordinator.run_folder import RunFolder
from demar_core.arrays import Segments, State


class Saver:
    def __init__(self, folder: RunFolder) -> None:
        self._folder = folder
        self.step = 0
        """Of the last checkpoint that is whole."""
        self._writing: Future[None] | None = None

    @property
    def is_busy(self) -> bool:
        """Raises what a save in the background has met."""
        if self._writing and self._writing.done():
            self.wait()
        return self._writing is not None

    def wait(self) -> None:
        writing, self._writing = self._writing, None
        if writing:
            writing.result()

    def save(self, step: int, parts: dict[str, State], segments: Segments) -> None:
        self.wait()
        self._write(step, parts, segments)

    def save_in_background(self, step: int, parts: dict[str, State], segments: Segments) -> None:
        """Holds a copy of the episodes that are new since the last checkpoint, until they are written."""
        self.wait()
        copies: Segments = {name: cache(get) for name, get in segments.items()}
        for name in copies.keys() - self._folder.checkpoint.stored_segments().keys():
            copies[name]()
        thread = ThreadPoolExecutor(1)
        self._writing = thread.submit(self._write, step, deepcopy(parts), copies)
        thread.shutdown(wait=False)

    def _write(self, step: int, parts: dict[str, State], segments: Segments) -> None:
        self._folder.checkpoint.save(parts, segments)
        self._folder.snapshots.drop_former_bests(step)
        self.step = step

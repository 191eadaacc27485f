"""Keeps the frame of an environment whose sizes are learnt from its first reset."""

from dataclasses import replace

from demar_core.errors import TaskError
from demar_core.task import Features, Frame, TaskSpec
from demar_envs.outside.simulator import UNKNOWN_LENGTH

_UNKNOWN = TaskSpec(1, 1, Features(1), Features(1), UNKNOWN_LENGTH)


class SizedByReset:
    def __init__(self, tolerant: bool) -> None:
        """A `tolerant` environment notes breaches of the contract and plays on."""
        self.spec = _UNKNOWN
        self.breaches: dict[str, str] | None = {} if tolerant else None
        self._frame = Frame.blank(self.spec, 0)

    @property
    def has_started(self) -> bool:
        return self.spec is not _UNKNOWN

    def frame_for(self, spec: TaskSpec) -> Frame:
        """The current frame, once an instance has shown `spec`."""
        if not self.has_started:
            lost = self._frame.lost
            self.spec = spec
            self._frame = replace(Frame.blank(spec, len(lost)), lost=lost, truncated=lost.copy())
        elif changed := spec.differences(self.spec):
            raise TaskError(f"Two instances of the environment differ in their {changed}. Make all alike.")
        return self._frame

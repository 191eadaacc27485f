"""Lets a trained team play a built-in task through `make_env`."""

from collections.abc import Mapping
from typing import Any

from demar_core.arrays import Array
from demar_core.errors import TaskError
from demar_core.task import Frame, TaskSpec
from demar_envs.described import AgentDescription, PartDescription
from demar_envs.outside.values import BadValue, numeric_array
from demar_envs.parallel_view import space_for
from demar_envs.zoo.flattening import Flattener, checked_choices
from demar_envs.zoo.gym import agent_names


class BuiltinTranslator:
    """A `Translator` for a task whose agents never leave and have no masks."""

    takes_lists = False

    def __init__(self, spec: TaskSpec) -> None:
        self.spec = spec
        self.first_actions = dict.fromkeys(agent_names(spec.agents), 0)
        self._space = space_for(spec.observation)
        self._flattener = Flattener(self._space, "The observation")

    def description(self) -> list[AgentDescription]:
        """A grid's integers pass as they are, since its network encodes them."""
        whole = PartDescription(keys=[], start=0, size=self.spec.observation.size)
        return [
            AgentDescription(name=name, actions=self.spec.actions, first_action=0, observation=[whole])
            for name in self.first_actions
        ]

    def frame(self, observations: Mapping[Any, Any], infos: Mapping[Any, Any] | None) -> Frame:
        frame = Frame.blank(self.spec, 1)
        views = frame.obs[0].repeat(self.spec.agents // self.spec.views, 0)
        for name, view in zip(self.first_actions, views, strict=True):
            try:
                self._write(observations.get(name), view)
            except BadValue as fault:
                raise fault.about("observation", name) from None
        if self.spec.shared_view and (views != views[0]).any():
            raise TaskError(f"In this task all agents see the same, but they were given {views.tolist()}.")
        frame.obs[0] = views[: self.spec.views]
        return frame

    def _write(self, observation: Any, out: Array) -> None:
        if self.spec.observation.levels is None:
            self._flattener.write(observation, out)
        else:  # the kernels use these integers as row numbers, unchecked
            out[:] = checked_choices(self._space, numeric_array(observation, out.shape))

"""Lets a trained team play an environment that someone else steps."""

from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
from gymnasium.spaces import Box

from demar_core.errors import TaskError
from demar_core.task import Frame, TaskSpec
from demar_envs.described import AgentDescription
from demar_envs.outside.values import BadValue
from demar_envs.zoo.flattening import Flattener
from demar_envs.zoo.gym import agent_names
from demar_envs.zoo.layout import AgentLayout
from demar_envs.zoo.views import blank_views, find_mask, write_mask, write_observation


class ZooTranslator:
    """A `Translator` for agents whose observations and masks are laid out as PettingZoo's."""

    def __init__(
        self, spec: TaskSpec, agents: Mapping[Hashable, AgentLayout], needs_masks: bool, takes_lists: bool
    ) -> None:
        self.spec, self.takes_lists = spec, takes_lists
        self.first_actions = {name: agent.first_action for name, agent in agents.items()}
        self._agents, self._needs_infos = agents, needs_masks

    @classmethod
    def of_arrays(cls, spec: TaskSpec, needs_masks: bool = True) -> "ZooTranslator":
        """For agents that all see flat vectors, as PyMARL's do."""
        view = Flattener(Box(-np.inf, np.inf, (spec.observation.size,)), "The observation")
        agents: dict[Hashable, AgentLayout] = {
            name: AgentLayout(row, spec.actions, 0, view, observes_dict=False)
            for row, name in enumerate(agent_names(spec.agents))
        }
        return cls(spec, agents, needs_masks, takes_lists=True)

    def description(self) -> list[AgentDescription]:
        return [
            AgentDescription(
                name=name,
                actions=agent.actions,
                first_action=agent.first_action,
                observation=agent.observation.description(),
            )
            for name, agent in self._agents.items()
        ]

    def frame(self, observations: Mapping[Any, Any], infos: Mapping[Any, Any] | None) -> Frame:
        if infos is None and self._needs_infos:
            raise TaskError(
                "This environment has action masks: call act(observations, masks)."
                if self.takes_lists
                else "This environment keeps action masks in `infos`: call act(observations, infos)."
            )
        frame = Frame.blank(self.spec, 1)
        obs, legal = frame.obs[0], frame.legal[0]
        blank_views(obs, legal)
        for name, observation in observations.items():
            agent, info = self._agents[name], (infos or {}).get(name)
            try:
                write_observation(agent, observation, obs)
            except BadValue as fault:
                raise fault.about("observation", name) from None
            try:
                if not write_mask(agent, find_mask(observation, info), legal):
                    raise BadValue("allows no legal action; leave out agents that are not to act", "")
            except BadValue as fault:
                raise fault.about("action mask", name) from None
        return frame

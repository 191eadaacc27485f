"""Lets a trained team play a PettingZoo environment that someone else steps."""

from collections.abc import Mapping
from typing import Any

from demar_core.errors import TaskError
from demar_core.task import Frame
from demar_envs.described import AgentDescription
from demar_envs.zoo.episode import reset
from demar_envs.zoo.instances import require_parallel
from demar_envs.zoo.layout import read_layout
from demar_envs.zoo.values import BadValue
from demar_envs.zoo.views import blank_views, find_mask, write_mask, write_observation


class ZooTranslator:
    """A `Translator` for environments like `env`, which it resets but does not keep."""

    def __init__(self, env: Any) -> None:
        require_parallel(env, "`env` is")
        layout = read_layout(env)
        self.spec = layout.spec(episode_steps=1)
        self.first_actions = {name: agent.first_action for name, agent in layout.agents.items()}
        self._agents = layout.agents
        observations, infos = reset(env, seed=0)
        self._needs_infos = any(
            find_mask(observations.get(name)) is None and find_mask(infos.get(name)) is not None
            for name in layout.agents
        )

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
            raise TaskError("This environment keeps action masks in `infos`: call act(observations, infos).")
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
                    raise BadValue("allows no legal action; leave out agents that are not to act")
            except BadValue as fault:
                raise fault.about("action mask", name) from None
        return frame

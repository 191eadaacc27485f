"""The spaces of a PettingZoo or Gymnasium environment as plain data, which can cross between interpreters."""

from collections.abc import Hashable
from dataclasses import asdict
from typing import Any

from demar_envs.outside.families import is_gym
from demar_envs.zoo.episode import reset
from demar_envs.zoo.flattening import Flattener
from demar_envs.zoo.gym import GymAsParallel
from demar_envs.zoo.layout import AgentLayout, read_agents, read_layout
from demar_envs.zoo.views import find_mask


def read_spaces(env: Any) -> dict[str, Any]:
    """This resets `env`."""
    takes_lists = is_gym(env)
    env = GymAsParallel(env) if takes_lists else env
    agents = read_agents(env, "The environment is")
    observations, infos = reset(env, seed=0)
    return {
        "spec": asdict(read_layout(env, agents).spec),
        "agents": {
            name: vars(agent) | {"observation": agent.observation.plain()} for name, agent in agents.items()
        },
        "needs_masks": any(
            find_mask(observations.get(name)) is None and find_mask(infos.get(name)) is not None
            for name in agents
        ),
        "takes_lists": takes_lists,
    }


def agents_of(reading: dict[str, Any]) -> dict[Hashable, AgentLayout]:
    return {
        name: AgentLayout(**agent | {"observation": Flattener.from_plain(agent["observation"])})
        for name, agent in reading["agents"].items()
    }

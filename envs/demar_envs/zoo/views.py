"""Writes what one agent sees and may do into arrays. Training and trained policies both go through here."""

from collections.abc import Mapping
from typing import Any

from demar_core.arrays import Array
from demar_envs.outside.values import numeric_array
from demar_envs.zoo.layout import MASK_KEY, AgentLayout


def blank_views(obs: Array, legal: Array) -> None:
    """Put every agent out of play in `obs` [N, O] and `legal` [N, A]."""
    obs[:] = 0
    legal[:] = False
    legal[:, 0] = True


def write_observation(agent: AgentLayout, observation: Any, obs: Array) -> None:
    """Fill the agent's row of `obs` [N, O], or raise BadValue."""
    if not agent.observes_dict and isinstance(observation, dict):
        # PettingZoo's masking tutorial declares the space of this entry alone.
        observation = observation.get("observation", observation)
    agent.observation.write(observation, obs[agent.row])


def write_mask(agent: AgentLayout, mask: Any, legal: Array) -> bool:
    """Fill the agent's row of `legal` [N, A], or raise BadValue. Returns whether any action is legal."""
    row = legal[agent.row, : agent.actions]
    row[:] = True if mask is None else numeric_array(mask, row.shape) > 0
    return bool(row.any())


def find_mask(*holders: Any) -> Any:
    """The first mask in an agent's observation and info, or None."""
    for holder in holders:
        if isinstance(holder, Mapping) and (mask := holder.get(MASK_KEY)) is not None:
            return mask
    return None

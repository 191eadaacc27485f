"""Tells from its methods which family an environment belongs to."""

from typing import Any

from demar_envs.outside.pymarl import PymarlSimulator
from demar_envs.outside.simulator import Simulator


def is_pymarl(env: Any) -> bool:
    has_methods = hasattr(env, "get_avail_actions") or hasattr(env, "get_env_info")
    return has_methods and not hasattr(env, "possible_agents") and not isinstance(env, type)


def is_gym(env: Any) -> bool:
    """Its spaces are values, where PettingZoo's are methods."""
    return not hasattr(env, "possible_agents") and not callable(getattr(env, "action_space", callable))


def simulator_for(env: Any) -> Simulator:
    if is_pymarl(env):
        return PymarlSimulator(env)
    # Only these two need gymnasium.
    from demar_envs.zoo.episode import GymSimulator, ZooSimulator

    return GymSimulator(env) if is_gym(env) else ZooSimulator(env)

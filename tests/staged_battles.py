"""Battles with units placed by hand."""

import numpy as np

from demar_envs.battle.args import BattleArgs
from demar_envs.battle.env import BattleEnv
from demar_envs.battle.maps import make_map

NO_OP, STOP, NORTH, SOUTH, EAST, WEST, ATTACK = range(7)


def staged(allies, enemies, places, *, idle_enemies=True, seeds=(0,), **args):
    """Units at `places` in the lane. Idle enemies never fire, and walk only towards an ally they notice."""
    env = BattleEnv(make_map(allies, enemies, 200), BattleArgs(**args))
    env.reset(np.array(seeds))
    env.units["x"], env.units["y"] = np.transpose(places)
    if idle_enemies:
        env.units["has_goal"] = False
        env.units["cooldown"][:, env.spec.agents :] = 1e9
    env._show(np.full((len(seeds), env.spec.agents), -1), np.ones(len(seeds), bool))
    return env


def step(env, *actions):
    return env.step(np.tile(actions, (len(env.units), 1)))

"""The DEMAR paper's `simple_adversary`: two good agents reach a goal that a scripted adversary must guess.

Bodies are ordered adversary, good agents, landmarks.
"""

import math

import numpy as np

from demar_core.arrays import Array
from demar_core.compiled import compiled
from demar_envs.particles.args import AdversaryArgs
from demar_envs.particles.drawing import GOAL, LANDMARK
from demar_envs.particles.env import ParticleEnv
from demar_envs.particles.physics import (
    ACTIONS,
    body,
    distance,
    distance_to_nearest,
    foresee,
    pair,
    separation,
)
from demar_envs.particles.senses import write_offsets, write_surroundings
from demar_envs.pictures import OPPONENT, TEAM, Colour

_ADVERSARY, _FIRST_GOOD, _MOVERS = 0, 1, 3
_LOOK_AHEAD = 2  # steps; enough to brake before the landmark


class AdversaryEnv(ParticleEnv):
    def __init__(self, args: AdversaryArgs) -> None:
        bodies = [body(0.15, solid=False, force=5.0)] * _MOVERS + [body(0.08, solid=False)] * 2
        super().__init__(bodies, [8, 10, 10], range(_FIRST_GOOD, _MOVERS), args.max_cycles)
        self._released = args.wiring == "released"

    def _moves(self, actions: Array) -> Array:
        return _wire(self._bodies, self.world.position, self.world.velocity, actions, self._released)

    def _observe(self, state: Array) -> None:
        _observe(self.world.position, self.world.goal, state)

    def _pay(self, rewards: Array) -> None:
        _pay(self.world.position, self.world.goal, rewards)

    def _colours(self, slot: int) -> list[Colour]:
        colours = [OPPONENT, TEAM, TEAM, LANDMARK, LANDMARK]
        colours[self.world.goal[slot]] = GOAL
        return colours


@compiled()
def _wire(bodies: Array, position: Array, velocity: Array, actions: Array, released: bool) -> Array:
    """The script always decides as the adversary. Under the released wiring its action comes last."""
    moves = np.empty((len(position), _MOVERS), np.int64)
    for slot in range(len(position)):
        script = _pursue(bodies, position[slot], velocity[slot])
        first, second = actions[slot, 0], actions[slot, 1]
        order = (first, second, script) if released else (script, first, second)
        moves[slot, 0], moves[slot, 1], moves[slot, 2] = order
    return moves


@compiled()
def _pursue(bodies: Array, position: Array, velocity: Array) -> int:
    """The action that takes the adversary closest to its guess; the first of them on a tie."""
    target = pair(position, _guess(position))
    best, least = 0, math.inf
    for action in range(ACTIONS):
        miss = separation(foresee(bodies, position, velocity, _ADVERSARY, action, _LOOK_AHEAD), target)
        if miss < least:
            best, least = action, miss
    return best


@compiled()
def _guess(position: Array) -> int:
    """The landmark nearest to any good agent."""
    first = distance_to_nearest(position, _MOVERS, _FIRST_GOOD, _MOVERS)
    second = distance_to_nearest(position, _MOVERS + 1, _FIRST_GOOD, _MOVERS)
    return _MOVERS if first <= second else _MOVERS + 1


@compiled()
def _observe(position: Array, goal: Array, state: Array) -> None:
    for slot in range(len(position)):
        at = 0
        for viewer in range(_MOVERS):
            if viewer != _ADVERSARY:
                at = write_offsets(state[slot], at, position[slot], viewer, goal[slot], goal[slot] + 1)
            at = write_surroundings(state[slot], at, position[slot], viewer, _MOVERS)


@compiled()
def _pay(position: Array, goal: Array, rewards: Array) -> None:
    for slot in range(len(position)):
        good = distance_to_nearest(position[slot], goal[slot], _FIRST_GOOD, _MOVERS)
        rewards[slot] = distance(position[slot], goal[slot], _ADVERSARY) - good

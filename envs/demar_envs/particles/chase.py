"""The DEMAR paper's `simple_tag` and `simple_world`: learning predators chase scripted prey.

Bodies are ordered predators, prey, obstacles, food, forests.
"""

import math
from dataclasses import dataclass

import numpy as np

from demar_core.arrays import Array
from demar_core.compiled import compiled
from demar_envs.particles.drawing import FOOD, FOREST
from demar_envs.particles.env import ParticleEnv
from demar_envs.particles.physics import (
    ACTIONS,
    Pair,
    body,
    distance_to_nearest,
    drift,
    foresee,
    pair,
    separation,
    touching,
)
from demar_envs.particles.senses import write_row, write_self_and_surroundings
from demar_envs.pictures import OPPONENT, SOLID, TEAM, Colour

_DISTANCE_COST = 0.1
_ARENA = 1.0
_TRESPASS_COST = 1e4  # per unit outside the arena or inside an obstacle: outweighs any predator
_THREAT_SOFTENING = 0.1  # keeps the threat of a predator at no distance finite


@dataclass(frozen=True)
class Chase:
    predators: int
    prey: int
    prey_radius: float
    catch_reward: float
    obstacles: int
    food: int = 0
    forests: int = 0
    message_size: int = 0


TAG = Chase(predators=3, prey=1, prey_radius=0.05, catch_reward=10.0, obstacles=2)
WORLD = Chase(
    predators=4, prey=2, prey_radius=0.045, catch_reward=5.0, obstacles=1, food=2, forests=2, message_size=4
)


class ChaseEnv(ParticleEnv):
    def __init__(self, chase: Chase, max_cycles: int) -> None:
        bodies = (
            [body(0.075, solid=True, force=9.0, max_speed=1.0)] * chase.predators
            + [body(chase.prey_radius, solid=True, force=16.0, max_speed=1.3)] * chase.prey
            + [body(0.2, solid=True, start_range=0.9)] * chase.obstacles
            + [body(0.03, solid=False, start_range=0.9)] * chase.food
            + [body(0.3, solid=False, start_range=0.9)] * chase.forests
        )
        view = 2 * (1 + len(bodies) + chase.prey) + chase.forests + chase.message_size
        view_sizes = [view] * chase.predators + [view - 2] * chase.prey
        super().__init__(bodies, view_sizes, range(chase.predators), max_cycles)
        self._chase = chase

    def _moves(self, actions: Array) -> Array:
        return _add_prey_moves(self._bodies, self.world.position, self.world.velocity, actions)

    def _observe(self, state: Array) -> None:
        chase, world = self._chase, self.world
        _observe(
            self._bodies,
            world.position,
            world.velocity,
            chase.predators,
            chase.forests,
            chase.message_size,
            state,
        )

    def _pay(self, rewards: Array) -> None:
        _pay(self._bodies, self.world.position, self._movers, self._chase.catch_reward, rewards)

    def _colours(self, slot: int) -> list[Colour]:
        chase = self._chase
        movers = [TEAM] * chase.predators + [OPPONENT] * chase.prey
        return movers + [SOLID] * chase.obstacles + [FOOD] * chase.food + [FOREST] * chase.forests


@compiled()
def _add_prey_moves(bodies: Array, position: Array, velocity: Array, actions: Array) -> Array:
    slots, movers, _ = velocity.shape
    predators = actions.shape[1]
    moves = np.empty((slots, movers), np.int64)
    for slot in range(slots):
        for predator in range(predators):
            moves[slot, predator] = actions[slot, predator]
        for prey in range(predators, movers):
            moves[slot, prey] = _flee(bodies, position[slot], velocity[slot], prey, predators)
    return moves


@compiled()
def _flee(bodies: Array, position: Array, velocity: Array, prey: int, predators: int) -> int:
    """The action that leads to the safest next position; the first of them on a tie."""
    best, least = 0, math.inf
    for action in range(ACTIONS):
        spot = foresee(bodies, position, velocity, prey, action, 1)
        danger = _TRESPASS_COST * _trespass(bodies, position, len(velocity), prey, spot)
        for predator in range(predators):
            coming = drift(pair(position, predator), pair(velocity, predator), 1)
            danger += 1 / (separation(spot, coming) + _THREAT_SOFTENING)
        if danger < least:
            best, least = action, danger
    return best


@compiled()
def _trespass(bodies: Array, position: Array, movers: int, prey: int, spot: Pair) -> float:
    """How far prey at `spot` would be outside the arena and inside obstacles."""
    depth = max(0.0, abs(spot[0]) - _ARENA) + max(0.0, abs(spot[1]) - _ARENA)
    for landmark in range(movers, len(bodies)):
        if bodies[landmark].solid:
            reach = bodies[landmark].radius + bodies[prey].radius
            depth += max(0.0, reach - separation(spot, pair(position, landmark)))
    return depth


@compiled()
def _observe(
    bodies: Array,
    position: Array,
    velocity: Array,
    predators: int,
    forests: int,
    message_size: int,
    state: Array,
) -> None:
    slots, movers, _ = velocity.shape
    for slot in range(slots):
        out, at = state[slot], 0
        for viewer in range(movers):
            at = write_self_and_surroundings(out, at, position[slot], velocity[slot], viewer)
            for prey in range(predators, movers):
                if prey != viewer:
                    at = write_row(out, at, velocity[slot], prey)
            for forest in range(len(bodies) - forests, len(bodies)):
                out[at] = 1.0 if touching(bodies, position[slot], viewer, forest) else -1.0
                at += 1
            at += message_size  # always zero


@compiled()
def _pay(bodies: Array, position: Array, movers: int, catch_reward: float, rewards: Array) -> None:
    slots, predators = rewards.shape
    for slot in range(slots):
        reward = 0.0
        for predator in range(predators):
            reward -= _DISTANCE_COST * distance_to_nearest(position[slot], predator, predators, movers)
            for prey in range(predators, movers):
                reward += catch_reward * touching(bodies, position[slot], predator, prey)
        rewards[slot] = reward

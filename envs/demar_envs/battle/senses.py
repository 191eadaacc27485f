"""Fills in observations, states and masks as `layout` describes them. Records and sizes as in `world`."""

from math import sqrt
from typing import Any

from demar_core.arrays import Array
from demar_envs.battle.layout import FIRST_ATTACK, FIRST_MOVE, MOVES, NO_OP, STOP
from demar_envs.battle.maps import MAP_SIDE
from demar_envs.battle.rules import MOVE_LENGTH, MOVE_X, MOVE_Y, Bounds, squared_distance
from demar_envs.battle.world import kernel

SIGHT_RANGE = 9.0
ORDER_RANGE = 6.0
"""How far from an agent's centre that of an enemy may be for an attack to be legal."""

_MOVES = len(MOVES)
_SEEN_FEATURES = 5  # before the traits


@kernel
def sense(
    units: Array,
    bodies: Array,
    bounds: Bounds,
    actions: Array,
    playing: Array,
    obs: Array,
    state: Array,
    legal: Array,
) -> None:
    """Overwrite the slots `playing` [E]. `actions` [E, N] are the last ones, or -1 at the start."""
    allies, choices = legal.shape[1], legal.shape[2]
    for slot in range(len(units)):
        if playing[slot]:
            for agent in range(allies):
                _mask(units[slot], bounds, allies, agent, legal[slot, agent])
                _observe(units[slot], bodies, allies, agent, legal[slot, agent], obs[slot, agent])
            _describe(units[slot], bodies, actions[slot], choices, state[slot])


@kernel
def _mask(units: Array, bounds: Bounds, allies: int, agent: int, legal: Array) -> None:
    unit = units[agent]
    alive = unit.health > 0
    legal[NO_OP], legal[STOP] = not alive, alive
    for move in range(_MOVES):
        x, y = unit.x + MOVE_X[move] * MOVE_LENGTH / 2, unit.y + MOVE_Y[move] * MOVE_LENGTH / 2
        legal[FIRST_MOVE + move] = alive and bounds[0] <= x < bounds[2] and bounds[1] <= y < bounds[3]
    for enemy in range(len(units) - allies):
        other = units[allies + enemy]
        near = squared_distance(unit, other) <= ORDER_RANGE * ORDER_RANGE
        legal[FIRST_ATTACK + enemy] = alive and near and other.health > 0


@kernel
def _observe(units: Array, bodies: Array, allies: int, agent: int, legal: Array, out: Array) -> None:
    for at in range(len(out)):
        out[at] = 0
    unit = units[agent]
    if unit.health == 0:
        return
    for move in range(_MOVES):
        out[move] = legal[FIRST_MOVE + move]
    at, enemies = _MOVES, len(units) - allies
    for place in range(len(units)):
        index = place + allies if place < enemies else place - enemies  # enemies come first here
        if index == agent:
            continue
        other, body = units[index], bodies[index]
        distance = sqrt(squared_distance(unit, other))
        if other.health > 0 and distance < SIGHT_RANGE:
            out[at] = index < allies or legal[FIRST_ATTACK + place]
            out[at + 1] = distance / SIGHT_RANGE
            out[at + 2] = (other.x - unit.x) / SIGHT_RANGE
            out[at + 3] = (other.y - unit.y) / SIGHT_RANGE
            out[at + 4] = other.health / body.health
            _write_traits(other, body, out, at + _SEEN_FEATURES)
        at += _SEEN_FEATURES + body.traits
    out[at] = unit.health / bodies[agent].health
    _write_traits(unit, bodies[agent], out, at + 1)


@kernel
def _describe(units: Array, bodies: Array, actions: Array, choices: int, out: Array) -> None:
    for at in range(len(out)):
        out[at] = 0
    at, allies = 0, len(actions)
    for index in range(len(units)):
        unit, body = units[index], bodies[index]
        x_at = at + 2 if index < allies else at + 1
        if unit.health > 0:
            out[at] = unit.health / body.health
            if index < allies:
                out[at + 1] = unit.cooldown / body.cooldown_scale
            out[x_at], out[x_at + 1] = unit.x / MAP_SIDE - 0.5, unit.y / MAP_SIDE - 0.5
            _write_traits(unit, body, out, x_at + 2)
        at = x_at + 2 + body.traits
    for agent in range(allies):
        if 0 <= actions[agent] < choices:
            out[at + agent * choices + actions[agent]] = 1


@kernel
def _write_traits(unit: Any, body: Any, out: Array, at: int) -> None:
    if body.shield > 0:
        out[at] = unit.shield / body.shield
    if body.kind_trait >= 0:
        out[at + body.kind_trait] = 1

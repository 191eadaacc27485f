"""One step of a battle, compiled. Records and sizes as in `world`; `bounds` is the arena's low and high."""

from math import sqrt
from typing import Any

import numpy as np

from demar_core.arrays import Array
from demar_envs.battle.layout import FIRST_ATTACK, FIRST_MOVE
from demar_envs.battle.world import DICE_MODULUS, NOBODY, kernel

TICKS_PER_SECOND = 16
TICKS_PER_STEP = 8
MOVE_LENGTH = 2.0
MOVE_X, MOVE_Y = (0, 0, 1, -1), (1, -1, 0, 0)
SCAN_RANGE = 5.0
"""From an enemy's centre to the edge of an ally that it notices."""
SHIELD_DELAY = 10 * TICKS_PER_SECOND
SHIELD_RECOVERY = 2 / TICKS_PER_SECOND

Bounds = tuple[float, float, float, float]


@kernel
def fight(
    units: Array, bodies: Array, bounds: Bounds, actions: Array, legal: Array, playing: Array, dice: Array
) -> None:
    """Apply actions [E, N] to the slots `playing` [E]. One that is not `legal` [E, N, A] stops its unit."""
    allies, ready = actions.shape[1], np.empty(len(bodies), np.int64)
    for slot in range(len(units)):
        if playing[slot]:
            field = units[slot]
            _give_orders(field, actions[slot], legal[slot])
            for _ in range(TICKS_PER_STEP):
                _choose_targets(field, bodies, allies)
                _walk(field, bodies)
                _push_apart(field, bodies, bounds)
                _recover(field, bodies)
                dice[slot] = _attack(field, bodies, ready, dice[slot])


@kernel
def squared_distance(unit: Any, other: Any) -> float:
    dx, dy = other.x - unit.x, other.y - unit.y
    return dx * dx + dy * dy


@kernel
def _in_range(units: Array, bodies: Array, index: int, target: int) -> bool:
    reach = bodies[index].radius + bodies[index].range + bodies[target].radius
    return squared_distance(units[index], units[target]) <= reach * reach


@kernel
def _give_orders(units: Array, actions: Array, legal: Array) -> None:
    allies, choices = legal.shape
    for index in range(allies):
        unit, action = units[index], actions[index]
        unit.target, unit.has_goal = NOBODY, False
        if not (FIRST_MOVE <= action < choices and legal[index, action]):
            continue
        if action >= FIRST_ATTACK:
            unit.target = allies + action - FIRST_ATTACK
        else:
            unit.goal_x = unit.x + MOVE_LENGTH * MOVE_X[action - FIRST_MOVE]
            unit.goal_y = unit.y + MOVE_LENGTH * MOVE_Y[action - FIRST_MOVE]
            unit.has_goal = True


@kernel
def _choose_targets(units: Array, bodies: Array, allies: int) -> None:
    """Allies keep to their orders. An enemy keeps a target that is in range or attacks it."""
    for index in range(len(units)):
        unit = units[index]
        if unit.health == 0 or (unit.target != NOBODY and units[unit.target].health == 0):
            unit.target = NOBODY
        if index >= allies and unit.health > 0:
            target = unit.target
            if target == NOBODY or not (
                units[target].target == index or _in_range(units, bodies, index, target)
            ):
                unit.target = _nearest_noticed(units, bodies, allies, index)
        if unit.target == NOBODY:
            unit.walking = unit.has_goal and unit.health > 0
        else:
            unit.walking = not _in_range(units, bodies, index, unit.target)


@kernel
def _nearest_noticed(units: Array, bodies: Array, allies: int, enemy: int) -> int:
    """The nearest ally that is within an enemy's scan or attacks it."""
    nearest, least = NOBODY, np.inf
    for index in range(allies):
        squared, scan = squared_distance(units[enemy], units[index]), SCAN_RANGE + bodies[index].radius
        noticed = squared < scan * scan or units[index].target == enemy
        if noticed and units[index].health > 0 and squared < least:
            nearest, least = index, squared
    return nearest


@kernel
def _walk(units: Array, bodies: Array) -> None:
    for index in range(len(units)):
        unit = units[index]
        if not unit.walking:
            continue
        if unit.target == NOBODY:
            dx, dy = unit.goal_x - unit.x, unit.goal_y - unit.y
        else:
            dx, dy = units[unit.target].x - unit.x, units[unit.target].y - unit.y
        stride = bodies[index].speed / TICKS_PER_SECOND
        share = stride / max(sqrt(dx * dx + dy * dy), stride)
        unit.x += share * dx
        unit.y += share * dy


@kernel
def _push_apart(units: Array, bodies: Array, bounds: Bounds) -> None:
    """Walkers that overlap give way equally. A standing unit never does, so walkers slide around it."""
    for index in range(len(units)):
        unit, radius = units[index], bodies[index].radius
        if unit.health == 0:
            continue
        for later in range(index + 1, len(units)):
            other, contact = units[later], radius + bodies[later].radius
            squared = squared_distance(unit, other)
            if 0 < squared < contact * contact and other.health > 0 and (unit.walking or other.walking):
                push = (contact / sqrt(squared) - 1) / (unit.walking + other.walking)
                dx, dy = push * (other.x - unit.x), push * (other.y - unit.y)
                unit.x -= unit.walking * dx
                unit.y -= unit.walking * dy
                other.x += other.walking * dx
                other.y += other.walking * dy
        unit.x = min(max(unit.x, bounds[0] + radius), bounds[2] - radius)
        unit.y = min(max(unit.y, bounds[1] + radius), bounds[3] - radius)


@kernel
def _recover(units: Array, bodies: Array) -> None:
    for index in range(len(units)):
        unit, body = units[index], bodies[index]
        if unit.health > 0:
            unit.cooldown = max(unit.cooldown - 1, 0.0)
            unit.health = min(unit.health + body.healing / TICKS_PER_SECOND, body.health)
            if unit.shield_delay > 0:
                unit.shield_delay -= 1
            else:
                unit.shield = min(unit.shield + SHIELD_RECOVERY, body.shield)


@kernel
def _attack(units: Array, bodies: Array, ready: Array, dice: int) -> int:
    """Those that can attack do so in a random order. `ready` [U] is scratch space. Returns the next dice."""
    count = 0
    for index in range(len(units)):
        unit = units[index]
        if unit.target != NOBODY and not unit.walking and unit.cooldown == 0:
            ready[count] = index
            count += 1
    for left in range(count, 0, -1):
        dice = dice * 48271 % DICE_MODULUS  # Park and Miller's generator
        index = ready[dice % left]
        ready[dice % left] = ready[left - 1]
        unit, target = units[index], units[index].target
        if unit.health > 0 and units[target].health > 0:
            unit.cooldown = bodies[index].cooldown * TICKS_PER_SECOND
            _hit(bodies[index], units[target], bodies[target])
    return dice


@kernel
def _hit(weapon: Any, unit: Any, body: Any) -> None:
    """The shield takes what it can of each strike, and armour lessens the rest."""
    damage = weapon.damage + weapon.bonus * body.armoured
    for _ in range(weapon.strikes):
        absorbed = min(damage, unit.shield)
        unit.shield -= absorbed
        unit.health = max(unit.health - max(damage - absorbed - body.armour, 0.0), 0.0)
    unit.shield_delay = SHIELD_DELAY

"""Motion and contact, shared by all particle tasks.

Sizes: E slots, B bodies, of which the first M move and the rest are landmarks.
"""

import math

import numpy as np

from demar_core.arrays import Array
from demar_core.compiled import compiled

ACTIONS = 5
STEP_SECONDS = 0.1
_VELOCITY_KEPT = 0.75
_CONTACT_STIFFNESS = 100.0
_CONTACT_MARGIN = 0.001
_CONTACT_RANGE = 50 * _CONTACT_MARGIN  # beyond this gap the force is below 1e-22

BODY = np.dtype(
    [("radius", "f8"), ("solid", "?"), ("force", "f8"), ("max_speed", "f8"), ("start_range", "f8")],
    align=True,
)
Body = tuple[float, bool, float, float, float]
Pair = tuple[float, float]


def body(
    radius: float, *, solid: bool, force: float = 0.0, max_speed: float = math.inf, start_range: float = 1.0
) -> Body:
    """A row of a `BODY` array. The body starts uniformly within ±`start_range` on each axis."""
    return radius, solid, force, max_speed, start_range


@compiled()
def advance(bodies: Array, position: Array, velocity: Array, moves: Array, mpe2_rules: bool) -> None:
    """Apply moves [E, M] to position [E, B, 2] and velocity [E, M, 2].

    Under mpe2's rules each action pushes the opposite way, and a body moves with its old velocity.
    """
    slots, movers = moves.shape
    sign = -1.0 if mpe2_rules else 1.0
    forces = np.empty((movers, 2))
    for slot in range(slots):
        here, speed = position[slot], velocity[slot]
        for mover in range(movers):
            forces[mover, 0], forces[mover, 1] = thrust(moves[slot, mover], sign * bodies[mover].force)
        _add_contacts(bodies, here, forces)
        for mover in range(movers):
            old = pair(speed, mover)
            new = accelerate(old, pair(forces, mover), bodies[mover].max_speed)
            speed[mover, 0], speed[mover, 1] = new
            here[mover, 0], here[mover, 1] = drift(pair(here, mover), old if mpe2_rules else new, 1)


@compiled()
def _add_contacts(bodies: Array, position: Array, forces: Array) -> None:
    """Solid bodies repel each other by the softplus of their overlap."""
    movers = len(forces)
    for mover in range(movers):
        for other in range(mover + 1, len(bodies)):
            if not (bodies[mover].solid and bodies[other].solid):
                continue
            apart = distance(position, mover, other)
            overlap = bodies[mover].radius + bodies[other].radius - apart
            if overlap < -_CONTACT_RANGE or apart == 0:  # equal centres give no direction to push in
                continue
            push = _CONTACT_STIFFNESS * _CONTACT_MARGIN * np.logaddexp(0.0, overlap / _CONTACT_MARGIN)
            for axis in range(2):
                force = push * (position[mover, axis] - position[other, axis]) / apart
                forces[mover, axis] += force
                if other < movers:
                    forces[other, axis] -= force


@compiled()
def thrust(action: int, force: float) -> Pair:
    """The actions are stay, +x, -x, +y, -y."""
    return force * (int(action == 1) - int(action == 2)), force * (int(action == 3) - int(action == 4))


@compiled()
def accelerate(velocity: Pair, force: Pair, max_speed: float) -> Pair:
    x = _VELOCITY_KEPT * velocity[0] + STEP_SECONDS * force[0]
    y = _VELOCITY_KEPT * velocity[1] + STEP_SECONDS * force[1]
    speed = math.sqrt(x * x + y * y)
    scale = max_speed / speed if speed > max_speed else 1.0
    return scale * x, scale * y


@compiled()
def drift(point: Pair, velocity: Pair, steps: int) -> Pair:
    return point[0] + steps * STEP_SECONDS * velocity[0], point[1] + steps * STEP_SECONDS * velocity[1]


@compiled()
def foresee(bodies: Array, position: Array, velocity: Array, mover: int, action: int, steps: int) -> Pair:
    """Where a body would be after `steps` at the velocity that `action` gives it, without contacts."""
    force = thrust(action, bodies[mover].force)
    heading = accelerate(pair(velocity, mover), force, bodies[mover].max_speed)
    return drift(pair(position, mover), heading, steps)


@compiled()
def pair(rows: Array, row: int) -> Pair:
    return rows[row, 0], rows[row, 1]


@compiled()
def separation(a: Pair, b: Pair) -> float:
    return math.sqrt((a[0] - b[0]) ** 2 + (a[1] - b[1]) ** 2)


@compiled()
def distance(position: Array, a: int, b: int) -> float:
    return separation(pair(position, a), pair(position, b))


@compiled()
def distance_to_nearest(position: Array, origin: int, first: int, stop: int) -> float:
    """From one body to the nearest of the bodies `first` to `stop - 1`."""
    nearest = math.inf
    for other in range(first, stop):
        nearest = min(nearest, distance(position, origin, other))
    return nearest


@compiled()
def touching(bodies: Array, position: Array, a: int, b: int) -> bool:
    return distance(position, a, b) < bodies[a].radius + bodies[b].radius

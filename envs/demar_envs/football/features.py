"""The compact observations and states of CDS (Li et al., 2021)."""

from typing import NamedTuple

import numpy as np

from demar_core.arrays import Array


class Scene(NamedTuple):
    """What the agents can see. A player's row is x, y and the movement per step in each."""

    agents: Array  # [N, 4]
    opponents: Array  # [E, 4]
    ball: Array  # [6] x, y, height and the movement in each


def feature_count(agents: int, opponents: int) -> int:
    """The size of an observation, and of a state."""
    return 4 * (agents + opponents) + 6


def observations(scene: Scene) -> Array:
    """[N, F] each agent's own place, and everything else relative to it."""
    rows = []
    for agent, own in enumerate(scene.agents):
        place = own[:2]
        mates = np.concatenate((scene.agents[:agent], scene.agents[agent + 1 :]))
        team = (place, mates[:, :2] - place, own[2:], mates[:, 2:])
        opponents = (scene.opponents[:, :2] - place, scene.opponents[:, 2:])
        rows.append(_joined(*team, *opponents, scene.ball[:2] - place, scene.ball[2:]))
    return np.array(rows)


def state(scene: Scene) -> Array:
    """[F] places and then movements of the agents, the same of the opponents, and the ball."""
    agents, opponents, ball = scene
    return _joined(agents[:, :2], agents[:, 2:], opponents[:, :2], opponents[:, 2:], ball)


def _joined(*parts: Array) -> Array:
    return np.concatenate(parts, axis=None, dtype=np.float32)

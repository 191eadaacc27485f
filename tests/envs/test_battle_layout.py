"""Observations, states and masks follow SMAC's layout."""

import numpy as np
import pytest
from pytest import approx

from demar_envs.battle.args import BattleArgs
from demar_envs.battle.env import BattleEnv
from demar_envs.battle.maps import MAPS, make_map
from staged_battles import ATTACK, EAST, NO_OP, STOP, staged, step


@pytest.mark.parametrize(
    ("name", "sizes"),
    [  # agents, observation, state, actions and time limit in oxwhirl/smac@d6aab33
        ("3m", (3, 30, 48, 9, 60)),
        ("2s3z", (5, 80, 120, 11, 120)),
        ("3s5z", (8, 128, 216, 14, 150)),
        ("3s_vs_4z", (3, 42, 61, 10, 200)),
        ("5m_vs_6m", (5, 55, 98, 12, 70)),
        ("8m_vs_9m", (8, 85, 179, 15, 120)),
        ("10m_vs_11m", (10, 105, 243, 17, 150)),
        ("6h_vs_8z", (6, 78, 140, 14, 150)),
    ],
)
def test_sizes_are_smacs(name, sizes):
    spec = BattleEnv(MAPS[name], BattleArgs()).spec
    assert (spec.agents, spec.observation.size, spec.state.size, spec.actions, spec.episode_steps) == sizes


def test_every_value_of_a_mixed_battle():
    env = staged("1s1z", "1s1z", [(8, 16), (8, 12), (11, 20), (17, 16)])
    env.units["health"][0], env.units["shield"][0] = (40, 25, 20, 100), (20, 50, 60, 5)
    env.units["shield_delay"] = 100
    frame = step(env, ATTACK, STOP)  # takes 14 of the shield; 7 of the 23.04 ticks of cooldown pass
    moves, unseen = [1, 1, 1, 1], [0] * 8  # the enemy zealot is exactly 9 from the stalker
    stalker = [
        moves,
        [1, 5 / 9, 3 / 9, 4 / 9, 1 / 4, 46 / 80, 0, 1],
        unseen,
        [1, 4 / 9, 0, -4 / 9, 1 / 4, 1, 0, 1],
        [1 / 2, 1 / 4, 1, 0],
    ]
    zealot = [
        moves,
        [0, 73**0.5 / 9, 3 / 9, 8 / 9, 1 / 4, 46 / 80, 0, 1],
        unseen,
        [1, 4 / 9, 0, 4 / 9, 1 / 2, 1 / 4, 1, 0],
        [1 / 4, 1, 0, 1],
    ]
    state = [
        [1 / 2, 16.04 / 35, -1 / 4, 0, 1 / 4, 1, 0],
        [1 / 4, 0, -1 / 4, -1 / 8, 1, 0, 1],
        [1 / 4, -5 / 32, 1 / 8, 46 / 80, 0, 1],
        [1, 1 / 32, 0, 1 / 10, 1, 0],
        *np.eye(8)[[ATTACK, STOP]],
    ]
    assert frame.obs[0].ravel() == approx(np.concatenate(stalker + zealot))
    assert frame.state[0] == approx(np.concatenate(state))
    assert frame.legal[0].tolist() == [[0, 1, 1, 1, 1, 1, 1, 0], [0, 1, 1, 1, 1, 1, 0, 0]]


def test_the_dead_are_zeros_and_have_only_the_no_op():
    env = staged("2m", "2m", [(8, 16), (8, 15), (11, 16), (11, 17)])
    env.units["health"][0, [1, 2]] = 0
    frame = step(env, STOP, NO_OP)
    seen, state = env.entities.observation, env.entities.state
    assert frame.legal[0].tolist() == [[0, 1, 1, 1, 1, 1, 0, 1], [1, 0, 0, 0, 0, 0, 0, 0]]
    assert not frame.obs[0, 1].any() and not seen["allies"].of(frame.obs[0, 0]).any()
    assert seen["enemies"].of(frame.obs[0, 0]).any(-1).tolist() == [False, True]
    assert state["allies"].of(frame.state[0]).any(-1).tolist() == [True, False]
    assert state["enemies"].of(frame.state[0]).any(-1).tolist() == [False, True]
    assert state["last_actions"].of(frame.state[0])[1, NO_OP] == 1


def test_allies_start_in_order_of_kind_x_and_y_with_no_last_action():
    env = BattleEnv(MAPS["3s5z"], BattleArgs())
    state, blocks = env.reset(np.array([0])).state[0], env.entities.state
    rows = [(zealot, x, y) for _, _, x, y, _, _, zealot in blocks["allies"].of(state)]
    assert rows == sorted(rows) and [row[0] for row in rows] == [0] * 3 + [1] * 5
    assert not blocks["last_actions"].of(state).any()


def test_the_entity_layout_names_each_value_of_any_teams():
    env = staged("1m1s", "1h", [(8, 16), (8, 12), (11, 16)])
    frame = step(env, STOP, STOP)

    def named(block, vector):
        return [dict(zip(block.features, row, strict=True)) for row in block.of(vector).tolist()]

    seen = {name: named(block, frame.obs[0, 0]) for name, block in env.entities.observation.items()}
    marine = {"health": 1, "shield": 0, "marine": 1, "stalker": 0, "hydralisk": 0}
    stalker = marine | {"shield": 1, "marine": 0, "stalker": 1}
    hydralisk = {"health": 1, "marine": 0, "stalker": 0, "hydralisk": 1}
    assert seen["own"] == [marine]
    assert seen["allies"] == [approx({"visible": 1, "distance": 4 / 9, "dx": 0, "dy": -4 / 9} | stalker)]
    assert seen["enemies"] == [approx({"attackable": 1, "distance": 1 / 3, "dx": 1 / 3, "dy": 0} | hydralisk)]
    assert named(env.entities.state["enemies"], frame.state[0]) == [{"x": -5 / 32, "y": 0} | hydralisk]
    assert env.entities.actions[EAST] == "east"


def test_a_lone_agent_sees_no_allies():
    env = BattleEnv(make_map("1z", "2m", 10), BattleArgs())
    assert env.entities.observation["allies"].of(env.reset(np.arange(3)).obs).shape == (3, 1, 0, 6)

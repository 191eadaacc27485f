"""Battles against cases worked out from the units' values. A step is 8 ticks of 1/16 s."""

from dataclasses import astuple

import numpy as np
import pytest
from pytest import approx

from demar_envs.battle.args import BattleArgs
from demar_envs.battle.env import BattleEnv
from demar_envs.battle.maps import MAPS, make_map
from staged_battles import ATTACK, EAST, NO_OP, NORTH, SOUTH, STOP, WEST, staged, step


def track(env, steps, field, unit, *actions):
    return [step(env, *actions) and env.units[field][0, unit] for _ in range(steps)]


def test_a_marine_fires_every_14_ticks_and_a_win_returns_20():
    env, rewards = staged("1m", "1m", [(10, 16), (15, 16)]), []
    for _ in range(13):  # shots at ticks 0, 14, ..., 98
        frame = step(env, ATTACK)
        rewards.append(frame.reward[0] * 255 / 20)
    assert rewards == approx([6, 6, 0, 6, 0, 6, 0, 6, 6, 0, 6, 0, 3 + 10 + 200])
    assert frame.terminated[0] and not frame.truncated[0]
    assert env.outcome(0) == {"success": 1, "dead_allies": 0, "dead_enemies": 1}


@pytest.mark.parametrize(
    ("attacker", "target", "shield", "left"),
    [
        ("1s", "1s", 80, (66, 80)),  # 10 + 4 on an armoured unit
        ("1s", "1z", 50, (40, 100)),
        ("1s", "1s", 5, (0, 72)),  # 14 - 5 - 1
        ("1z", "1z", 0, (0, 86)),  # armour counts on both strikes
        ("1z", "1z", 8.5, (0, 93.5)),
        ("1h", "1m", 0, (0, 33)),
    ],
)
def test_shields_take_a_hit_before_armour_and_health(attacker, target, shield, left):
    env = staged(attacker, target, [(10, 16), (11.05 if attacker == "1z" else 12, 16)])
    env.units["shield"][0, 1], env.units["shield_delay"][0, 1] = shield, 50
    step(env, ATTACK)
    assert (env.units["shield"][0, 1], env.units["health"][0, 1]) == left


def test_shields_recover_after_ten_seconds_and_that_pays_nothing():
    env = staged("1m", "1s", [(10, 16), (15, 16)])
    step(env, ATTACK)
    assert track(env, 27, "shield", 1, STOP) == [74] * 19 + [74.875 + gain for gain in range(6)] + [80, 80]
    env.units["shield"][0, 1] = 70
    step(env, STOP)
    assert step(env, STOP).reward[0] == 0
    assert step(env, ATTACK).reward[0] == approx((6 - 0.125) * 20 / 370)  # one tick's recovery came first


def test_only_hydralisks_heal():
    env = staged("1m1h", "1m", [(2, 16), (4, 16), (30, 16)])
    env.units["health"][0, :2] = 10
    step(env, STOP, STOP)
    assert env.units["health"][0, :2] == approx([10, 10 + 0.2734 / 2])


@pytest.mark.parametrize(
    ("action", "way"), [(NORTH, (0, 1)), (SOUTH, (0, -1)), (EAST, (1, 0)), (WEST, (-1, 0))]
)
def test_a_move_lasts_half_a_second(action, way):
    env = staged("1m1s", "1m", [(5, 12), (10, 20), (30, 16)])
    for actions in (action, action), (STOP, STOP):
        step(env, *actions)
        places = np.stack([env.units["x"][0, :2], env.units["y"][0, :2]], 1)
        assert places == approx(np.add([(5, 12), (10, 20)], np.outer([2.25 / 2, 2.9531 / 2], way)))


def test_a_wall_stops_a_unit_and_masks_the_move():
    env = staged("1m", "1m", [(5, 22.9), (30, 16)])
    assert step(env, NORTH).legal[0, 0].tolist() == [0, 1, 0, 1, 1, 1, 0]
    assert env.units["y"][0, 0] == 24 - 0.375


def test_an_ordered_unit_walks_into_range_and_an_idle_one_never_fires():
    env = staged("1z", "1m", [(10, 16), (14, 16)])
    assert track(env, 3, "health", 1, STOP) == [45] * 3
    assert track(env, 3, "health", 1, ATTACK) == [45, 45, 29]
    assert env.units["x"][0, 0] == 10 + 22 * 2.25 / 16  # the first tick within 0.5 + 0.1 + 0.375 of 14


@pytest.mark.parametrize("action", [NO_OP, ATTACK, 99, -1])
def test_an_illegal_action_stops_the_unit(action):
    env = staged("1s", "1m", [(10, 16), (16.5, 16)])
    step(env, action)
    assert (env.units["x"][0, 0], env.units["health"][0, 1]) == (10, 45)


def test_a_walker_slides_around_a_standing_unit():
    env = staged("2z", "1m", [(5, 16.3), (7, 16), (30, 16)])
    for _ in range(5):
        step(env, EAST, STOP)
        walker, other, _ = env.units[0]
        assert (other["x"], other["y"]) == (7, 16)
        assert np.hypot(walker["x"] - 7, walker["y"] - 16) >= 1 - 1e-9
    assert walker["x"] > 9 and walker["y"] == approx(17, abs=0.1)


def test_enemies_march_on_the_allies_start():
    env = staged("1m", "1m", [(1, 9), (23, 16)], idle_enemies=False)
    assert track(env, 14, "x", 1, STOP) == approx([*(23 - 1.125 * np.arange(1, 13)), 9, 9])


def test_an_enemy_takes_the_nearest_ally_and_keeps_it_while_in_range():
    env = staged("2m", "1m", [(15, 16), (24.5, 16), (20, 16)])
    assert track(env, 2, "target", 2, STOP, STOP) == [1, 1]
    assert track(env, 2, "target", 2, EAST, EAST) == [1, 0]  # 5.625 away is in range, 6.75 is not


def test_an_enemy_turns_on_an_attacker_beyond_its_scan():
    env = staged("1s", "1z", [(10, 16), (15.9, 16)])
    assert track(env, 1, "x", 1, STOP) + track(env, 1, "x", 1, ATTACK) == approx([15.9, 15.9 - 1.125])


@pytest.mark.parametrize("sparse", [False, True])
def test_an_even_duel_goes_to_either_side_and_never_kills_both(sparse):
    env = staged("1m", "1m", [(10, 16), (15, 16)], idle_enemies=False, seeds=range(400), sparse=sparse)
    returns = sum(step(env, ATTACK).reward.copy() for _ in range(13))
    outcomes = [env.outcome(slot) for slot in range(400)]
    won = np.array([outcome["success"] for outcome in outcomes])
    assert 0.42 < won.mean() < 0.58
    assert all(outcome["dead_allies"] + outcome["dead_enemies"] == 1 for outcome in outcomes)
    assert returns == approx(won if sparse else np.where(won, 20, 42 * 20 / 255))


def test_a_win_on_the_last_step_terminates_and_the_limit_truncates():
    env = staged("1m", "1m", [(10, 16), (15, 16)], seeds=(0, 1), max_steps=1)
    env.units["health"][0, 1] = 1
    frame = step(env, ATTACK)
    assert (frame.terminated.tolist(), frame.truncated.tolist()) == ([True, False], [False, True])
    assert [env.outcome(slot)["success"] for slot in range(2)] == [1, 0]


@pytest.mark.parametrize(
    ("name", "points"),
    list(zip(MAPS, [365, 1020, 1510, 840, 530, 695, 805, 1480], strict=True)),
)
def test_rewards_have_smacs_normaliser(name, points):
    env = BattleEnv(MAPS[name], BattleArgs())
    env.reset(np.array([0]))
    env.units["health"][0, -1] -= 5
    assert step(env, *[STOP] * env.spec.agents).reward[0] == approx(5 * 20 / points)


def test_whole_episodes_depend_only_on_their_seeds_and_actions():
    env, rng = BattleEnv(MAPS["2s3z"], BattleArgs(shift=1)), np.random.default_rng(0)
    seeds, actions = np.array([3, 2**31 - 1, 0]), rng.integers(11, size=(120, 3, 5))

    def play(slots):
        env.reset(seeds[slots])
        return [astuple(env.step(joint[slots])) for joint in actions]

    together = play([0, 1, 2])
    assert len({sum(frame[4][slot] for frame in together) for slot in range(3)}) == 3  # they end apart
    for slot in range(3):
        np.testing.assert_equal(play([slot]), [[array[[slot]] for array in frame] for frame in together])


@pytest.mark.parametrize("battle", [*MAPS.values(), make_map("30s34h", "1m63z", 1)])
def test_units_start_apart_and_inside_the_arena(battle):
    env = BattleEnv(battle, BattleArgs(shift=1))
    env.reset(np.arange(50))
    places, radii = np.stack([env.units["x"], env.units["y"]], -1), env._bodies["radius"]
    assert (places - radii[:, None] >= battle.arena.low).all()
    assert (places + radii[:, None] <= battle.arena.high).all()
    gaps = np.linalg.norm(places[:, None] - places[:, :, None], axis=-1) - radii - radii[:, None]
    assert gaps[:, ~np.eye(len(radii), dtype=bool)].min() > 0.049
    assert len(np.unique(places[:, 0, 0])) == 50

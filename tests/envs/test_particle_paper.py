"""The DEMAR paper's three particle tasks."""

import numpy as np
import pytest
from mpe2.simple_adversary import simple_adversary
from mpe2.simple_tag import simple_tag
from mpe2.simple_world_comm import simple_world_comm

from demar_envs.builtin import open_builtin

STAY, PLUS_X, MINUS_X, PLUS_Y, MINUS_Y = range(5)
TAG_APART = [(-0.5, 0), (-0.5, 0.5), (-0.5, -0.5), (0.8, 0), (5, 5), (-5, 5)]
ADVERSARY_APART = [(0, 0), (1, 1), (0.5, -1), (0, -1), (-1, 1)]  # the adversary heads for (0, -1)


def start(task, slots=1, positions=None, **args):
    env = open_builtin(f"mpe/simple_{task}", args)
    env.reset(np.arange(slots))
    if positions is not None:
        env.world.position[:] = positions
    return env


def displacement(env, actions):
    before = env.world.position[0].copy()
    env.step(np.array([actions]))
    return env.world.position[0] - before


def random_step(env, rng):
    return env.step(rng.integers(5, size=(len(env.world.goal), env.spec.agents)))


def distances(a, b):
    """[E, A, B] between points [E, A, 2] and [E, B, 2]."""
    return np.linalg.norm(a[:, :, None] - b[:, None], axis=-1)


def test_predators_move_at_once_and_reach_their_speed_cap():
    env = start("tag", positions=TAG_APART)
    actions = [PLUS_X, PLUS_Y, MINUS_X]
    np.testing.assert_allclose(displacement(env, actions)[:3], [(0.09, 0), (0, 0.09), (-0.09, 0)])
    np.testing.assert_allclose(displacement(env, actions)[0], (0.1, 0))
    np.testing.assert_allclose(displacement(env, [STAY] * 3)[0], (0.075, 0))


def test_an_obstacle_pushes_back_and_stays():
    env = start("tag", positions=[*TAG_APART[:5], (-0.3, 0)])
    moved = displacement(env, [STAY] * 3)
    np.testing.assert_allclose(moved[0], (-100 * 0.075 * 0.1 * 0.1, 0))
    assert not moved[4:].any()


@pytest.mark.parametrize(
    ("args", "expected"),
    [
        ({}, [(0, -0.05), (0.05, 0), (0, 0.05)]),
        ({"wiring": "released"}, [(0.05, 0), (0, 0.05), (0, -0.05)]),
    ],
)
def test_wiring_decides_which_body_each_learner_moves(args, expected):
    env = start("adversary", positions=ADVERSARY_APART, **args)
    np.testing.assert_allclose(displacement(env, [PLUS_X, PLUS_Y])[:3], expected)


@pytest.mark.parametrize(
    ("task", "args", "reference", "first_learner", "sizes"),
    [
        ("tag", {}, simple_tag, 0, (3, 16, 62)),
        ("world", {}, simple_world_comm, 0, (4, 34, 200)),
        ("adversary", {}, simple_adversary, 1, (2, 10, 28)),
        ("adversary", {"wiring": "released"}, simple_adversary, 1, (2, 10, 28)),
    ],
)
def test_observations_have_mpe2s_layout(task, args, reference, first_learner, sizes):
    env = start(task, slots=20, **args)
    assert (env.spec.agents, env.spec.observation.size, env.spec.state.size) == sizes
    frame = random_step(env, np.random.default_rng(0))
    theirs = reference.raw_env()
    theirs.reset(seed=0)
    world = theirs.world
    for slot in range(20):
        for body, position in zip(world.entities, env.world.position[slot], strict=True):
            body.state.p_pos = position
        for body, velocity in zip(world.agents, env.world.velocity[slot], strict=True):
            body.state.p_vel, body.goal_a, body.leader = velocity, world.entities[env.world.goal[slot]], True
        views = [theirs.scenario.observation(body, world) for body in world.agents]
        np.testing.assert_allclose(frame.state[slot], np.concatenate(views), atol=1e-6)
        np.testing.assert_allclose(frame.obs[slot], views[first_learner:][: sizes[0]], atol=1e-6)


@pytest.mark.parametrize(("task", "prey", "reach", "catch"), [("tag", 1, 0.125, 10), ("world", 2, 0.12, 5)])
def test_chase_reward(task, prey, reach, catch):
    env = start(task, slots=500)
    env.world.position[:] *= 0.4
    frame, predators = random_step(env, np.random.default_rng(0)), env.spec.agents
    apart = distances(env.world.position[:, :predators], env.world.position[:, predators:][:, :prey])
    catches = (apart < reach).sum(axis=(1, 2))
    assert catches.max() >= 2
    np.testing.assert_allclose(frame.reward, catch * catches - 0.1 * apart.min(axis=2).sum(axis=1), atol=1e-5)


def test_adversary_reward():
    env = start("adversary", slots=100)
    frame = random_step(env, np.random.default_rng(0))
    apart = distances(env.world.position, env.world.position)[np.arange(100), env.world.goal]
    np.testing.assert_allclose(frame.reward, apart[:, 0] - apart[:, 1:3].min(axis=1), atol=1e-6)


def test_adversary_settles_on_the_landmark_nearest_to_a_good_agent():
    env = start("adversary", slots=200)
    for _ in range(25):
        env.step(np.full((200, 2), STAY))
    to_landmarks = distances(env.world.position[:, :3], env.world.position[:, 3:])
    guess = to_landmarks[:, 1:].min(axis=1).argmin(axis=1)
    assert to_landmarks[np.arange(200), 0, guess].max() < 0.15


def test_prey_runs_from_a_close_predator_at_its_speed_cap():
    env = start("tag", positions=[(0, 0.3), (-3, 0), (3, 0), (0, 0), (5, 5), (-5, 5)])
    np.testing.assert_allclose(displacement(env, [STAY] * 3)[3], (0, -0.13))


@pytest.mark.parametrize("task", ["tag", "world"])
def test_hunted_prey_stay_in_the_arena_and_can_be_caught(task):
    env = start(task, slots=300, max_cycles=50)
    predators, position = env.spec.agents, env.world.position
    outside, caught = [], np.zeros(300, bool)
    for _ in range(50):
        dx, dy = np.moveaxis(position[:, None, predators] - position[:, :predators], -1, 0)
        caught |= env.step(np.where(abs(dx) > abs(dy), PLUS_X + (dx < 0), PLUS_Y + (dy < 0))).reward > 0
        outside.append(abs(position[:, predators]).max(axis=1) > 1.1)  # contacts can shove it out briefly
    assert np.mean(outside) < 0.01
    assert caught.mean() > 0.5


@pytest.mark.parametrize(
    ("task", "ranges"),
    [
        ("tag", [1] * 4 + [0.9] * 2),
        ("world", [1] * 6 + [0.9] * 5),
        ("adversary", [1] * 5),
        ("spread", [1] * 6),
    ],
)
def test_starts_are_uniform_and_independent(task, ranges):
    world = start(task, slots=5000).world
    unit = (world.position / np.array(ranges)[:, None]).reshape(5000, -1)
    assert abs(unit).max() <= 1
    assert abs(np.sort(unit, axis=0) - np.linspace(-1, 1, 5000)[:, None]).max() < 0.07
    draws = np.column_stack([unit[:-1], unit[1:], world.goal[1:]])  # with the next seed's
    assert abs(np.corrcoef(draws.T) - np.eye(draws.shape[1])).max() < 0.07
    assert not world.velocity.any()


def test_either_landmark_can_be_the_goal():
    goals = start("adversary", slots=2000).world.goal
    np.testing.assert_allclose(np.bincount(goals) / 2000, [0, 0, 0, 0.5, 0.5], atol=0.04)

"""How PettingZoo environments that keep the contract appear as frames."""

import numpy as np
import pytest
from gymnasium import spaces
from mpe2 import simple_speaker_listener_v4, simple_spread_v4
from pettingzoo.utils import BaseParallelWrapper

from demar_core.task import Features, TaskSpec
from demar_envs.outside.probing import random_actions
from local_envs import open_factory, open_scripted
from toy_envs import Awkward, Scripted, Steady

ONE_SEED = np.array([7])
IDLE = np.zeros((1, 2), np.int64)


def after_steps(env, steps):
    frame = env.reset(ONE_SEED)
    for _ in range(steps):
        frame = env.step(IDLE)
    return frame


@pytest.mark.parametrize(
    ("module", "spec"),
    [
        (simple_spread_v4, TaskSpec(3, 5, Features(18), Features(54), 25)),
        (simple_speaker_listener_v4, TaskSpec(2, 5, Features(11), Features(14), 25)),
    ],
)
def test_mpe2_matches_stepping_it_directly(module, spec):
    env, rng, seeds = open_factory(module.parallel_env), np.random.default_rng(0), [3, 4]
    assert env.spec == spec
    twins = [module.parallel_env() for _ in seeds]
    names = twins[0].possible_agents
    views = [twin.reset(seed=seed)[0] for twin, seed in zip(twins, seeds, strict=True)]
    frame = env.reset(np.array(seeds))
    for step in range(26):
        for slot, twin in enumerate(twins):
            assert np.array_equal(frame.state[slot], twin.state())
            for row, name in enumerate(names):
                view = views[slot][name]
                assert np.array_equal(
                    frame.obs[slot, row], np.pad(view, (0, spec.observation.size - view.size))
                )
                assert np.array_equal(frame.legal[slot, row], np.arange(5) < twin.action_space(name).n)
        assert not frame.terminated.any()
        assert frame.truncated.tolist() == [step == 25] * 2
        if step < 25:
            actions = random_actions(frame.legal, rng)
            frame = env.step(actions)
            for slot, twin in enumerate(twins):
                views[slot], rewards, *_ = twin.step(dict(zip(names, actions[slot], strict=True)))
                assert frame.reward[slot] == pytest.approx(np.mean(list(rewards.values())))


def test_awkward_is_solved_from_its_frames_alone():
    env = open_factory(Awkward)
    assert env.spec == TaskSpec(3, 4, Features(5), Features(9), 6)
    frame = env.reset(np.arange(8))
    for step in range(6):
        scout, porter, guest = frame.obs.swapaxes(0, 1)
        assert np.array_equal(frame.state, np.hstack([scout, porter[:, :3], guest[:, :1]]))
        assert (frame.legal.sum(-1) == [3, 2, 2 if step < 2 else 1]).all()
        assert guest.any() == (step < 2)
        assert not frame.terminated.any()
        frame = env.step(np.stack([scout[:, 1:].argmax(1), porter.argmax(1), guest[:, 0] > 0], axis=1))
        assert (frame.reward == 1).all()
    assert frame.terminated.all() and not frame.truncated.any()
    assert env.outcome(0) == {"success": 1, "misses": 0}


def test_an_episode_depends_on_its_seed_and_not_on_its_slot():
    env = open_factory(simple_spread_v4.parallel_env)
    first = env.reset(np.array([1, 2, 3])).state.copy()
    assert np.array_equal(env.reset(np.array([3, 1])).state, first[[2, 0]])
    assert not np.array_equal(first[0], first[1])


def test_instances_are_made_as_needed_and_all_closed():
    made, closed = [], []

    def make(sizes):
        sizes.pop()  # fails if instances share their arguments
        made.append(env := Steady())
        env.close = lambda: closed.append(env)
        return env

    env = open_factory(make, {"sizes": [1]})
    assert len(made) == 1
    env.reset(np.arange(3))
    env.reset(np.arange(2))
    env.close()
    assert len(made) == 3 and set(closed) == set(made)


def test_a_slot_that_has_ended_keeps_its_last_values():
    lengths = iter([1, 3])
    env = open_factory(lambda: Steady(next(lengths)))
    env.reset(np.arange(2))
    env.step(np.array([[1, 0], [1, 1]]))
    frame = env.step(np.zeros((2, 2), np.int64))
    assert frame.obs[:, 0, 1].tolist() == [1, 2]
    assert frame.reward.tolist() == [0.5, 0]
    assert frame.truncated.tolist() == [True, False]


def test_an_agent_joins_late():
    script = [
        {"agents": ["a"]},
        {"rewards": {"a": 4, "b": 100}},
        {"rewards": {"a": 4, "b": 2}},
        {"agents": []},
    ]
    toy = Scripted(script)
    env = open_factory(lambda: toy)
    frame = env.reset(ONE_SEED)
    assert frame.obs[0].tolist() == [[1, 1], [0, 0]]
    assert frame.legal[0].tolist() == [[True, True], [True, False]]
    frame = env.step(IDLE)
    assert frame.reward[0] == 4 and frame.obs.all() and frame.legal.all()
    assert env.step(IDLE).reward[0] == 3
    assert toy.received == [{"a": 0}, {"a": 0, "b": 0}]


@pytest.mark.parametrize("listed", [[], ["a", "b"]], ids=["agents emptied", "agents forgotten"])
@pytest.mark.parametrize(
    ("terminated", "truncated", "keep_view"),
    [("ab", "", ""), ("ab", "ab", ""), ("a", "b", "b"), ("", "ab", "ab")],
)
def test_only_agents_that_were_truncated_keep_their_final_view(listed, terminated, truncated, keep_view):
    last = {
        "agents": listed,
        "terminations": dict.fromkeys(terminated, True),
        "truncations": dict.fromkeys(truncated, np.True_),
        "infos": {name: {"action_mask": [0, 1]} for name in "ab"},
    }
    frame = after_steps(open_scripted([{}, last]), 1)
    assert (frame.terminated[0], frame.truncated[0]) == (not keep_view, bool(keep_view))
    assert frame.obs[0].any(-1).tolist() == [name in keep_view for name in "ab"]
    assert frame.legal[0].tolist() == [[name not in keep_view, name in keep_view] for name in "ab"]


def test_an_agent_truncated_earlier_does_not_decide_how_the_episode_ends():
    script = [{}, {"agents": ["a"], "truncations": {"b": True}}, {"agents": [], "terminations": {"a": True}}]
    env = open_scripted(script)
    assert not after_steps(env, 1).obs[0, 1].any()
    assert env.step(IDLE).terminated[0]


def test_an_agent_that_is_flagged_but_still_listed_is_out_of_play():
    script = [{}, {"terminations": {"b": True}}, {"rewards": {"a": 2}}, {"terminations": {"a": True}}]
    toy = Scripted(script)
    env = open_factory(lambda: toy)
    frame = after_steps(env, 2)
    assert frame.reward[0] == 2 and not frame.obs[0, 1].any()
    assert toy.received[-1] == {"a": 0, "b": 0}
    assert env.step(IDLE).terminated[0]


def test_an_empty_mask_on_the_last_step_falls_back_to_action_0():
    frame = after_steps(open_scripted([{}, {"agents": [], "infos": {"a": {"action_mask": [0, 0]}}}]), 1)
    assert frame.truncated[0] and frame.legal[0].tolist() == [[True, False], [True, True]]


@pytest.mark.parametrize(
    ("space", "value", "flat", "discrete"),
    [
        (spaces.Box(0, 9, (2, 2), np.float64), [[1, 2], [3, 4.5]], [1, 2, 3, 4.5], False),
        (spaces.Box(0, 9, (2,), np.int8), np.int8([3, 4]), [3, 4], True),
        (spaces.Box(0, 9, ()), 2.5, [2.5], False),
        (spaces.Discrete(3, start=-1), 0, [0, 1, 0], True),
        (spaces.MultiDiscrete([2, 3], start=[0, 5]), (1, 7), [0, 1, 0, 0, 1], True),
        (spaces.MultiBinary(2), [True, False], [1, 0], True),
        (spaces.Tuple([spaces.Discrete(2), spaces.Box(0, 9, (1,))]), (1, [8]), [0, 1, 8], False),
        (
            spaces.Dict(p=spaces.MultiBinary(1), q=spaces.Tuple([spaces.Discrete(2)])),
            {"q": (0,), "p": [1]},
            [1, 1, 0],
            True,
        ),
        (spaces.Dict(action_mask=spaces.Box(0, 1, (2,)), x=spaces.Discrete(1)), {"x": 0}, [1], True),
        (spaces.Discrete(2), {"observation": 1, "action_mask": [1, 1]}, [0, 1], True),
        (spaces.Box(0, 255, (31, 31, 3), np.uint8), np.ones((31, 31, 3)), [1] * 2883, True),
    ],
)
def test_observations_are_flattened_and_joined_into_the_state(space, value, flat, discrete):
    env = open_scripted(observation_space=space, observation=value)
    frame = env.reset(ONE_SEED)
    assert frame.obs.dtype == frame.state.dtype == np.float32
    assert frame.obs[0].tolist() == [flat, flat] and frame.state[0].tolist() == flat * 2
    assert env.spec.discrete_states == discrete


def test_agents_may_observe_nothing_but_their_masks():
    space = spaces.Dict(action_mask=spaces.MultiBinary(2))
    frame = open_scripted(observation_space=space, observation={"action_mask": [0, 1]}).reset(ONE_SEED)
    assert frame.obs.shape == (1, 2, 1) and frame.state.shape == (1, 1)
    assert frame.legal[0].tolist() == [[False, True]] * 2


@pytest.mark.parametrize(
    ("state", "declared", "flat", "discrete"),
    [
        (np.array([[2, 3]]), None, [2, 3], True),
        (np.array([True]), None, [1], True),
        ([0.5], None, [0.5], False),
        ({"b": (1, [2, 3]), "a": 4}, None, [4, 1, 2, 3], True),
        (2, spaces.Discrete(3), [0, 0, 1], True),
        (np.zeros((64, 64, 3), np.uint8), None, [1, 1, 1, 1], False),
        (None, spaces.Discrete(3), [1, 1, 1, 1], False),
    ],
)
def test_state_is_used_unless_it_is_absent_or_an_image(state, declared, flat, discrete):
    env = open_scripted(state=state, state_space=declared)
    assert env.reset(ONE_SEED).state[0].tolist() == flat
    assert env.spec.discrete_states == discrete


@pytest.mark.parametrize("wrap", [lambda env: env, BaseParallelWrapper])
def test_data_kept_in_an_attribute_named_state_is_not_the_state(wrap):
    toy = Steady()
    toy.state = {"a": 3}
    assert open_factory(lambda: wrap(toy)).reset(ONE_SEED).state[0].tolist() == [1, 0, 1, 0]


@pytest.mark.parametrize(
    ("infos", "outcome"),
    [
        (
            {"a": {"hits": 1, "ok": np.True_}, "b": {"hits": np.float32(2), "ok": False}},
            {"hits": 1.5, "ok": 0.5},
        ),
        ({"a": {"gap": np.nan, "far": np.inf}, "b": {"gap": np.array(3)}}, {"gap": 3}),
        ({"a": {"name": "7", "path": [1], "more": {"x": 1}, "none": None}, "b": None}, {}),
        ({"a": {"success": False}, "b": {"success": np.True_}}, {"success": 1}),
        ({"a": {"success": 0}}, {"success": 0}),
        ({"a": {}, "success": True, "laps": 4}, {"success": 1, "laps": 4}),
    ],
)
def test_outcome_reduces_the_last_infos(infos, outcome):
    env = open_scripted([{}, {"infos": {"a": {"early": 1}}}, {"agents": [], "infos": infos}])
    after_steps(env, 2)
    assert env.outcome(0) == outcome


@pytest.mark.parametrize(
    ("length", "max_cycles", "max_steps", "expected"),
    [
        (5, None, None, 5),
        (5, 40, None, 40),
        (5, 2, None, 5),
        (5, 40, 9, 9),
        (5, None, 9, 5),
        (None, None, 9, 9),
    ],
)
def test_episode_steps(length, max_cycles, max_steps, expected):
    toy = Steady(length)
    toy.max_cycles = max_cycles
    assert open_factory(lambda: toy, {}, max_steps).spec.episode_steps == expected

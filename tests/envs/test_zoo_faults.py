"""What users are told about PettingZoo environments that break the contract."""

import numpy as np
import pytest
from gymnasium import spaces
from mpe2 import simple_spread_v4
from pettingzoo.utils import BaseParallelWrapper

from demar_core.errors import TaskError
from local_envs import open_factory, open_scripted
from toy_envs import Faulty, Steady


def seen_by_b(value):
    return {"observations": {"a": [1, 1], "b": value}}


def paid_to_b(value):
    return {"rewards": {"a": 0, "b": value}}


def mask_of_b(value):
    return {"infos": {"b": {"action_mask": value}}}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (seen_by_b([0, np.nan]), "observation of agent 'b' at step 2 .* not finite.*nan"),
        (seen_by_b([1e300, 0]), r"observation of agent 'b' at step 2 .* not finite as a float32: 1e\+300"),
        (seen_by_b([1]), r"observation of agent 'b' at step 2 .* shape \(1,\), not \(2,\)"),
        (seen_by_b([1, [2]]), "observation of agent 'b' at step 2 .* not numeric"),
        ({"observations": {"a": [1, 1]}}, "observation of agent 'b' at step 2 .* missing"),
        ({"observations": {}, "agents": []}, "observation of agent 'a' at step 2 .* truncated needs a final"),
        (paid_to_b(np.nan), "reward of agent 'b' at step 2 .* not finite"),
        (paid_to_b(-1e39), "reward of agent 'b' at step 2 .* not finite"),
        (paid_to_b([1, 2]), r"reward of agent 'b' at step 2 .* shape \(2,\)"),
        (paid_to_b("1"), "reward of agent 'b' at step 2 .* not numeric"),
        ({"rewards": {"a": 0}}, "reward of agent 'b' at step 2 .* missing"),
        ({"rewards": 1.0}, r"step\(\) must return rewards as a dict"),
        (mask_of_b([0, 0]), "action mask of agent 'b' at step 2 .* no legal action"),
        (mask_of_b([1]), r"action mask of agent 'b' at step 2 .* shape \(1,\), not \(2,\)"),
        ({"state": [np.inf]}, "state at step 2 .* not finite"),
        ({"state": [0, 0]}, r"state at step 2 .* shape \(2,\), not \(1,\)"),
        ({"state": None}, "state at step 2 .* missing"),
        ({"terminations": {"b": np.ones(2)}}, "termination flag of agent 'b' at step 2"),
        ({"agents": ["a", "c"]}, "'c' is in `agents` at step 2 .* not in `possible_agents`"),
    ],
)
def test_a_bad_step_is_named(fault, message):
    with pytest.raises(TaskError, match=message):
        open_scripted([{}, {}, fault, {"agents": []}], state=[0.0])


@pytest.mark.parametrize(
    ("space", "value", "message"),
    [
        (spaces.Discrete(3), -1, r"after reset .* is -1, which is outside Discrete\(3\)"),
        (spaces.Discrete(3), 0.5, "outside Discrete"),
        (spaces.MultiDiscrete([2, 2]), [2, 0], "outside MultiDiscrete"),
        (spaces.Box(0, 9, (1,), np.int64), [np.nan], "not finite"),
        (spaces.Dict(x=spaces.Discrete(2)), {"y": 0}, r"entry \['x'\] that is missing"),
        (spaces.Box(0, 255, (84, 84, 3), np.uint8), None, r"image.*\(84, 84, 3\).*no image encoder"),
        (spaces.Dict(eye=spaces.Box(0, 1, (3, 32, 32))), None, "holds an image"),
        (spaces.Sequence(spaces.Discrete(2)), None, "Sequence, which cannot be flattened"),
        (spaces.Tuple([spaces.Text(5)]), None, "Text, which cannot be flattened"),
        (spaces.Discrete(10**12), None, "1,000,000,000,000 values; the limit is 100,000"),
        (spaces.Discrete(60_000), 0, "joins all observations, has 120,000 values"),
    ],
)
def test_a_bad_observation_or_space_is_refused(space, value, message):
    with pytest.raises(TaskError, match=message):
        open_scripted(observation_space=space, observation=value)


@pytest.mark.parametrize(
    ("space", "remedy"),
    [
        (spaces.Box(0, 1, (2,)), "Replace the continuous actions"),
        (spaces.MultiDiscrete([2, 2]), "one Discrete action stands for each combination"),
        (spaces.Discrete(10**9), "the limit is 100,000"),
    ],
)
def test_other_action_spaces_are_refused(space, remedy):
    with pytest.raises(TaskError, match=remedy):
        open_scripted(action_space=space)


def test_continuous_mpe2_names_its_switch():
    with pytest.raises(TaskError, match=r"Set env\.args\.continuous_actions=false"):
        open_factory(simple_spread_v4.parallel_env, {"continuous_actions": True})


@pytest.mark.parametrize("field", ["observation", "reward"])
def test_a_fault_after_the_probe_is_caught(field):
    env = open_factory(Faulty, {"field": field, "after": 7})
    env.reset(np.array([11]))
    env.step(np.zeros((1, 2), np.int64))
    with pytest.raises(TaskError, match=rf"{field} of agent 'b' at step 2 \(episode seed 11\)"):
        env.step(np.zeros((1, 2), np.int64))


@pytest.mark.parametrize("wrap", [lambda env: env, BaseParallelWrapper])
def test_a_shared_instance_is_refused(wrap):
    shared = Steady()
    env = open_factory(lambda: wrap(shared))
    with pytest.raises(TaskError, match="same environment twice"):
        env.reset(np.arange(2))


def test_an_endless_environment_needs_max_steps_and_is_closed():
    toy, closed = Steady(length=None), []
    toy.close = lambda: closed.append(toy.steps)
    with pytest.raises(TaskError, match=r"10,000 steps\. Set env\.max_steps"):
        open_factory(lambda: toy)
    assert closed == [10_000]


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("possible_agents", [], "must name each agent once"),
        ("possible_agents", ["a", "a"], "must name each agent once"),
        ("reset", lambda seed: {"a": 0, "b": 0}, r"reset\(\) must return \(observations, infos\)"),
        ("step", lambda actions: ({}, {}, {}, {}), r"step\(\) must return \(observations, rewards, term"),
        ("state", lambda: "north", "state after reset is not numeric"),
    ],
)
def test_a_broken_interface_is_named(name, value, message):
    toy = Steady()
    setattr(toy, name, value)
    with pytest.raises(TaskError, match=message):
        open_factory(lambda: toy)


def test_an_episode_needs_an_agent_at_its_start():
    with pytest.raises(TaskError, match="`agents` is empty after reset"):
        open_scripted([{"agents": []}])

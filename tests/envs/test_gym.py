"""Multi-agent Gymnasium environments: the real lbforaging and rware, and a toy for what they lack."""

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces

import demar
from demar_core.errors import TaskError
from demar_core.task import Features, TaskSpec
from demar_envs.outside.probing import random_actions
from local_envs import open_factory, open_here
from small_runs import train_small

FORAGING = "lbforaging:Foraging-5x5-2p-1f-v3"


@pytest.mark.parametrize(
    ("name", "args", "spec", "endings"),
    [
        (FORAGING, {}, TaskSpec(2, 6, Features(9), Features(18), 50), {"terminated", "truncated"}),
        (
            "rware:rware-tiny-2ag-v2",
            {"max_steps": 9},
            TaskSpec(2, 5, Features(71), Features(142), 9),
            {"truncated"},
        ),
    ],
)
def test_frames_match_stepping_directly(name, args, spec, endings):
    env, rng, seen = open_here(f"gym:{name}", args), np.random.default_rng(0), set()
    assert env.spec == spec
    twins = [gymnasium.make(name, disable_env_checker=True, **args) for _ in range(8)]
    twins[0].reset(seed=0)  # Foraging's start depends on the last episode, so this twin plays the probe too
    probe = np.random.default_rng(0)
    while not twins[0].step(random_actions(np.ones((1, 2, spec.actions), bool), probe)[0])[2]:
        pass
    frame = env.reset(np.arange(8))
    assert np.array_equal(frame.obs, [twin.reset(seed=seed)[0] for seed, twin in enumerate(twins)])
    playing = set(range(8))
    for step in range(1, spec.episode_steps + 1):
        actions = random_actions(frame.legal, rng)
        frame = env.step(actions)
        for slot in list(playing):
            views, rewards, done, *_ = twins[slot].step(actions[slot])
            assert frame.reward[slot] == pytest.approx(np.mean(rewards))
            # Both report their time limit as termination.
            assert frame.truncated[slot] == (step == spec.episode_steps)
            assert frame.terminated[slot] == (done and step < spec.episode_steps)
            assert frame.terminated[slot] or np.array_equal(frame.obs[slot], views)
            if done:
                playing.remove(slot)
                seen.add("terminated" if frame.terminated[slot] else "truncated")
    assert seen == endings and not playing


class Joint(gymnasium.Env):
    """One MultiDiscrete action, one reward, masks and a state."""

    action_space = spaces.MultiDiscrete([2, 3])
    observation_space = spaces.Tuple([spaces.Discrete(2), spaces.Box(0, 1, (1,))])

    def reset(self, seed=None, options=None):
        return (1, [0.5]), {"action_mask": ([1, 1], [0, 1, 1])}

    def step(self, action):
        return (0, [0.25]), int(action @ [10, 1]), True, False, {"success": True}

    def state(self):
        return np.array([7])


class Miscounting(Joint):
    def step(self, action):
        return (0,), [1, 2, 3], [True], False, {"action_mask": ([1, 1],)}

    def state(self):
        return np.array([np.nan])


def test_a_check_goes_on_after_wrong_counts_where_training_stops():
    findings = demar.check(f"{__file__}:Miscounting", episodes=3, env={"workers": 0})
    assert findings.lengths == [1, 1, 1] and len(findings.breaches) == 5
    for field in ("observations", "rewards", "terminations", "action masks"):
        assert sum(f"The {field} need an entry for each of the 2" in line for line in findings.breaches) == 1
    with pytest.raises(TaskError, match="rewards need an entry"):
        open_factory(type("Finite", (Miscounting,), {"state": Joint.state}))


def test_a_time_limit_reported_as_termination_too_is_truncation():
    class Failing(Joint):
        def step(self, action):
            return *super().step(action)[:4], {}

    for kind, terminated in ((Failing, False), (Joint, True)):
        frame = open_factory(lambda kind=kind: gymnasium.wrappers.TimeLimit(kind(), 1))._frame
        assert (frame.terminated[0], frame.truncated[0]) == (terminated, not terminated)


def test_a_users_class_with_a_joint_action():
    env = open_factory(Joint)
    frame = env.reset(np.array([0]))
    assert frame.obs[0].tolist() == [[0, 1], [0.5, 0]] and frame.state[0].tolist() == [7]
    assert frame.legal[0].tolist() == [[True, True, False], [False, True, True]]
    frame = env.step(np.array([[1, 2]]))
    assert (frame.reward[0], frame.terminated[0], env.outcome(0)) == (12, True, {"success": 1})


@pytest.mark.parametrize(
    ("name", "args", "advice"),
    [
        ("CartPole-v1", {}, "needs a Tuple of action spaces"),
        ("Nothing-v0", {}, "Name the module that registers it"),
        ("lbforging:Foraging-5x5-2p-1f-v3", {}, "Did you mean 'lbforaging'"),
        ("rware:rware-tiny-2ag-v1", {}, "Did you mean 'rware-tiny-2ag-v2'"),
        (FORAGING, {"sigt": 2}, "Unknown environment argument 'sigt'"),
    ],
)
def test_a_mistake_gets_advice(name, args, advice):
    with pytest.raises(TaskError, match=advice):
        open_here(f"gym:{name}", args)


def test_a_trained_team_plays_from_tuples(tmp_path):
    train_small(f"gym:{FORAGING}", tmp_path, steps=100)
    env, policy = gymnasium.make(FORAGING, disable_env_checker=True), demar.load_policy(tmp_path)
    observations, info = env.reset(seed=0)
    actions = policy.act(observations, info)
    policy.reset()
    assert actions == list(policy.act({"agent_0": observations[0], "agent_1": observations[1]}).values())
    with pytest.raises(TaskError, match="entry for each of the 2 agents"):
        policy.act(observations[:1])

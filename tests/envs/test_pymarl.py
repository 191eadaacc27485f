"""Classes with the methods of PyMARL's `MultiAgentEnv`."""

import numpy as np
import pytest

import demar
from array_envs import Broken, Guess
from demar_core.errors import TaskError
from demar_core.task import Features, TaskSpec
from local_envs import open_factory
from small_runs import TOYS, train_small


def play_by_cue(env, steps=4):
    frame = env.reset(np.arange(2))
    for _ in range(steps):
        frame = env.step(frame.obs.argmax(-1))
    return frame


@pytest.mark.parametrize(("ending", "terminated"), [("limit", False), ("done", True), ("never", False)])
def test_frames_and_endings(ending, terminated):
    env = open_factory(Guess, {"ending": ending})
    assert env.spec == TaskSpec(2, 3, Features(2), Features(4), 4)
    assert not play_by_cue(env, 3).truncated.any()
    frame = play_by_cue(env)
    assert frame.reward.tolist() == [2, 2]
    assert np.array_equal(frame.state, frame.obs.reshape(2, 4))
    assert frame.legal.tolist() == [[[True, True, False]] * 2] * 2
    assert (frame.terminated.tolist(), frame.truncated.tolist()) == ([terminated] * 2, [not terminated] * 2)
    assert env.outcome(0) == ({} if ending == "never" else {"success": 1, "last": 2})
    env.close()


@pytest.mark.parametrize(("flags", "terminated"), [("False, True", False), ("True, True", True)])
def test_epymarls_five_values_and_a_reward_per_agent(flags, terminated):
    frame = play_by_cue(open_factory(Broken, {"step": f"None, [1, 2], {flags}, {{}}"}), 2)
    assert (frame.reward[0], frame.terminated[0], frame.truncated[0]) == (1.5, terminated, not terminated)


def test_a_seed_reaches_the_constructor_and_the_seed_method():
    seen = []

    class Seeded(Guess):
        def __init__(self, seed=None):
            super().__init__()
            seen.append(("made", seed))

        def seed(self, seed):
            seen.append(("seeded", seed))

    open_factory(Seeded).reset(np.array([5, 6]))
    assert seen == [("made", 0), ("seeded", 0), ("seeded", 5), ("made", 6), ("seeded", 6)]


@pytest.mark.parametrize(
    ("method", "value", "message"),
    [
        ("get_obs", "[[0, 1], [0]]", r"observation of agent 1 at step 2 .* shape \(1,\), not \(2,\)"),
        ("get_obs", "[[np.nan, 1], [0, 1]]", "observation of agent 0 at step 2 .* not finite"),
        ("get_obs", "[[0, 1]]", "get_obs.. at step 2 .* entry for each of the 2 agents"),
        ("get_obs", "None", "get_obs.. at step 2 .* is None"),
        ("get_state", "[0]", r"state at step 2 .* shape \(1,\), not \(4,\)"),
        ("get_avail_actions", "[[1, 0, 0], [0, 0, 0]]", "mask of agent 1 at step 2 .* no legal action"),
        ("step", "np.inf, False, {}", "reward at step 2 .* not finite"),
        ("step", "[1, 2, 3], False, {}", r"reward at step 2 .* shape \(3,\)"),
        ("step", "0, np.ones(2), {}", "termination flag at step 2"),
        ("step", "0, False", r"must return \(reward, terminated, info"),
    ],
)
def test_a_breach_is_named(method, value, message):
    with pytest.raises(TaskError, match=message):
        open_factory(Broken, {method: value})


@pytest.mark.parametrize("limit", [None, 0, 2.5, "9"])
def test_sizes_must_be_whole(limit):
    with pytest.raises(TaskError, match="must give episode_limit as a whole number"):
        open_factory(Guess, {"episode_limit": limit})


def test_a_trained_team_plays_from_lists(tmp_path):
    learner = {"learning_rate": 0.01, "gamma": 0, "batch_size": 16}
    train_small(
        f"{TOYS.with_name('array_envs.py')}:Guess", tmp_path, steps=400, method="vdn", learner=learner
    )
    env, policy = Guess(), demar.load_policy(tmp_path)
    env.reset()
    for _ in range(4):
        assert policy.act(env.get_obs(), env.get_avail_actions()) == env.cues
        env.deal()
    with pytest.raises(TaskError, match=r"act\(observations, masks\)"):
        policy.act(env.get_obs())

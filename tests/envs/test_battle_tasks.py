"""Battles as users meet them: through PettingZoo, as pictures, and in runs."""

import runpy
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import demar
from demar.evaluation import evaluate
from demar.exporting import export
from demar.rendering import render
from demar.resolve import resolve
from demar_envs.battle.drawing import HEALTH, SHIELD
from demar_envs.builtin import open_builtin
from demar_envs.pictures import OPPONENT, TEAM
from random_teams import random_run
from staged_battles import ATTACK, NO_OP, STOP, staged

ARGS = {"allies": "1s2m", "enemies": "1z1h", "shift": 1}
EXAMPLE = Path(__file__).parents[2] / "examples" / "run_exported.py"


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return random_run("battle/custom", tmp_path_factory.mktemp("battle"), env={"args": ARGS})


def test_the_dead_stay_to_the_end_with_only_the_no_op():
    env = demar.make_env("battle/3m")
    _, infos = env.reset(seed=0)
    living = []
    while env.agents:
        assert env.agents == env.possible_agents
        actions = {agent: int(info["action_mask"].argmax()) for agent, info in infos.items()}
        living.append(list(actions.values()).count(STOP))
        _, _, terminated, truncated, infos = env.step(actions)
    assert sorted(set(living)) == [1, 2, 3]
    assert all(terminated.values()) and not any(truncated.values())
    assert infos["agent_0"].pop("action_mask").tolist() == [1] + [0] * 8
    assert infos["agent_0"] == {"success": 0, "dead_allies": 3, "dead_enemies": 0}


@pytest.mark.parametrize("action", [NO_OP, ATTACK])
def test_a_masked_action_is_refused(action):
    env = demar.make_env("battle/3m")
    env.reset()
    with pytest.raises(demar.TaskError, match=r"agent_1's action is \d.*allows only \[1, 2, 3, 4, 5\]"):
        env.step({"agent_0": STOP, "agent_1": action, "agent_2": STOP})


def test_custom_teams_can_equal_a_map():
    custom = open_builtin("battle/custom", {"allies": "2s1s", "enemies": "4z", "arena": "square"})
    envs = custom, open_builtin("battle/3s_vs_4z", {})
    frames = [env.reset(np.array([7])) for env in envs]
    for _ in range(30):
        frames = [env.step(np.array([[2, 3, 4]])) for env in envs]
    np.testing.assert_equal(*map(vars, frames))


def test_only_sparse_battles_explore_by_default():
    def size(given):
        settings = resolve("battle/3m", None, given)
        return settings.explore, settings.population.size

    assert size({"env": {"args": {"sparse": True}}}) == ("population", 4)
    assert size({}) == size({"env.args.sparse": False}) == ("none", 1)
    assert size({"env.args.sparse": True, "explore": "none"}) == ("none", 1)


def test_a_picture_shows_the_living_where_they_stand():
    env = staged("1s", "2m", [(4, 20), (16, 12), (28, 16)])
    env.units["health"][0, 2], env.units["shield"][0, 0] = 0, 40
    picture = env.picture(0)
    scale = len(picture) / 32

    def pixels(colour):
        return np.argwhere((picture == colour).all(2))[:, ::-1] / scale

    assert pixels(TEAM).mean(0) == pytest.approx((4, 32 - 20), abs=0.1)
    assert pixels(OPPONENT).mean(0) == pytest.approx((16, 32 - 12), abs=0.1)
    assert np.ptp(pixels(SHIELD)[:, 0]) == pytest.approx(1.25 / 2, abs=0.1)
    assert pixels(HEALTH)[:, 0].max() < 17


def test_a_loaded_and_an_exported_team_play_alike_and_obey_masks(run):
    env, policy = demar.make_env("battle/custom", **ARGS), demar.load_policy(run)
    exported = runpy.run_path(str(EXAMPLE))["ExportedPolicy"](str(export(run)))
    observations, infos = env.reset(seed=0)
    with pytest.raises(demar.TaskError, match=r"act\(observations, infos\)"):
        policy.act(observations)
    taken = set()
    while env.agents:
        actions = policy.act(observations, infos)
        assert actions == exported.act(observations, infos)
        taken |= set(actions.values())
        observations, _, _, _, infos = env.step(actions)  # which refuses a masked action
    assert NO_OP in taken and len(taken) > 3


def test_a_render_shows_an_evaluations_episode(run):
    shown = render(run)
    assert shown.rows[0]["return"] == pytest.approx(evaluate(run, episodes=1).rows[0]["return"])
    with Image.open(shown.path) as gif:
        assert gif.n_frames > 5

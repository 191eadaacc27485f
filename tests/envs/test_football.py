"""Football without its engine. `make check-football` has the tests with it."""

import sys
from dataclasses import dataclass

import numpy as np
import pytest

from demar_core.errors import TaskError
from demar_envs.football import picture
from demar_envs.football.academy import Academy
from demar_envs.football.features import Scene, observations, state
from demar_envs.football.scenarios import SCENARIOS
from demar_envs.football.tasks import factory

THREE = "academy_3_vs_1_with_keeper"
NUMBERED = Scene(
    agents=np.array([[1, 2, 3, 4], [10, 20, 30, 40], [100, 200, 300, 400]]),
    opponents=np.array([[15, 26, 7, 8], [55, 66, 77, 88]]),
    ball=np.array([13, 24, 5, 6, 9, 11]),
)


@dataclass
class StagedEngine:
    scored: bool = False
    stopped: bool = False
    turnover: bool = False
    ball_x: float = 0.5
    last_agent_x: float = 0.5
    seed: int | None = None

    def kick_off(self, seed):
        self.seed = seed

    def play(self, actions):
        pass

    def scene(self):
        # Places at y < 0 and movements towards our goal must not end an episode, nor opponents in our half.
        agents = np.array([[x, -0.1, -0.01, 0] for x in (0.5, 0.5, self.last_agent_x)])
        return Scene(agents, np.full((2, 4), -0.2), np.array([self.ball_x, -0.1, 0, -0.01, 0, 0]))


def started(engine):
    env = Academy(SCENARIOS[THREE], engine)
    env.reset(seed=0)
    return env


def test_an_observation_is_relative_to_its_agent():
    team = [10, 20, -9, -18, 90, 180, 30, 40, 3, 4, 300, 400]
    opponents, ball = [5, 6, 45, 46, 7, 8, 77, 88], [3, 4, 5, 6, 9, 11]
    assert observations(NUMBERED)[1].tolist() == team + opponents + ball


def test_the_state_gives_places_before_movements():
    team = [1, 2, 10, 20, 100, 200, 3, 4, 30, 40, 300, 400]
    opponents, ball = [15, 26, 55, 66, 7, 8, 77, 88], [13, 24, 5, 6, 9, 11]
    assert state(NUMBERED).tolist() == team + opponents + ball


@pytest.mark.parametrize(
    ("name", "agents", "size"),
    [(THREE, 3, 26), ("academy_counterattack_easy", 4, 30), ("academy_counterattack_hard", 4, 34)],
)
def test_sizes(name, agents, size):
    env = Academy(SCENARIOS[name], StagedEngine())
    sizes = {"n_agents": agents, "n_actions": 19, "obs_shape": size, "state_shape": size}
    assert env.get_env_info() == sizes | {"episode_limit": 150}
    assert env.get_avail_actions().tolist() == [[True] * 19] * agents


@pytest.mark.parametrize(
    "event", [{"stopped": True}, {"turnover": True}, {"ball_x": -0.01}, {"last_agent_x": -0.01}]
)
def test_a_failure_costs_one(event):
    assert started(StagedEngine(**event)).step([0] * 3) == (
        -1,
        True,
        {"success": False, "episode_limit": False},
    )


@pytest.mark.parametrize(
    ("scored", "reward", "info"),
    [
        (False, -1, {"success": False, "episode_limit": True}),
        (True, 100, {"success": True, "episode_limit": False}),
    ],
)
def test_the_last_step_is_a_truncation_unless_it_decides(scored, reward, info):
    engine = StagedEngine()
    env = started(engine)
    env.step([0] * 3)
    env.reset()
    assert [env.step([0] * 3) for _ in range(149)] == [(0, False, {})] * 149
    engine.scored = engine.stopped = scored
    assert env.step([0] * 3) == (reward, True, info)


def test_one_seed_starts_a_repeatable_series_of_different_episodes():
    def series(seed):
        engine = StagedEngine()
        env = Academy(SCENARIOS[THREE], engine)
        return [env.reset(seed=given) or engine.seed for given in (seed, None, None)]

    assert series(2**63) == series(2**63)
    assert len({*series(2**63), *series(0)}) == 6
    assert max(series(2**63)) < 2**32


def test_the_picture_shows_everyone_in_place():
    agent, helper, opponent = np.array([[[0.5, -0.3]], [[-1.0, 0.0]], [[1.0, 0.0]]])
    drawn = picture.draw_pitch(agent, helper, opponent, np.array([0.25, 0.1, 0.0]))
    assert (drawn.shape, drawn.dtype) == ((480, 400, 3), np.uint8)
    for colour, centre in (
        (picture.AGENT, [79, 198]),
        (picture.OPPONENT, [240, 372]),
        (picture.BALL, [294, 111]),
    ):
        assert np.argwhere((drawn == colour).all(2)).mean(0).tolist() == centre
    assert not (drawn == picture.HELPER).all(2).any()  # our half is out of the picture


def test_refusals_name_their_remedy(monkeypatch):
    monkeypatch.setitem(sys.modules, "gfootball_engine", None)
    with pytest.raises(TaskError, match=f"Did you mean '{THREE}'"):
        factory("academy_3_vs_1")
    with pytest.raises(TaskError, match=r"has no gfootball.*make football.*env\.python="):
        factory(THREE)()

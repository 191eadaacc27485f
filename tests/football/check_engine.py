"""The adapter on the real engine. `make check-football` runs this in the engine's own environment."""

import importlib
import sys
from types import SimpleNamespace

import gfootball.env
import numpy as np
import pytest

from demar_envs.football.academy import Academy
from demar_envs.football.engine import Engine
from demar_envs.football.scenarios import SCENARIOS
from demar_envs.football.tasks import FOOTBALL_TASKS, factory

THREE, EASY, HARD = FOOTBALL_TASKS
IDLE, LEFT, RIGHT, SHOT = 0, 1, 5, 12
SEEN = {THREE: [0, 1], EASY: [0, 3], HARD: [0, 1, 2]}


@pytest.fixture
def make():
    made = []
    yield lambda name: made.append(factory(name)()) or made[-1]
    for env in made:
        env.close()


def random_actions(env, seed):
    return np.random.default_rng(seed).integers(19, size=(150, env.get_env_info()["n_agents"])).tolist()


def shooting(env):
    """Runs for the goal and shoots from the edge of the area."""
    agents = env.get_env_info()["n_agents"]
    while True:
        yield [SHOT if env.get_state()[-6] > 0.68 else RIGHT] * agents


def episode(env, seed, actions):
    """The states, the actions taken, and the last step's reward and info."""
    env.reset(seed=seed)
    states, taken = [env.get_state()], []
    for joint in actions:
        reward, done, info = env.step(joint)
        states.append(env.get_state())
        taken.append(joint)
        if done:
            return np.array(states), taken, reward, info
    raise AssertionError("the episode outlasted its actions")


def stock_environment(name):
    """gfootball's Gym environment on its own scenario file, in which only the last players are agents."""
    agents = 3 if name == THREE else 4
    stock = importlib.import_module(f"gfootball.scenarios.{name}")

    def build_scenario(builder):
        stock.build_scenario(builder)
        config = builder.config()
        if name == HARD:
            del config.left_team[1:7], config.right_team[4:], config.right_team[1]
        for index in range(len(config.left_team) - agents):
            config.left_team[index].controllable = False

    sys.modules["gfootball.scenarios.checked"] = SimpleNamespace(build_scenario=build_scenario)
    return gfootball.env.create_environment(
        "checked", representation="raw", number_of_left_players_agent_controls=agents
    ).unwrapped


def stock_state(raw, agents, seen):
    ours = [raw[key][-agents:] for key in ("left_team", "left_team_direction")]
    theirs = [raw[key][seen] for key in ("right_team", "right_team_direction")]
    return np.concatenate([*ours, *theirs, raw["ball"], raw["ball_direction"]], axis=None)


@pytest.mark.parametrize(("name", "episodes"), [(THREE, 30), (EASY, 8), (HARD, 8)])
def test_episodes_equal_those_of_gfootballs_own_environment(name, episodes, make):
    env, stock = make(name), stock_environment(name)
    agents, rewards = env.get_env_info()["n_agents"], set()
    for seed in range(episodes):
        states, taken, reward, _ = episode(
            env, seed, shooting(env) if seed % 2 else random_actions(env, seed)
        )
        engine_seed = int(np.random.default_rng(seed).integers(2**31))
        stock._config["game_engine_random_seed"] = engine_seed
        stock._config["reverse_team_processing"] = bool(engine_seed % 2)
        raw, ended = stock.reset()[0], False
        for step, (state, joint) in enumerate(zip(states, taken, strict=False), 1):
            assert not ended
            np.testing.assert_array_equal(state, stock_state(raw, agents, SEEN[name]).astype(np.float32))
            (raw, *_), _, done, info = stock.step(joint)
            ended = done or step == 150 or raw["ball"][0] < 0 or (raw["left_team"][-agents:, 0] < 0).any()
        assert ended
        assert reward == (100 if info["score_reward"] > 0 else -1)
        rewards.add(reward)
    stock.close()
    assert name != THREE or rewards == {100, -1}, "no goal was compared"


@pytest.mark.parametrize(
    ("name", "players"), [(THREE, [1, 2, 3]), (EASY, [7, 8, 9, 10]), (HARD, [1, 2, 3, 4])]
)
def test_agents_keep_their_players(name, players):
    engine = Engine(SCENARIOS[name])
    env = Academy(SCENARIOS[name], engine)
    for seed in range(8):
        env.reset(seed=seed)
        for joint in random_actions(env, seed):
            assert engine.controlled_players() == players
            if env.step(joint)[1]:
                break
    env.close()


def test_a_seed_decides_the_episode_whatever_else_the_process_plays(make):
    env, twin, other = make(THREE), make(THREE), make(HARD)
    actions = random_actions(env, 0)
    alone = episode(env, 5, actions)[0]

    def beside_another_game():
        for joint in actions:
            other.reset(seed=1)
            other.step([RIGHT] * 4)
            yield joint

    episode(twin, 9, random_actions(env, 9))
    np.testing.assert_array_equal(episode(twin, 5, beside_another_game())[0], alone)
    assert len({episode(env, seed, actions)[0].tobytes() for seed in range(5)}) == 5


def test_running_back_ends_the_episode_at_the_halfway_line(make):
    states, _, reward, info = episode(make(HARD), 0, [[IDLE, IDLE, LEFT, IDLE]] * 150)
    assert states[-1, 4] < 0 <= states[-2, 4]
    assert (reward, info) == (-1, {"success": False, "episode_limit": False})

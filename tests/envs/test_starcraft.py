"""The smac: and smacv2: adapters, on a stand-in for the packages and the game."""

import ast
import random
import sys
from copy import deepcopy
from pathlib import Path

import numpy as np
import pytest

import pretend_starcraft
from demar_core.errors import TaskError
from demar_envs.battle.layout import entity_layout
from demar_envs.battle.units import read_team
from demar_envs.starcraft import tasks
from demar_envs.starcraft.tasks import SMACV2_TASKS, factory
from pretend_starcraft import NORTH, STOP

PROTOSS = "smacv2:protoss_5_vs_5"
both_packages = pytest.mark.parametrize("task", ["smac:3m", PROTOSS])


@pytest.fixture
def game_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("SC2PATH", str(pretend_starcraft.install_game(tmp_path / "game")))
    return tmp_path / "game"


@pytest.fixture
def make(game_folder, monkeypatch):
    def make(task, **args):
        package, name = task.split(":")
        for module_name, module in pretend_starcraft.modules(package).items():
            monkeypatch.setitem(sys.modules, module_name, module)
        return factory(package, name)(**args)

    return make


def attack(legal):
    return np.flatnonzero(legal)[-1]


def play(battle, choose, seed=0):
    """The rewards of one episode, and its last `info`."""
    battle.reset(seed=seed)
    rewards, done = [], False
    while not done:
        reward, done, info = battle.step([choose(legal) for legal in battle.get_avail_actions()])
        rewards.append(reward)
    return rewards, info


def test_the_standard_scenarios_have_their_teams_and_settings(make):
    teams = {
        "protoss": ({"stalker": 0.45, "zealot": 0.45, "colossus": 0.1}, []),
        "terran": ({"marine": 0.45, "marauder": 0.45, "medivac": 0.1}, ["medivac"]),
        "zerg": ({"zergling": 0.45, "hydralisk": 0.45, "baneling": 0.1}, ["baneling"]),
    }
    counts = ["5_vs_5", "10_vs_10", "10_vs_11", "20_vs_20", "20_vs_23"]
    assert list(SMACV2_TASKS) == [f"{race}_{count}" for race in teams for count in counts]
    for name in SMACV2_TASKS:
        battle = make(f"smacv2:{name}", seed=7)
        game, race = battle._game, name.partition("_")[0]
        drawn, starts = game.capability_config["team_gen"], game.capability_config["start_positions"]
        weights = dict(zip(drawn["unit_types"], drawn["weights"], strict=True))
        assert (weights, drawn["exception_unit_types"]) == teams[race]
        assert (starts["dist_type"], starts["p"]) == ("surrounded_and_reflect", 0.5)
        assert f"{race}_{game.n_agents}_vs_{game.n_enemies}" == name
        assert (game.map_name, game.use_unit_ranges, game.seed) == (f"10gen_{race}", True, 7)
        assert set(battle.entities.state["enemies"].features[-3:]) == set(weights)


def test_capabilities_can_be_changed_and_the_users_are_left_alone(make):
    given = {"n_units": 3, "start_positions": {"p": 1.0}, "enemy_mask": {"dist_type": "mask"}}
    before = deepcopy(given)
    game = make(PROTOSS, capability_config=given)._game
    starts = game.capability_config["start_positions"]
    assert (game.n_agents, game.n_enemies, starts["p"], starts["map_x"]) == (3, 5, 1.0, 32)
    assert given == before
    assert make(PROTOSS)._game.capability_config["start_positions"]["p"] == 0.5


@both_packages
def test_a_time_out_is_told_from_a_defeat(make, task):
    battle = make(task)
    rewards, info = play(battle, lambda legal: STOP)
    assert (len(rewards), info["episode_limit"]) == (battle.get_env_info()["episode_limit"], True)
    assert "episode_limit" not in play(battle, lambda legal: NORTH)[1]


@both_packages
def test_abandoned_episodes_start_no_second_game_and_leave_the_rewards_alone(make, task):
    battle = make(task)
    for seed in range(3):
        battle.reset(seed=seed)
    assert sum(play(battle, attack)[0]) == pytest.approx(20)
    battle.close()
    assert (battle._game.launches, battle._game.running) == (1, 0)


def test_a_win_returns_20_whichever_enemies_were_drawn_first(make):
    battle, teams = make(PROTOSS, reward_win=50, reward_death_value=3), set()
    for seed in range(5):
        assert sum(play(battle, attack, seed)[0]) == pytest.approx(20)
        teams.add(tuple(sorted(battle._game.team)))
    assert len(teams) > 1


@both_packages
@pytest.mark.parametrize(("argument", "of_a_defeat"), [("sparse", 0), ("reward_sparse", -1)])
def test_sparse_rewards_pay_1_for_a_win(make, task, argument, of_a_defeat):
    battle = make(task, **{argument: True})
    rewards, info = play(battle, attack)
    assert (rewards[-1], set(rewards[:-1]), info["battle_won"]) == (1, {0}, True)
    assert play(battle, lambda legal: NORTH)[0] == [of_a_defeat]


@both_packages
@pytest.mark.parametrize("during", ["step", "reset"])
def test_a_hidden_relaunch_is_reported_as_a_crash(make, task, during):
    battle = make(task)
    battle.reset(seed=0)
    battle._game.crashes = True
    with pytest.raises(ConnectionError, match="StarCraft II crashed"):
        battle.step([STOP] * battle._game.n_agents) if during == "step" else battle.reset(seed=1)


def test_an_episodes_seed_decides_its_draws_though_instances_share_a_process(make):
    def shown(battle):
        random.random(), np.random.rand()  # noqa: NPY002  (other code draws too)
        return [*battle.get_state(), battle.get_obs()[0][0], battle.get_obs()[0][0]]

    first, second = make(PROTOSS, seed=1), make(PROTOSS, seed=2)
    for seed in range(4):
        first.reset(seed=seed + 10)
        other = shown(first)
        first.reset(seed=seed)
        second.reset(seed=seed)
        assert shown(first) == shown(second) != other


def test_the_global_generators_are_put_back(make):
    battle = make(PROTOSS)
    before = random.getstate(), np.random.get_state()[1].tolist()  # noqa: NPY002
    battle.reset(seed=0)
    battle.get_obs()
    assert (random.getstate(), np.random.get_state()[1].tolist()) == before  # noqa: NPY002


def test_a_difficulty_may_be_a_number(make):
    battle = make("smac:3m", difficulty=3)
    battle.reset(seed=0)
    assert battle._game.difficulty == "3"


@pytest.mark.parametrize(
    ("name", "allies", "enemies"), [("3m", "3m", "3m"), ("2s3z", "2s3z", "2s3z"), ("6h_vs_8z", "6h", "8z")]
)
def test_layouts_equal_those_of_the_built_in_battles(make, name, allies, enemies):
    assert make(f"smac:{name}").entities == entity_layout(read_team(allies), read_team(enemies))


@pytest.mark.parametrize(
    ("race", "sizes", "own"),
    [
        ("protoss", (92, 130), ("health", "shield", "x", "y", "stalker", "zealot", "colossus")),
        ("terran", (82, 120), ("health", "x", "y", "marine", "marauder", "medivac")),
        ("zerg", (82, 120), ("health", "x", "y", "zergling", "hydralisk", "baneling")),
    ],
)
def test_layouts_of_smacv2_show_an_agent_its_own_place(make, race, sizes, own):
    layout = make(f"smacv2:{race}_5_vs_5").entities
    assert (layout.observation_size, layout.state_size) == sizes
    assert layout.observation["own"].features == own
    assert layout.observation["enemies"].features[-3:] == own[-3:]


def test_a_map_that_the_user_added_works_with_numbered_kinds(make):
    battle = make("smac:home_made")
    assert battle.entities.observation["own"].features == ("health", "kind_0", "kind_1")
    assert play(battle, attack)[1]["battle_won"]


def test_other_features_leave_the_layout_unknown(make):
    assert make(PROTOSS, capability_config={"attack": {"observe": False}}).entities is None
    uneven = {"capability_config": {"n_units": 4}}
    usual = make("smacv2:zerg_5_vs_5", **uneven)
    changed = make("smacv2:zerg_5_vs_5", **uneven, obs_all_health=False, obs_pathing_grid=True)
    assert usual.get_env_info() == changed.get_env_info()
    assert (usual.entities is None, changed.entities is None) == (False, True)


@pytest.mark.parametrize(
    ("task", "args", "message"),
    [
        ("smac:2s3", {}, "Did you mean '2s3z'"),
        ("smacv2:protos_5_vs_5", {}, "Did you mean 'protoss_5_vs_5'"),
        ("smacv2:3m", {}, "Did you mean 'smac:3m'"),
        ("smac:zerg_5_vs_5", {}, "Did you mean 'smacv2:zerg_5_vs_5'"),
        (PROTOSS, {"step_mull": 4}, "Did you mean 'step_mul'"),
        (PROTOSS, {"spars": True}, "Did you mean 'sparse'"),
        (PROTOSS, {"sparse": "no"}, "sparse must be true or false"),
        (PROTOSS, {"step_mul": "fast"}, "step_mul must be a number"),
        (PROTOSS, {"capability_config": 3}, "must be a table"),
        (PROTOSS, {"capability_config": {"team_gen": None}}, "team_gen must be a table"),
        (PROTOSS, {"capability_config": {"team_gen": {"unit_types": ["marine"]}}}, "protoss unit 'marine'"),
        (PROTOSS, {"capability_config": {"team_gen": {"weights": [1, 1, 1]}}}, "do not sum to 1"),
        ("smac:3m", {"sparse": True, "reward_win": 5}, "reward_win has no effect"),
        ("smac:3m", {"difficulty": 11}, "1 to 9 or A"),
        ("smac:3m", {"game_version": 4.10}, "as in 4.10.0"),
        ("smac:3m", {"continuing_episode": False}, "env.timeout_is_terminal"),
        ("smac:3m", {"map_name": "2s3z"}, "the task's name chooses the map"),
        ("smac:3m", {"heuristic_ai": True}, "a script would play"),
        ("smac:3m", {"render_mode": "rgb_array"}, "draw no pictures"),
    ],
)
def test_mistakes_are_refused_before_a_game_starts(make, task, args, message):
    with pytest.raises(TaskError, match=message):
        make(task, **args)


@pytest.mark.parametrize(
    ("removed", "args", "message"),
    [
        ("Versions", {}, "StarCraft II was not found in .*game, where SC2PATH points"),
        ("Maps", {}, "SMAC_Maps/32x32_flat.SC2Map is missing .* Copy SMAC_Maps there"),
        (None, {"game_version": "4.6.2"}, "game_version is not installed.*4.10.0"),
    ],
)
def test_sizes_need_no_game_but_a_reset_says_what_is_missing(make, game_folder, removed, args, message):
    if removed:
        (game_folder / removed).rename(game_folder / "elsewhere")
    battle = make(PROTOSS, **args)
    assert battle.get_env_info()["obs_shape"] == 92
    with pytest.raises(TaskError, match=message):
        battle.reset(seed=0)
    assert battle._game.launches == 0


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("raise ModuleNotFoundError(name='smacv2')", "smacv2 is not installed for .* set env.python"),
        ("", "smacv2 is not installed"),  # as when a clone of the repository is in the working directory
        (
            "raise TypeError('Descriptors cannot be created directly.')",
            "needs protobuf 3.20.* set env.python",
        ),
        ("import pysc2_is_absent", "No module named 'pysc2_is_absent'"),
    ],
)
def test_a_package_that_cannot_be_imported_is_explained(tmp_path, monkeypatch, source, message):
    (tmp_path / "smacv2.py").write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(TaskError, match=message):
        factory("smacv2", "protoss_5_vs_5")
    sys.modules.pop("smacv2", None)


def test_the_two_packages_are_kept_out_of_one_process(make):
    make("smac:3m")
    with pytest.raises(TaskError, match="smacv2 cannot share a process with smac"):
        factory("smacv2", "protoss_5_vs_5")


def test_the_adapters_need_only_python_3_10_and_numpy():
    allowed = {"numpy", "demar_envs.starcraft", *sys.stdlib_module_names}
    allowed |= {f"demar_core.{name}" for name in ("arrays", "entities", "errors", "task", "user_code")}
    for file in Path(tasks.__file__).parent.glob("*.py"):
        for node in ast.walk(ast.parse(file.read_text(), feature_version=(3, 10))):
            if isinstance(node, ast.Import | ast.ImportFrom):
                name = getattr(node, "module", None) or node.names[0].name
                assert {name, name.rpartition(".")[0]} & allowed, f"{file.name}: {name}"

"""`demar evaluate`, and how every command that reads a run meets a broken folder."""

import csv
import json
import shutil
import sys

import numpy as np
import pytest
from mpe2 import simple_spread_v4
from scipy import stats

import demar
from demar.cli import main
from demar.intervals import mean_estimate, share_estimate
from demar_coordinator.run_folder import RunFolder
from demar_core.seeding import Stream
from pretend_gpu import GPU, PretendGpu
from small_runs import TOYS, contents, train_small

pytestmark = pytest.mark.usefixtures("no_charts")

SPREAD = "mpe/simple_spread"


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    return train_small(SPREAD, tmp_path_factory.mktemp("run"), steps=800)


def command(monkeypatch, *words):
    monkeypatch.setattr(sys, "argv", ["demar", *map(str, words)])
    with pytest.raises(SystemExit) as exit:
        main()
    return exit.value.code


def play(policy, env, seed):
    observations, total = env.reset(seed=seed)[0], 0.0
    policy.reset()
    while env.agents:
        observations, rewards, *_ = env.step(policy.act(observations))
        total += np.mean(list(rewards.values()))
    return total


@pytest.mark.parametrize("episodes", [1, 7, 131])
def test_exactly_the_episodes_asked_for_are_played(trained, episodes):
    result = demar.evaluate(trained, episodes=episodes, member=1)
    assert [(row["episode"], row["member"], row["length"]) for row in result.rows] == [
        (number, 1, 25) for number in range(episodes)
    ]
    assert len({row["return"] for row in result.rows}) == episodes
    assert result.rows[0] == demar.evaluate(trained, episodes=2, member=1).rows[0]


def test_returns_are_those_of_the_policy_in_a_pettingzoo_loop(tmp_path):
    run = train_small("pettingzoo:mpe2.simple_spread_v4", tmp_path, steps=200)
    seeds = np.random.default_rng((3, Stream.TEST)).integers(2**31, size=5).tolist()
    expected = [play(demar.load_policy(run), simple_spread_v4.parallel_env(), seed) for seed in seeds]
    result = demar.evaluate(run, episodes=5, seed=3)
    assert [row["return"] for row in result.rows] == pytest.approx(expected, rel=1e-5)
    assert result.summary["return"].mean == pytest.approx(np.mean(expected), rel=1e-5)


def test_intervals_equal_scipys():
    values = np.random.default_rng(0).normal(3, 2, 9).tolist()
    assert mean_estimate(values)[1:] == pytest.approx(stats.ttest_1samp(values, 0).confidence_interval())
    assert mean_estimate([2.0]) == (2.0, None, None)
    for wins in (0, 3, 20):
        wilson = stats.binomtest(wins, 20).proportion_ci(method="wilson")
        assert share_estimate([1.0] * wins + [0.0] * (20 - wins)) == pytest.approx((wins / 20, *wilson))


def test_other_arguments_are_used_if_the_sizes_stay(trained):
    assert demar.evaluate(trained, episodes=2, env_args={"max_cycles": 9}).summary["length"].mean == 9
    assert demar.evaluate(trained, episodes=2, max_steps=4).summary["length"].mean == 4
    with pytest.raises(demar.SettingsError, match="change the task's agents"):
        demar.evaluate(trained, env_args={"N": 4})


def test_the_command_prints_rows_as_csv_and_a_summary(tmp_path, monkeypatch, capsys):
    script = [{}, {"agents": [], "infos": {"a": {"success": True, "=1+1": 2.5}}, "rewards": {"a": 1, "b": 2}}]
    run = train_small(f"{TOYS}:Scripted", tmp_path, steps=8, env={"args": {"script": script}})
    assert not command(monkeypatch, "evaluate", run.path, "--episodes", "1e1", "--snapshot", "best")
    out, err = capsys.readouterr()
    header, *rows = csv.reader(out.splitlines())
    assert header == ["episode", "member", "return", "length", "success", "'=1+1"]
    assert rows == [[str(number), "0", "1.5", "1", "1", "2.5"] for number in range(10)]
    assert "success 1 (0.7225 to 1)" in err


def test_success_is_zero_where_only_the_run_has_reported_it(tmp_path):
    won = {"agents": [], "infos": {"a": {"success": True}}}
    run = train_small(f"{TOYS}:Scripted", tmp_path, steps=8, env={"args": {"script": [{}, won]}})
    result = demar.evaluate(run, episodes=3, env_args={"script": [{}, {"agents": []}]})
    assert [row["success"] for row in result.rows] == [0, 0, 0] and result.summary["success"].mean == 0


def test_a_checkpoint_moves_between_gpu_and_cpu(tmp_path, monkeypatch):
    def train(steps, device):
        with monkeypatch.context() as patch, PretendGpu(patch):
            if device == "cuda":
                patch.setattr("demar.embedded.open_device", lambda *_: GPU)
                patch.setattr("demar.embedded.check_memory", lambda *_: None)
            return train_small(SPREAD, tmp_path, steps=steps, device=device)

    for steps, device in (200, "cuda"), (400, "cpu"), (600, "cuda"):
        assert train(steps, device).metrics[-1]["step"] == steps
        assert demar.evaluate(tmp_path, episodes=2).step == steps


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--episodes 0", "episodes=0: should be a whole number"),
        ("--episodes 1e9", "from 1 to 1,000,000"),
        ("--seed -1", "seed=-1"),
        ("--member 2", "from 0 to 1"),
        ("--snapshot bets", "no snapshot 'bets'"),
        ("--snapshot [1]", "no snapshot"),
        ("episodes=5", "cannot change episodes"),
        ("env.args.max_cycle=5", "Did you mean 'env.args.max_cycles'"),
        ("env.max_steps=0", "env.max_steps=0"),
        ("env.max_steps=null", "needs a number"),
    ],
)
def test_bad_input_is_named(trained, monkeypatch, words, message):
    assert message in command(monkeypatch, "evaluate", trained.path, *words.split())


def from_a_newer_release(run):
    manifest = run / "checkpoint" / "manifest.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"format": 2}))
    with (run / "config.yaml").open("a") as config:
        config.write("new_setting: 1\n")


BREAKAGES = {
    "does not exist": shutil.rmtree,
    "has no config.yaml": lambda run: (run / "config.yaml").unlink(),
    "no checkpoint": lambda run: shutil.rmtree(run / "checkpoint"),
    "is missing": lambda run: next(run.glob("checkpoint/coordinator.*")).unlink(),
    "is not as it was saved": lambda run: next(run.glob("checkpoint/coordinator.*")).write_bytes(b"half"),
    "cannot be read": lambda run: (run / "checkpoint" / "manifest.json").write_text('{"form'),
    "has format 2": from_a_newer_release,
}


@pytest.mark.parametrize("name", ["evaluate", "render", "export"])
@pytest.mark.parametrize("message", BREAKAGES)
def test_a_broken_folder_is_named_and_left_alone(trained, tmp_path, monkeypatch, name, message):
    monkeypatch.chdir(tmp_path)
    BREAKAGES[message](run := shutil.copytree(trained, tmp_path / "run"))
    before = contents(tmp_path)
    assert message in command(monkeypatch, name, run)
    assert contents(tmp_path) == before


@pytest.mark.parametrize("name", ["evaluate", "render", "export"])
def test_a_sweeps_folder_points_to_a_run(trained, tmp_path, monkeypatch, name):
    run = shutil.copytree(trained, tmp_path / "task" / "demar-0123" / "seed0")
    assert command(monkeypatch, name, tmp_path).endswith(f"Name one, such as {run}.")


def test_a_task_that_is_out_of_reach_is_named(tmp_path, monkeypatch):
    monkeypatch.chdir(TOYS.parent)
    train_small("toy_envs.py:Steady", tmp_path, steps=1)
    monkeypatch.chdir(tmp_path)
    assert "Cannot open the run's task, toy_envs.py:Steady" in command(monkeypatch, "evaluate", ".")


def test_the_checkpoint_of_a_diverged_run_comes_with_a_warning(trained, tmp_path, caplog):
    run = shutil.copytree(trained, tmp_path / "run")
    demar.evaluate(run, episodes=1)
    RunFolder(run).record_failure(demar.DivergedError("Not finite."), 1200)
    demar.evaluate(run, episodes=1, snapshot="best")
    assert not caplog.text
    assert demar.evaluate(run, episodes=1).step == 800
    assert "diverged at step 1,200. This is its team from step 800" in caplog.text

"""Simulators in processes of their own: what they show, and what happens when they fail."""

import ast
import os
import subprocess
import sys
import venv
from contextlib import closing
from pathlib import Path

import numpy as np
import psutil
import pytest

import demar
import demar_core
import demar_envs
from clusters import is_alive, until
from demar.cluster.processes import Child
from demar_core.errors import ClusterError, TaskError
from demar_core.settings import EnvSettings
from demar_envs.outside.probing import random_actions
from demar_envs.outside.recipe import Recipe
from demar_envs.registry import open_outside, open_task
from small_runs import TOYS, saved_weights, train_small
from toy_envs import Awkward

ARRAYS = TOYS.with_name("array_envs.py")
UNRELIABLE = f"{ARRAYS}:Unreliable"


def pool(task, args=None, **settings):
    return closing(open_outside(Recipe(task, args or {}), EnvSettings(**settings)))


def play(env, seeds):
    """Copies of every frame of a round."""
    rng, frame = np.random.default_rng(0), env.reset(np.array(seeds))
    frames = [{name: values.tolist() for name, values in vars(frame).items()}]
    while not (frame.terminated | frame.truncated).all():
        frame = env.step(random_actions(frame.legal, rng))
        frames.append({name: values.tolist() for name, values in vars(frame).items()})
    return frames


def give_tickets(folder, count):
    for number in range(count):
        (folder / f"ticket{number}").touch()


def logged(folder, name):
    return [int(word) for word in (folder / name).read_text().split()]


def survivors(folder):
    return [
        pid for pid in logged(folder, "processes") if psutil.pid_exists(pid) and is_alive(psutil.Process(pid))
    ]


def test_workers_show_what_the_actors_own_process_would():
    with pool(f"{TOYS}:Awkward", workers=0) as local, pool(f"{TOYS}:Awkward", workers=2) as remote:
        for seeds in ([1, 2, 3, 4, 5], [6], [7, 8, 9]):
            assert play(remote, seeds) == play(local, seeds)
            assert [*map(remote.outcome, range(len(seeds)))] == [*map(local.outcome, range(len(seeds)))]
        assert remote.spec == local.spec


def test_simulators_step_at_the_same_time(tmp_path):
    with pool(f"{ARRAYS}:Meeting", {"folder": str(tmp_path), "count": 2}, deadline=20) as env:
        assert play(env, [1, 2])[-1]["lost"] == [False, False]


def test_a_cut_episode_has_an_outcome():
    with pool(f"{ARRAYS}:Telling", max_steps=1) as env:
        env.step(env.reset(np.array([0])).legal.argmax(-1))
        assert env.outcome(0) == {"libraries": 0, "own_python": 0}


@pytest.mark.parametrize(
    ("how", "where", "message"),
    [
        ("raise", "step", "array_envs.py, line"),
        ("exit", "reset", "reset() ended its process: it exited with status 3"),
        ("kill", "step", "step() at step 2 ended its process: it was killed by SIGKILL"),
        ("hang", "step", "did not finish within 0.5 s"),
        ("freeze", "reset", "raise env.deadline"),
    ],
)
def test_a_failed_simulator_is_replaced_with_its_children(how, where, message, tmp_path, caplog):
    with pool(UNRELIABLE, {"folder": str(tmp_path), "how": how, "where": where}) as env:
        whole = play(env, [1])
        give_tickets(tmp_path, 1)
        usual, env._settings = env._settings, EnvSettings(deadline=0.5 if how in ("hang", "freeze") else 60)
        assert play(env, [1])[-1]["lost"] == [True]
        assert message in caplog.text
        assert survivors(tmp_path) == []
        env._settings = usual
        assert play(env, [1]) == whole
        assert len(survivors(tmp_path)) == 2
    assert survivors(tmp_path) == []


def test_a_run_drops_the_lost_episode_and_resets_once_for_each(tmp_path, monkeypatch):
    def open_then_give_a_ticket(*args):
        env = open_task(*args)
        give_tickets(tmp_path, 1)
        return env

    monkeypatch.setattr("demar.training.open_task", open_then_give_a_ticket)
    changes = {"steps": 32, "env": {"args": {"folder": str(tmp_path)}, "workers": 2}, "actor": {"envs": 2}}
    [row] = train_small(UNRELIABLE, tmp_path / "run", **changes).metrics
    assert (row["step"], row["episodes"]) == (32, 8)
    resets = logged(tmp_path, "resets")
    assert len(resets) == len(set(resets)) == 1 + 8 + 1 + 2  # the probe, training, the lost one, evaluation
    assert survivors(tmp_path) == []


def test_a_run_repeats_although_its_simulator_draws_on_global_generators(tmp_path):
    for out in "ab":
        train_small(f"{ARRAYS}:Guess", tmp_path / out, steps=64, env={"workers": 1})
    assert saved_weights(tmp_path / "a") == saved_weights(tmp_path / "b")


def test_a_simulator_that_keeps_failing_gives_its_own_error(tmp_path):
    give_tickets(tmp_path, 6)
    with pytest.raises(TaskError, match=r"keeps failing.*step 2.*array_envs.py, line \d+: ZeroDivisionError"):
        open_task(UNRELIABLE, EnvSettings(args={"folder": str(tmp_path)}))
    assert len(list(tmp_path.glob("ticket*"))) == 1
    assert survivors(tmp_path) == []


def test_rare_failures_never_end_a_run(tmp_path):
    with pool(UNRELIABLE, {"folder": str(tmp_path)}) as env:
        for _ in range(5):
            give_tickets(tmp_path, 1)
            assert [play(env, [seed])[-1]["lost"] for seed in range(5)] == [[True], *[[False]] * 4]


def test_a_breach_is_not_tried_again():
    with pytest.raises(TaskError, match=r"^The state at step 2 \(episode seed 0\) is not finite"):
        open_task(f"{ARRAYS}:Broken", EnvSettings(args={"get_state": "[np.nan] * 4"}))


def test_a_hung_worker_and_its_game_do_not_outlive_a_killed_run(tmp_path):
    give_tickets(tmp_path, 1)
    script = (
        "from demar_core.settings import EnvSettings; from demar_envs.registry import open_task;"
        f"open_task({UNRELIABLE!r}, EnvSettings(args={{'folder': {str(tmp_path)!r}, 'how': 'hang'}}))"
    )
    with subprocess.Popen([sys.executable, "-c", script]) as run:
        until(lambda: not (tmp_path / "ticket0").exists(), "the hang")
        assert len(survivors(tmp_path)) == 2
        run.kill()
    until(lambda: not survivors(tmp_path), "the worker and its game to go")


def test_an_actor_that_fails_slowly_without_progress_is_given_up(monkeypatch):
    monkeypatch.setattr("demar.cluster.processes._SETTLED_SECONDS", 0)
    child = Child("actor", ["sh", "-c", "echo Error: stuck; exit 1"], os.environ, 0, say=print)
    with pytest.raises(ClusterError, match=r"actor keeps failing\. stuck"):
        for _ in range(3):
            child.revive()


def test_another_interpreter_needs_only_numpy(tmp_path, capfd, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join(sys.path))  # as in a cluster or a sweep
    venv.create(tmp_path / "bare", symlinks=True)
    python, task = str(tmp_path / "bare/bin/python"), f"{ARRAYS}:Telling"
    with pytest.raises(TaskError, match="has no NumPy"):
        open_task(task, EnvSettings(python=python))
    with pytest.raises(TaskError, match=f"no such program here. Did you mean {python}"):
        open_task(task, EnvSettings(python=str(tmp_path / "bare")))
    [packages] = tmp_path.glob("bare/lib/*/site-packages")
    for folder in Path(np.__file__).parent.parent.glob("numpy*"):
        (packages / folder.name).symlink_to(folder)
    with pool(task, python=python) as env:
        play(env, [0])
        assert env.outcome(0) == {"libraries": 0, "own_python": 1}
    assert capfd.readouterr() == ("", "chatter\n" * 4)


def test_a_team_loads_although_only_the_other_interpreter_can_import_its_task(tmp_path):
    python, file = tmp_path / "python", tmp_path / "old.py"
    python.write_text(f'#!/bin/sh\nOLD=1 PYTHONPATH={os.pathsep.join(sys.path)} exec {sys.executable} "$@"')
    python.chmod(0o755)
    file.write_text("import os\nos.environ['OLD']\nfrom toy_envs import Awkward")
    train_small(f"{file}:Awkward", tmp_path / "run", steps=1, env={"python": str(python), "workers": 1})
    start = Awkward().reset(seed=0)
    assert demar.load_policy(tmp_path / "run").act(*start) == demar.load_policy(
        tmp_path / "run", env=Awkward()
    ).act(*start)


def test_a_file_in_a_package_gets_its_arguments_as_given_and_may_not_change_under_a_run(tmp_path, caplog):
    package, given = tmp_path / "src/games", {1: (2, [3.5]), None: {"tuple": True}}
    package.mkdir(parents=True)
    (package / "__init__.py").write_text(
        f"import pathlib\nfor t in pathlib.Path({str(tmp_path)!r}).glob('ticket*'): t.unlink(); 1 / 0"
    )
    file = package / "game.py"
    file.write_text(
        f"import games, array_envs\ndef make(x):\n  assert x == {given}\n  return array_envs.Guess()"
    )
    with closing(open_task(f"{file}:make", EnvSettings(args={"x": given}))) as env:
        give_tickets(tmp_path, 1)
        assert play(env, [0])[-1]["lost"] == [True] and "Importing game.py failed" in caplog.text
        file.write_text("")
        with pytest.raises(TaskError, match="has changed since"):
            play(env, [0])


def test_a_crash_in_the_first_episode_is_reported_once_the_next_has_finished(tmp_path, caplog):
    give_tickets(tmp_path, 1)
    open_task(UNRELIABLE, EnvSettings(args={"folder": str(tmp_path)}))
    assert caplog.text.count("ZeroDivisionError") == 1


def test_what_a_worker_imports_has_the_syntax_of_python_3_10():
    envs, core = Path(demar_envs.__file__).parent, Path(demar_core.__file__).parent
    files = [
        file
        for name in ("outside", "zoo", "workers", "starcraft", "football")
        for file in envs.glob(f"{name}/*.py")
    ]
    files += [core / f"{name}.py" for name in ("arrays", "entities", "errors", "task", "user_code")]
    for file in files:
        ast.parse(file.read_bytes(), file, feature_version=(3, 10))


def test_a_workers_warning_reaches_the_user(tmp_path):
    (tmp_path / "game.py").write_text(
        "from array_envs import Guess\ndef make(**given): return Guess(given.get('length', 5))"
    )
    with pytest.warns(UserWarning, match="lenght may be ignored"):
        open_task(f"{tmp_path}/game.py:make", EnvSettings(args={"lenght": 3}))

"""Sweeps with real processes. Each one that trains takes seconds to start, so there are few."""

import json
import os
import shutil
import signal
import time
from contextlib import contextmanager

import psutil
import pytest
from typer.testing import CliRunner

from demar.cli import app
from demar.sweeps import records
from demar.sweeps.sweeping import sweep
from demar_coordinator.run_folder import RunFolder
from demar_core.yaml_text import dump_yaml
from small_runs import TOYS, command, contents, saved_weights, settings_of, train_small, untimed_metrics

TASK = "grid/pass"

# It passes the checks that a sweep makes in the tests' process, and fails in the entry's own.
TROUBLE = """
import os, subprocess, sys
from toy_envs import Steady

def make(trouble):
    if "pytest" in sys.modules:
        return Steady()
    if trouble == "killed":
        os.kill(os.getpid(), 9)
    if trouble == "hangs":
        subprocess.run(["sleep", "240"])
    raise RuntimeError("no licence")
"""


def write_sweep(home, **sections):
    (home / "trouble.py").write_text(TROUBLE)
    small = {key: value for key, value in settings_of(TASK).items() if key != "threads"}
    tasks = {TASK: small} | {
        name: {"task": f"{home}/trouble.py:make", "env.args.trouble": name, "env.workers": 0}
        for name in ("killed", "raises", "hangs")
    }
    (home / "sweep.yaml").write_text(dump_yaml({"tasks": tasks} | sections))


def invoke(home, *words):
    arguments = ["sweep", str(home / "sweep.yaml"), "--out", str(home / "out"), *words]
    return CliRunner().invoke(app, arguments, catch_exceptions=False)


def listed(home, **overrides):
    result = sweep(home / "sweep.yaml", out=home / "out", list_only=True, **overrides)
    return {(status.entry.task, status.entry.label): status for status in result.statuses}


def wait_for(condition):
    deadline = time.monotonic() + 200
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@contextmanager
def started(home, *words):
    arguments = command("sweep", home / "sweep.yaml", "--out", home / "out", *words)
    with psutil.Popen(arguments, env=os.environ | {"PYTHONPATH": str(TOYS.parent)}) as process:
        try:
            yield process
        finally:
            if process.poll() is None:
                process.kill()


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


MIXED = {
    "variants": {"usual": None, "wild": {"learner.learning_rate": 1e30}},
    "cases": [
        {"when": {"task": ["killed", "raises"], "variant": "wild"}, "skip": True},
        {"when": {"task": "hangs"}, "skip": True},
    ],
}
GOOD, WILD, KILLED, RAISES = (TASK, "usual"), (TASK, "wild"), ("killed", "usual"), ("raises", "usual")


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    """A sweep in which one entry finishes, one diverges, one is killed and one cannot open its task."""
    home = tmp_path_factory.mktemp("mixed")
    write_sweep(home, **MIXED)
    return home, invoke(home, "--jobs", "2")


@pytest.fixture
def home(mixed, tmp_path):
    shutil.copytree(mixed[0], tmp_path, dirs_exist_ok=True)
    return tmp_path


def test_each_ending_is_recorded_and_stops_no_other(mixed):
    home, result = mixed
    assert result.exit_code == 1
    assert "1 finished, 1 diverged, 2 failed" in result.stdout
    assert "Indices left: 2-3" in result.stdout
    paths = {name: status.entry.path for name, status in listed(home).items()}
    failures = {name: RunFolder(path).failure() for name, path in paths.items()}
    assert {name: failure and failure.kind for name, failure in failures.items()} == {
        GOOD: None,
        WILD: "DivergedError",
        KILLED: "CrashError",
        RAISES: "TaskError",
    }
    assert "signal 9" in failures[KILLED].message
    assert "no licence" in (paths[RAISES] / "log.txt").read_text()
    for (task, label), path in paths.items():
        assert json.loads((path / "entry.json").read_text()) == {"label": label, "task": task, "seed": 0}


def test_an_entry_is_the_run_that_train_makes(home):
    path, alone = listed(home)[GOOD].entry.path, train_small(TASK, home / "alone").path
    assert RunFolder(path).settings() == RunFolder(alone).settings()  # with one thread
    assert (saved_weights(path), untimed_metrics(path)) == (saved_weights(alone), untimed_metrics(alone))


def test_only_failed_entries_are_tried_again(home):
    before, paths = contents(home / "out" / "grid-pass"), listed(home)
    assert invoke(home).exit_code == 1
    assert (paths[RAISES].entry.path / "log.txt").read_text().count("no licence") == 2
    assert invoke(home, f"tasks={TASK}").exit_code == 3
    assert invoke(home, "--index", "0").exit_code == 0
    assert contents(home / "out" / "grid-pass") == before


def test_listing_changes_nothing_and_follows_the_steps(home):
    before = contents(home)
    rows = [line.split()[:2] for line in invoke(home, "--list").stdout.splitlines()[1:5]]
    assert rows == [["0", "finished"], ["1", "diverged"], ["2", "failed"], ["3", "failed"]]
    longer = listed(home, steps=5000)
    assert (longer[GOOD].state, longer[WILD].state) == ("stopped", "diverged")
    assert longer[GOOD].step == untimed_metrics(longer[GOOD].entry.path)[-1]["step"]
    assert contents(home) == before


def test_a_renamed_entry_keeps_its_run_and_a_dropped_one_is_mentioned(home):
    before = listed(home)
    write_sweep(home, variants=["renamed"])
    result = invoke(home, f"tasks={TASK}")
    assert (result.exit_code, result.stderr) == (0, "")
    assert json.loads((before[GOOD].entry.path / "entry.json").read_text())["label"] == "renamed"
    assert f"kept:\n  {before[WILD].entry.path}\n" in result.stdout
    assert RunFolder(before[WILD].entry.path).checkpoint.exists()


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("checkpoint/manifest.json", '{"format": 99}', "has format 99"),
        ("checkpoint/manifest.json", '{"for', "is damaged"),
        ("checkpoint/learner.*", "cut short", "not as it was saved"),
        ("config.yaml", "task: grid/room", "cut short"),
        ("config.yaml", None, "other settings"),
    ],
)
def test_a_damaged_entry_is_named_and_left_alone(home, name, text, message):
    path = next(listed(home)[GOOD].entry.path.glob(name))
    path.write_text(text or path.read_text().replace("grid/pass", "grid/room"))
    before, result = contents(home), invoke(home, f"tasks={TASK}", "steps=5000")
    assert (result.exit_code, "1 diverged, 1 unusable" in result.stdout) == (1, True)
    assert message in result.stdout
    assert contents(home) == before


def test_an_entry_that_another_sweep_has_is_left_to_it(home):
    with records.claim(listed(home)[RAISES].entry):
        before, result = contents(home), invoke(home, "--index", "3")
        assert (result.exit_code, listed(home)[RAISES].state) == (1, "running")
        assert "Another sweep command has it" in result.stdout
        assert contents(home) == before


def test_a_signal_saves_every_entry_and_one_resumes_by_its_index(tmp_path):
    write_sweep(tmp_path, seeds=2)
    statuses = sweep(tmp_path / "sweep.yaml", out=tmp_path / "out", list_only=True, tasks=TASK).statuses
    folders = [RunFolder(status.entry.path) for status in statuses]
    endless = ["steps=1e9", "checkpoint.every_seconds=1e9"]
    with started(tmp_path, f"tasks={TASK}", "--jobs", "2", *endless) as process:
        wait_for(lambda: all(folder.read_metrics() for folder in folders))
        children = process.children(recursive=True)
        process.terminate()
        assert process.wait(200) == 128 + signal.SIGTERM
    assert all(map(is_gone, children))
    saved = [folder.checkpoint.part("coordinator")["counts"][0] for folder in folders]
    assert min(saved) >= 400
    assert [folder.failure() for folder in folders] == [None, None]

    steps, other = saved[1] + 400, contents(folders[0].path)
    assert invoke(tmp_path, f"tasks={TASK}", "--index", "1", f"steps={steps}").exit_code == 0
    assert f"Resuming at step {saved[1]:,}" in (folders[1].path / "log.txt").read_text()
    unbroken = train_small(TASK, tmp_path / "unbroken", seed=1, steps=steps)
    assert saved_weights(folders[1].path) == saved_weights(unbroken.path)
    assert contents(folders[0].path) == other


def test_nothing_outlives_a_sweep_that_is_killed(tmp_path):
    write_sweep(tmp_path)
    with started(tmp_path, "tasks=hangs", "--index", "0") as process:
        wait_for(lambda: any(child.children() for child in process.children()))  # the simulator is up
        children = process.children(recursive=True)
    wait_for(lambda: all(map(is_gone, children)))
    assert listed(tmp_path)["hangs", "demar"].state == "waiting"


def test_an_entry_gets_arguments_that_json_would_change(tmp_path):
    settings = {"steps": 5, "env": {"args": {"pay": {0: 2, 1: 2}, "most": float("inf")}}}
    (tmp_path / "sweep.yaml").write_text(dump_yaml({"tasks": [f"{TOYS}:Paying"], "settings": settings}))
    (status,) = sweep(tmp_path / "sweep.yaml", out=tmp_path / "out", progress=False).statuses
    folder = RunFolder(status.entry.path)
    assert (folder.settings().env.args, folder.read_metrics()[-1]["return"]) == (settings["env"]["args"], 10)

"""A run depends on its seed alone, however often it is stopped or killed."""

import os
import signal
import subprocess
import time

import pytest

from demar.stopping import Stopped
from demar_learner.learner import Learner
from demar_networks.team import Teams
from small_runs import (
    SMALL,
    Killed,
    assert_same_run,
    on_call,
    run,
    saved_weights,
    train_command,
    train_small,
    untimed_metrics,
)

pytestmark = pytest.mark.usefixtures("no_charts")


@pytest.fixture(scope="module", params=SMALL)
def unbroken(request, tmp_path_factory):
    return request.param, train_small(request.param, tmp_path_factory.mktemp("unbroken"))


def test_a_seed_gives_one_run_on_any_number_of_threads(unbroken, tmp_path):
    task, expected = unbroken
    assert_same_run(train_small(task, tmp_path / "again", threads=2), expected)
    assert saved_weights(train_small(task, tmp_path / "other", seed=1)) != saved_weights(expected)


def test_a_larger_budget_extends_the_run(unbroken, tmp_path):
    task, expected = unbroken
    first = train_small(task, tmp_path, steps=700)
    extended = train_small(task, tmp_path, evaluation={"episodes": 1})
    assert extended.metrics[: len(first.metrics)] == first.metrics
    assert saved_weights(extended) == saved_weights(expected)


@pytest.mark.parametrize(
    ("owner", "method", "call"),
    [(Teams, "q_values", 1), (Teams, "q_values", 130), (Learner, "ingest", 5), (Learner, "tick", 10)],
)
def test_a_stopped_run_resumes_exactly(unbroken, tmp_path, monkeypatch, owner, method, call):
    task, expected = unbroken
    on_call(monkeypatch, owner, method, call, lambda: signal.raise_signal(signal.SIGINT))
    with pytest.raises(Stopped):
        train_small(task, tmp_path)
    assert (tmp_path / "report.html").exists()
    assert_same_run(train_small(task, tmp_path), expected)


@pytest.mark.parametrize("sync", [1, 3, 4, 5, 9, 12, 13, 61, 62, 63, 65, 66, 67, 68, 69, 70])
def test_a_run_killed_at_any_point_of_a_save_resumes_exactly(unbroken, tmp_path, monkeypatch, sync):
    def kill():
        raise Killed

    task, expected = unbroken
    monkeypatch.setattr(os, "fsync", lambda _: None)
    on_call(monkeypatch, os, "fsync", sync, kill)  # each file is synced before and after its rename
    with pytest.raises(Killed):
        train_small(task, tmp_path, checkpoint={"every_seconds": 0})
    assert_same_run(train_small(task, tmp_path), expected)
    assert not list(tmp_path.rglob("*.partial"))


@pytest.mark.parametrize(
    ("number", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, 143), (signal.SIGKILL, -9)]
)
def test_the_command_survives_real_signals(tmp_path, number, status):
    task, out = "grid/pass", tmp_path / "signalled"
    words = train_command(task, out, steps=10**9, checkpoint={"every_seconds": 0})
    with subprocess.Popen(words, stderr=subprocess.PIPE, text=True) as process:
        try:
            while not ((out / "metrics.jsonl").exists() and (out / "metrics.jsonl").stat().st_size):
                assert process.poll() is None
                time.sleep(0.01)
        finally:
            process.send_signal(number)
        assert "Traceback" not in process.communicate(timeout=60)[1]
    assert process.returncode == status

    steps = untimed_metrics(out)[-1]["step"] + 1000
    assert run(train_command(task, out, steps=steps)).returncode == 0
    assert_same_run(out, train_small(task, tmp_path / "unbroken", steps=steps))

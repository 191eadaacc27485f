"""Weights along a run, and the record of a run that failed."""

import shutil

import numpy as np
import pytest

import demar
from demar.saved_team import load_team
from demar_coordinator.checkpoint import Checkpoint
from demar_coordinator.run_folder import RunFolder
from demar_proto.state_codec import decode_state, encode_state
from small_runs import TOYS, contents, train_small

pytestmark = pytest.mark.usefixtures("no_charts")

TASK = "mpe/simple_spread"
OFTEN = {"evaluation": {"every": 100}, "checkpoint": {"snapshots": 4}}


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    return train_small(TASK, tmp_path_factory.mktemp("run"), **OFTEN)


@pytest.fixture
def copy(trained, tmp_path):
    return shutil.copytree(trained, tmp_path / "copy")


def best_row(rows):
    return max(rows, key=lambda row: row["return"])


def test_evenly_spaced_snapshots_and_the_best_are_kept(trained):
    best = best_row(trained.metrics)
    names = {"step-400", "step-800", "step-1200", "step-1600", f"best-{best['step']}"}
    assert {path.stem for path in (trained.path / "snapshots").iterdir()} == names
    team = load_team(trained, "best")
    assert (team.step, team.member) == (best["step"], best["member"])


def test_a_snapshot_has_the_weights_of_a_run_that_ended_there(trained, tmp_path):
    shorter = load_team(train_small(TASK, tmp_path, steps=800, **OFTEN))
    for team in load_team(trained, 800), load_team(trained.path / "snapshots" / "step-800.safetensors"):
        assert (team.step, team.member) == (800, shorter.member)
        np.testing.assert_equal(vars(team.weights), vars(shorter.weights))
    assert not np.array_equal(load_team(trained).weights.agents, shorter.weights.agents)


def test_a_resume_goes_back_to_the_snapshots_of_its_checkpoint(trained, tmp_path, monkeypatch):
    rows = train_small(TASK, tmp_path, steps=100, **OFTEN).metrics
    before = contents(tmp_path / "snapshots")
    with monkeypatch.context() as patch:  # killed just before its next save
        patch.setattr(Checkpoint, "save", lambda *_: pytest.exit("killed"))
        with pytest.raises(pytest.exit.Exception):
            train_small(TASK, tmp_path, **OFTEN)
    assert load_team(tmp_path, "best").step == best_row(trained.metrics)["step"] > 100
    assert train_small(TASK, tmp_path, steps=100, **OFTEN).metrics == rows
    assert contents(tmp_path / "snapshots") == before


def test_an_unknown_snapshot_is_answered_with_those_there_are(trained):
    with pytest.raises(demar.RunFolderError, match=r"no snapshot '5'\. It has: .*400, .*1600, best"):
        demar.load_policy(trained, snapshot=5)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda data: data[:100], "is damaged"),
        (lambda data: data[:-2000] + bytes([data[-2000] ^ 1]) + data[-1999:], "is damaged"),
        (lambda data: encode_state(decode_state(data) | {"format": 2}), "has format 2"),
    ],
)
def test_a_damaged_or_newer_snapshot_is_refused(copy, change, message):
    path = copy / "snapshots" / "step-400.safetensors"
    path.write_bytes(change(path.read_bytes()))
    with pytest.raises(demar.RunFolderError, match=message):
        load_team(copy, 400)


def test_a_failure_is_recorded_until_the_run_is_resumed(tmp_path):
    task, settings = f"{TOYS}:faulty", {"env": {"args": {"after": 30}}}
    with pytest.raises(demar.TaskError) as raised:
        train_small(task, tmp_path, steps=160, **settings)
    failure = RunFolder(tmp_path).failure()
    assert (failure.kind, failure.message) == ("TaskError", str(raised.value))
    assert 0 < failure.step < 160
    train_small(task, tmp_path, steps=failure.step + 20, **settings)
    assert RunFolder(tmp_path).failure() is None

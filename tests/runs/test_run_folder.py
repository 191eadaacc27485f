"""What a run writes, and what it refuses to overwrite."""

import errno
import json
import math
import os
import shutil

import pytest

import demar
from demar_coordinator.run_folder import RunFolder
from small_runs import TOYS, contents, run, saved_weights, train_command, train_small

pytestmark = pytest.mark.usefixtures("no_charts")

TASK = "grid/pass"


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    return train_small(TASK, tmp_path_factory.mktemp("finished"))


@pytest.fixture
def out(finished, tmp_path):
    return shutil.copytree(finished, tmp_path / "run")


def assert_refused(out, message, task=TASK, **changes):
    before = contents(out)
    with pytest.raises(demar.RunFolderError, match=message):
        train_small(task, out, **changes)
    assert contents(out) == before


def test_the_folder_holds_the_record(finished):
    rows = [json.loads(line) for line in (finished.path / "metrics.jsonl").read_text().splitlines()]
    assert rows == finished.metrics
    assert [row["step"] // 400 for row in rows] == [1, 2, 3, 4]
    names = {"episodes", "updates", "seconds", "return", "loss", "q_tot", "success", "states_visited"}
    assert all(row[name] is not None for row in rows for name in names)
    assert json.loads((finished.path / "versions.json").read_text()).keys() >= {"demar", "torch", "python"}
    assert TASK in finished.report.read_text()


def test_the_stored_config_repeats_the_run(finished, tmp_path):
    again = demar.train(TASK, config=finished.path / "config.yaml", out=tmp_path, progress=False)
    assert saved_weights(again) == saved_weights(finished)


def test_a_finished_run_is_not_trained_again(finished, out):
    assert train_small(TASK, out, steps=500).metrics == finished.metrics
    assert saved_weights(out) == saved_weights(finished)


def test_without_out_each_experiment_gets_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    first = train_small(TASK, None, steps=100)
    assert train_small(TASK, None, steps=300).path == first.path
    assert train_small(TASK, None, steps=100, learner={"gamma": 0.5}).path != first.path


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"seed": 3}, "seed: 0 there, 3 now"),
        ({"learner": {"gamma": 0.5}}, "learner.gamma"),
        ({"env": {"args": {"size": 12}}}, "env.args.size: 10 there, 12 now"),
        ({"task": "mpe/simple_spread"}, "task: 'grid/pass' there"),
    ],
)
def test_another_experiment_is_refused(out, changes, message):
    assert_refused(out, message, **changes)


def test_a_folder_in_use_is_refused(out):
    folder = RunFolder(out)
    with folder.claim(folder.settings()):
        before = contents(out)
        result = run(train_command(TASK, out, steps=5000))
        assert contents(out) == before
    assert (result.returncode, "is in use" in result.stderr) == (1, True)


@pytest.mark.parametrize("name", ["config.yaml", "metrics.jsonl", "report.html", "checkpoint"])
def test_someone_elses_files_are_not_overwritten(tmp_path, name):
    (tmp_path / name).write_text("steps: 5\n")
    assert_refused(tmp_path, f"would overwrite its {name}")


@pytest.mark.parametrize("pattern", ["learner.*", "episodes-*", "manifest.json"])
def test_a_damaged_checkpoint_is_named(out, pattern):
    path = next((out / "checkpoint").glob(pattern))
    path.write_bytes(path.read_bytes()[:-9])
    assert_refused(out, f"damaged: .*{path.name}", steps=5000)
    path.unlink()
    assert_refused(out, "is missing|lost its checkpoint", steps=5000)


def test_a_later_format_is_refused(out):
    (out / "checkpoint" / "manifest.json").write_text('{"format": 99}')
    assert_refused(out, "has format 99", steps=5000)


def test_a_full_disk_is_named_and_costs_no_checkpoint(finished, out, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(demar.RunFolderError, match="No space left"):
        train_small(TASK, out, steps=2000)
    assert saved_weights(out) == saved_weights(finished)


def test_divergence_keeps_the_last_good_checkpoint(tmp_path):
    wild = {"learner": {"learning_rate": 1e30}, "checkpoint": {"every_seconds": 0}}
    with pytest.raises(demar.DivergedError, match=r"diverged at step \d.*not finite.*is intact"):
        train_small("mpe/simple_spread", tmp_path, **wild)
    assert RunFolder(tmp_path).checkpoint.part("coordinator")["counts"][0] > 0
    assert demar.load_policy(tmp_path).member in (0, 1)


@pytest.mark.parametrize("field", ["observation", "reward"])
def test_a_non_finite_value_is_named_and_earlier_work_is_saved(tmp_path, field):
    with pytest.raises(demar.TaskError, match=f"The {field} of agent .* not finite"):
        train_small(f"{TOYS}:faulty", tmp_path, env={"args": {"field": field, "after": 30}})
    assert RunFolder(tmp_path).checkpoint.part("learner")["mirror"]["count"] > 0


def test_a_config_that_is_cut_short_is_refused_and_not_filled_with_defaults(finished, tmp_path):
    folder = RunFolder(shutil.copytree(finished.path, tmp_path / "run"))
    folder.config.write_text(folder.config.read_text().partition("\nreplay:")[0])
    with pytest.raises(demar.RunFolderError, match="cut short"):
        folder.settings()


def test_a_resume_tells_infinite_arguments_apart_and_nan_is_refused(tmp_path):
    def train(most):
        args = {"pay": {0: 1}, "most": most}
        return demar.train(f"{TOYS}:Paying", out=tmp_path, progress=False, steps=5, env={"args": args})

    train(math.inf)
    with pytest.raises(demar.RunFolderError, match="inf there, -inf now"):
        train(-math.inf)
    with pytest.raises(demar.SettingsError, match="NaN"):
        train(math.nan)

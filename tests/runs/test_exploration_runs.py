"""Whole runs of the exploration baselines, their refusals, and the paper's sweep files."""

import shutil
from pathlib import Path

import pytest

import demar
from demar import SettingsError
from demar.report.runs import read_runs
from demar.resolve import resolve
from demar_coordinator.run_folder import RunFolder
from small_runs import saved_weights, train_small, untimed_metrics

pytestmark = pytest.mark.usefixtures("no_charts")

SWEEPS = Path(__file__).parents[2] / "benchmarks" / "exploration_paper"


@pytest.mark.parametrize("explore", ["erl", "cmae"])
def test_methods_that_steer_actors_resume_exactly(tmp_path, explore):
    whole = train_small("grid/pass", tmp_path / "whole", explore=explore, steps=1200)
    train_small("grid/pass", tmp_path / "parts", explore=explore, steps=800)
    parts = train_small("grid/pass", tmp_path / "parts", explore=explore, steps=1200)
    assert saved_weights(parts) == saved_weights(whole) and untimed_metrics(parts) == untimed_metrics(whole)
    assert demar.load_policy(parts).act(demar.make_env("grid/pass", size=10).reset()[0])


@pytest.mark.parametrize(
    ("task", "given", "reason"),
    [
        ("battle/3m", {"explore": "raw-count"}, "repeat exactly, since it counts them"),
        ("battle/3m", {"explore": "dvd"}, "with a count bonus"),
        ("battle/3m", {"explore": "erl"}, "on such tasks only"),
        ("battle/3m", {"explore": "eiti", "env.discrete_states": True}, "only on the grid/ tasks"),
        ("battle/3m", {"explore": "cmae"}, "repeating stored actions"),
        ("grid/pass", {"explore": "cmae", "env.discrete_states": False}, "counts states"),
        ("grid/pass", {"explore": "erl", "actors": 2}, "cannot run as a cluster: a generation"),
        ("grid/pass", {"explore": "cmae", "actors": 2}, "cannot run as a cluster: each round"),
        ("grid/pass", {"explore": "erl", "learner.agent": "toy_parts:Odd"}, "built-in network"),
        ("grid/pass", {"explore": "dvd", "population.size": 1}, "population.size of 2 or more"),
        ("grid/pass", {"explore": "cmae", "population.size": 2}, "has one team"),
        ("grid/pass", {"explore": "count", "population.objective": "vanilla"}, "objective has no effect"),
        ("grid/pass", {"population.baseline_weight": 1}, "baseline_weight has no effect"),
        ("grid/pass", {"population.constraint": "vanilla", "population.size": 1}, "needs other members"),
    ],
)
def test_a_method_that_cannot_serve_is_refused_before_a_folder_is_made(tmp_path, task, given, reason):
    with pytest.raises(SettingsError, match=reason):
        demar.train(task, out=tmp_path / "run", progress=False, **given)
    assert not (tmp_path / "run").exists()


def test_a_released_run_counts_on_from_its_stored_states(tmp_path):
    out = shutil.copytree(Path(__file__).parents[1] / "stored_runs/format-1-grid-cluster", tmp_path / "run")
    before = RunFolder(out).read_metrics()[-1]
    given = {"config": out / "config.yaml", "steps": before["step"] + 1, "threads": 1}
    after = demar.train("grid/pass", out=out, progress=False, **given).metrics[-1]
    assert before["states_visited"] < after["states_visited"] <= before["states_visited"] + 4 * 30


def test_a_sweep_refuses_a_method_that_cannot_serve_before_any_entry_starts(tmp_path):
    (tmp_path / "sweep.yaml").write_text(
        "tasks: [battle/3m]\nexplorations: [none, cmae]\nsettings: {steps: 1}"
    )
    with pytest.raises(SettingsError, match="only on the grid/ tasks"):
        demar.sweep(tmp_path / "sweep.yaml", out=tmp_path / "runs", progress=False)
    assert not (tmp_path / "runs").exists()


def test_a_run_that_ends_early_is_reported_as_finished(tmp_path):
    settings = {"env.args": {"size": 3}, "evaluation.stop_after": 1, "evaluation.every": 50, "steps": 20_000}
    result = demar.train("grid/room", explore="count", out=tmp_path, threads=1, progress=False, **settings)
    assert result.metrics[-1]["step"] < 20_000 and "stayed solved" in result.report.read_text()
    assert read_runs([tmp_path])[0].status == "finished"


def test_the_usual_count_has_none_of_our_aids():
    usual, strong = (resolve("grid/pass", None, {"explore": name}) for name in ("raw-count", "count"))
    assert (usual.population.centre, usual.population.fade, usual.replay.success_share) == (False, False, 0)
    assert (strong.population.centre, strong.population.fade, strong.replay.success_share) == (
        True,
        True,
        0.25,
    )


ENTRIES = {
    "grids": 6 * 12 * 5,
    "coverage": 6 * 8 * 5,
    "ablations": 2 * 4 * 5,
    "population_size": (6 + 2) * 5,
    "smac": 6 * 6 * 5,
    "battle": 6 * 6 * 5,
    "football": 3 * 6 * 5,
    "reduced/solving": 6 * 5,
    "reduced/coverage": 6 * 4 * 3,
    "reduced/battle": (4 * 2 + 2) * 3,
    "reduced/baselines": 2 * 12 * 3,
    "reduced/ablations": 2 * 4 * 3,
    "reduced/population_size": 4 * 3,
    "reduced/demar": 3 * 2 * 3,
}


def test_each_of_the_papers_sweeps_expands(tmp_path):
    listed = {
        path.relative_to(SWEEPS).with_suffix("").as_posix(): len(
            demar.sweep(path, out=tmp_path, list_only=True, progress=False).statuses
        )
        for path in SWEEPS.rglob("*.yaml")
    }
    assert listed == ENTRIES

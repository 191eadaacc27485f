"""How runs are found, grouped, aligned and scored."""

import json
import shutil

import numpy as np
import pytest

from demar.report.charts import comparison_chart
from demar.report.grouping import group
from demar.report.marl_eval import marl_eval_file
from demar.report.measures import MEASURES, Measure
from demar.report.runs import read_runs
from demar.report.scores import score_overall, score_task
from demar.report.statistics import STATISTICS
from demar_coordinator.run_folder import RunFolder
from demar_core.errors import DivergedError, RunFolderError, TaskError
from made_up_runs import rows_of, write_entry, write_run

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

DIVERGED, FAILED = (DivergedError("Not finite."), 250), (TaskError("It crashed."), 0)


@pytest.fixture
def add(tmp_path):
    def add(returns=(0,), columns=None, **settings):
        path = tmp_path / f"run{len(list(tmp_path.iterdir())):02}"
        usual = {"steps": 400, "evaluation.every": 100}
        return write_run(path, rows_of(returns, **columns or {}), **usual | settings)

    return add


def layout(*paths):
    return {
        task.name: {label: [run.seed for run in runs] for label, runs in task.variants.items()}
        for task in group(read_runs(paths))
    }


def scored(path, step=None, measures=None):
    measures = measures or list(MEASURES.values())
    return [score_task(task, measures, STATISTICS["mean"], step) for task in group(read_runs([path]))]


def values(scores, label, metric="return"):
    return [own.tolist() for own in scores.metrics[metric].outcomes[label].values.values()]


def test_labels_name_what_differs_and_agree_across_tasks(tmp_path, add):
    for task in ("mpe/simple_tag", "mpe/simple_world"):  # their presets for DEMAR differ
        shared = {"task": task, "learner.gamma": 0.9}
        add(**shared, seed=1)
        add(**shared, seed=0, steps=900, threads=2)
        add(**shared, method="qmix")
    add(**shared, learner={"regularizer": 0})
    add(**shared, explore="count")
    add(**shared, env={"args": {"noise": 0.5}, "reward_free": True})
    add(**shared, env={"args": {"noise": 0.5}, "noise": "uniform"})
    assert layout(tmp_path) == {
        "mpe/simple_tag": {"demar": [0, 1], "qmix": [0]},
        "mpe/simple_world": {
            "demar": [0, 1],
            "demar + count": [0],
            "demar learner.regularizer=0.0": [0],
            "qmix": [0],
        },
        "mpe/simple_world env.args.noise=0.5 env.noise=uniform": {"demar": [0]},
        "mpe/simple_world noise=0.5 reward_free=true": {"demar": [0]},
    }


def test_a_sweeps_label_never_merges_different_settings(tmp_path, add):
    add(label="ours", learner={"gamma": 0.5})
    add(label="base", method="qmix")
    add(label="base", method="vdn", seed=1)
    add(label="demar", learner={"hidden": 8})
    add(seed=1)
    assert layout(tmp_path)["toy"] == {
        "base method=qmix": [0],
        "base method=vdn": [1],
        "demar": [1],
        "demar learner.hidden=8": [0],
        "ours": [0],
    }


def test_an_entry_that_never_trained_joins_its_siblings(tmp_path):
    for size in (5, 6):
        write_run(tmp_path / f"{size}/seed0", rows_of([1]), label="a", env={"args": {"size": size}})
    write_entry(tmp_path / "6/seed1", "a", "toy", 1)
    write_entry(tmp_path / "other", "a", "other", 0)
    assert layout(tmp_path) == {"other": {"a": [0]}, "toy size=5": {"a": [0]}, "toy size=6": {"a": [0, 1]}}
    assert [list(scores.metrics) for scores in scored(tmp_path)] == [[], ["return"], ["return"]]


def test_a_run_counts_once_however_it_is_reached(tmp_path, add):
    run = add()
    (tmp_path / "link").symlink_to(run)
    (tmp_path / "loop").symlink_to(tmp_path)
    assert layout(run, run / ".." / run.name, tmp_path) == {"toy": {"demar": [0]}}
    shutil.copytree(run, tmp_path / "copy")
    with pytest.raises(RunFolderError, match=r"copy and .* have the same settings and seed"):
        layout(tmp_path)


def test_runs_meet_at_the_steps_where_evaluations_fell_due(tmp_path, add):
    add([1, 2, 3, 4], {"late": 0, "q_tot": [None, 5, 6, 7]})
    add([3, 4, 5, 6], {"late": 90, "q_tot": [1, 1, 2, 3]}, seed=1)
    add([0, 10, 0, 20, 0, 30, 0, 40, 0, 50], {"every": 50}, method="qmix", steps=500)
    [scores] = scored(tmp_path)
    assert scores.steps.tolist() == [100, 200, 300, 400, 500]
    np.testing.assert_equal(scores.metrics["return"].outcomes["demar"].curve[0], [2, 3, 4, 5, np.nan])
    np.testing.assert_equal(scores.metrics["q_tot"].outcomes["demar"].curve[0], [np.nan, 3, 4, 5, np.nan])
    assert [outcome.score[0] for outcome in scores.metrics["return"].outcomes.values()] == [5, 40]
    [early], [late] = scored(tmp_path, step=200), scored(tmp_path, step=10**9)
    assert [outcome.score[0] for outcome in early.metrics["return"].outcomes.values()] == [3, 20]
    assert (late.scored_step, late.held("demar"), late.held("qmix")) == (500, 2, 0)


def test_a_run_that_ended_badly_has_the_tasks_worst_value_from_then_on(tmp_path, add):
    add([-9, 1, 2, 3], {"q_tot": [1, -50, 2, 3], "success": [0.5] * 4})
    add([5, 99], {"q_tot": [4, 8], "success": [1, 1]}, method="qmix", failure=DIVERGED)
    add([], method="qmix", seed=1, failure=FAILED)
    add([1, np.nan, np.inf, 1], method="vdn")
    [scores] = scored(tmp_path)
    assert [run.status for run in scores.task.runs] == ["finished", "diverged", "failed", "finished"]
    assert values(scores, "qmix") == [[5, 99, -9, -9], [-9] * 4]
    assert values(scores, "qmix", "q_tot") == [[4, 8, 2**128 - 2**104, 2**128 - 2**104], [-50] * 4]
    assert values(scores, "qmix", "success") == [[1, 1, 0, 0], [0] * 4]
    assert values(scores, "vdn") == [[1, -9, -9, 1]]
    assert values(scores, "vdn", "success") == [[0] * 4]  # it never reported one
    assert comparison_chart(scores, "q_tot").log_limits == (-50, 8)
    [as_cost] = scored(tmp_path, measures=[Measure("return", "", kind="cost")])
    assert values(as_cost, "qmix")[0] == [5, 99, 99, 99]


def test_a_run_that_is_still_training_keeps_its_latest_value(tmp_path, add):
    add([1, 2, 3])
    with RunFolder(add([7], seed=1)).metrics.open("a") as file:
        file.write('{"step": 203, "ret')
    add([], seed=2)
    [scores] = scored(tmp_path)
    assert {run.status for run in scores.task.runs} == {"unfinished"}
    assert scores.scored_step == 303
    assert list(scores.metrics["return"].outcomes["demar"].scores.values()) == [3, 7]
    assert scores.held("demar") == 1


def test_scores_across_tasks_run_from_each_tasks_worst_to_its_best(tmp_path, add):
    add([-10, 30, 0, 20], task="a")
    add([0, 0, 0, 0], task="a", method="qmix")
    add([0, 0, 0, 0], task="a", method="vdn")
    add([100, 100, 100, 300], task="b")
    add([100, 200], task="b", method="qmix", failure=DIVERGED)
    overall = score_overall(scored(tmp_path), "return")
    assert {label: score[0] for label, score in overall.scores.items()} == {"demar": 0.875, "qmix": 0.125}
    assert overall.absent == ["vdn"]


def test_marl_eval_gets_even_data_under_names_that_it_can_use(tmp_path, add):
    for label, gamma in (("A, b", 0.5), ("a, B", 0.6)):
        shared = {"label": label, "learner.gamma": gamma}
        add([1, 2], {"q_tot": [None, 1], "success": [0, 1]}, task="mpe/x", steps=200, **shared)
        add([3, 4], {"q_tot": [1, 1], "success": [1, 1]}, task="mpe/y", failure=DIVERGED, **shared)
    data, uneven = marl_eval_file(scored(tmp_path))
    tasks = json.loads(data)["mpe"]
    assert not uneven
    assert list(tasks["mpe/x"]) == list(tasks["mpe/y"]) == ["A; b", "a; B-2"]
    assert tasks["mpe/y"]["A; b"] == {
        "run_1": {
            "step_1": {"step_count": 200, "return": [4], "success": [1]},
            "step_2": {"step_count": 400, "return": [3], "success": [0]},
            "absolute_metrics": {"return": [3], "success": [0]},
        }
    }
    add([1], task="mpe/x", seed=1, **shared)
    assert marl_eval_file(scored(tmp_path))[1] == ["mpe"]


def test_a_run_that_stopped_when_solved_does_not_hold_back_an_extended_comparison(add, tmp_path):
    add([1, 1], {"success": [1, 1]}, method="qmix", **{"evaluation.stop_after": 100})
    add(range(8), {"success": [0] * 8}, steps=800, **{"evaluation.stop_after": 100})
    [scores] = scored(tmp_path)
    outcomes = scores.metrics["return"].outcomes
    assert [list(outcomes[label].scores.values()) for label in ("qmix", "demar")] == [[1], [7]]
    assert outcomes["qmix"].curve[0, -1] == 1

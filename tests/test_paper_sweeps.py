"""The sweep files of the DEMAR paper's experiments expand to the paper's runs."""

from functools import cache
from pathlib import Path

import pytest

from demar.sweeps.entries import expand
from demar.sweeps.file import read_sweep
from demar_envs.builtin import BUILTIN_TASKS
from demar_envs.starcraft.tasks import SMAC_TASKS, SMACV2_TASKS

FOLDER = Path(__file__).parent.parent / "benchmarks/demar_paper"
TASKS = {
    *BUILTIN_TASKS,
    *(f"smac:{name}" for name in SMAC_TASKS),
    *(f"smacv2:{name}" for name in SMACV2_TASKS),
}

# Tasks, times methods or variants, times seeds.
RUNS = {
    "particles": 4 * 8 * 5,
    "noisy_smac": 8 * 8 * 6,
    "gaussian_smac": 4 * 2 * 6,
    "ablation_particles": 4 * 5,
    "ablation_smac": 2 * 4 * 6,
    "agents_smac": 4 * 6 * 6,
    "ensemble_sizes": 13 * 5,
    "agent_ensembles_smac": 4 * 5 * 6,
    "regularizer": 5 * 5,
    "baseline_grids_particles": 3 * 17 * 3,
    "baseline_grids_smac": 8 * 15 * 3,
    "mixers_particles": 3 * 4 * 5,
    "mixers_smac": 4 * 4 * 6,
    "noise_forms": 2 * 4 * 6,
    "smacv2": 15 * 3 * 3,
}


@cache
def entries(name):
    return expand(read_sweep(FOLDER / f"{name}.yaml", {}), FOLDER / "unused")


def numbers(name, task, label):
    learner = next(
        each for each in entries(name) if (each.task, each.label) == (task, label)
    ).settings.learner
    return learner.mixers, learner.mixer_subset, learner.agent_nets, learner.agent_subset, learner.regularizer


@pytest.mark.parametrize("name", sorted(path.stem for path in FOLDER.glob("*.yaml")))
def test_a_file_expands_to_known_tasks(name):
    assert len(entries(name)) == RUNS[name]
    assert {each.settings.task for each in entries(name)} <= TASKS


@pytest.mark.parametrize("name", [name for name in RUNS if name != "smacv2"])
def test_training_is_the_papers(name):
    for each in entries(name):
        settings, learner = each.settings, each.settings.learner
        assert (learner.optimizer, learner.learning_rate, learner.td_lambda) == ("rmsprop", 5e-4, 0)
        assert (learner.batch_size, learner.updates_per_episode, settings.actor.epsilon_steps) == (
            32,
            1,
            50_000,
        )
        sizes = settings.steps, learner.target_period, settings.env.timeout_is_terminal
        assert sizes == ((5e6, 800, False) if settings.task.startswith("mpe/") else (2.05e6, 200, True))
        assert (settings.env.noise != "none") == name.endswith("_smac") or name == "noise_forms"


@pytest.mark.parametrize("family", ["battle/", "smac:"])
def test_ensembles_are_those_of_the_papers_table(family):
    assert numbers("noisy_smac", f"{family}3s5z", "demar") == (10, 9, 1, 1, 0.001)
    assert numbers("ablation_smac", f"{family}5m_vs_6m", "demar, no-ensemble") == (1, 1, 1, 1, 0.002)
    assert numbers("ablation_smac", f"{family}5m_vs_6m", "demar, no-regularizer") == (3, 2, 1, 1, 0)

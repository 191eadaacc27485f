"""The learner gives the same results wherever it runs."""

import os
import subprocess
import sys
from copy import deepcopy
from pathlib import Path

import numpy as np
import pytest
import torch

from demar_core.errors import SettingsError
from demar_learner.devices import open_device
from demar_learner.learner import Learner
from learning import CPU, GRID, REAL, VDN, make_settings, random_episodes
from pretend_gpu import GPU, PretendGpu
from toy_parts import EXAMPLE_PARTS


def train_and_resume(spec, settings, device):
    rng, learner, bonuses = np.random.default_rng(0), Learner(spec, settings, device), []
    for _ in range(3):
        for _ in range(2):
            bonuses += [score.bonus for score in learner.ingest(random_episodes(spec, 4, rng, members=2))]
            learner.tick()
        state, segments = learner.snapshot()
        learner = Learner(spec, settings, device)
        learner.restore(deepcopy(state), segments)
    return [*bonuses, *learner.diagnostics().sums.values(), *learner.weights().scale]


@pytest.mark.parametrize(
    ("spec", "explore", "learner"),
    [
        (REAL, "population", {"agent_nets": 2, "td_lambda": 0.6}),
        (GRID, "population", {"agent": "mlp", "dueling": True, "double_q": False}),
        (GRID, "count", VDN | {"optimizer": "rmsprop"}),
        (REAL, "population", EXAMPLE_PARTS | {"agent_nets": 2}),
        (
            GRID,
            "none",
            {"agent": "toy_parts:Odd", "target_rule": "toy_parts:max_min", "bonus": "toy_parts:Counts"},
        ),
    ],
)
def test_the_gpu_path_mixes_no_devices_and_agrees_with_the_cpu(spec, explore, learner):
    env = {"normalize_observations": True, "normalize_rewards": True}
    settings = make_settings(
        2, explore=explore, env=env, learner=learner | {"target_period": 2}, replay={"capacity": 3}
    )
    with PretendGpu():
        on_gpu = train_and_resume(spec, settings, GPU)
    assert on_gpu == pytest.approx(train_and_resume(spec, settings, CPU), rel=1e-3)


def test_the_pretend_gpu_notices_mistakes():
    with PretendGpu():
        values = torch.ones(3, 2, device=GPU).max(1).values
        with pytest.raises(RuntimeError, match="both devices"):
            values + torch.ones(3)
        with pytest.raises(TypeError, match="as an array"):
            values.numpy()


@pytest.mark.parametrize("name", ["gpu", "cuda:x", "cuda:999"])
def test_a_device_that_is_not_there_is_refused(name):
    with pytest.raises(SettingsError, match=name):
        open_device(name)


TRAIN_ON_ONE_THEN_TWO_THREADS = """
import numpy as np, torch
from learning import CPU, GRID, REAL, make_settings, random_episode
from demar_learner.learner import Learner
from demar_networks.threads import cpu_threads

def train(threads, spec, members, agent):
    sizes = {"agent": agent, "hidden": 64, "mixer_width": 32, "hypernet_width": 64, "batch_size": 32}
    settings = make_settings(members, explore="population", learner=sizes | {"td_lambda": 0.6})
    with cpu_threads(threads):
        assert torch.get_num_threads() == threads
        learner, rng = Learner(spec, settings, CPU), np.random.default_rng(0)
        learner.ingest([random_episode(spec, 25, rng, i % members) for i in range(6)])
        for _ in range(3):
            learner.tick()
    return learner.values.weights

for case in ((REAL, 1, "gru"), (GRID, 3, "mlp")):
    assert torch.equal(train(1, *case), train(2, *case)), case
"""


def test_one_and_two_threads_give_identical_weights():
    # In a process of its own, because numba fixes its most threads on import, by default to the core count.
    env = os.environ | {"NUMBA_NUM_THREADS": "2", "OMP_WAIT_POLICY": "passive"}
    command = [sys.executable, "-c", TRAIN_ON_ONE_THEN_TWO_THREADS]
    subprocess.run(command, env=env, cwd=Path(__file__).parents[1], check=True, timeout=300)

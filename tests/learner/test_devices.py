"""The learner gives the same results wherever it runs."""

import gc
import os
import subprocess
import sys
from contextlib import nullcontext
from copy import deepcopy
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch

from demar_core.errors import DivergedError, SettingsError
from demar_learner.devices import open_device
from demar_learner.launching import repeats
from demar_learner.launching.graphs import Graphs, Recorder
from demar_learner.learner import Learner
from learning import CPU, GRID, IQL, REAL, VDN, make_settings, random_episode, random_episodes
from pretend_gpu import GPU, PretendGpu
from toy_parts import EXAMPLE_PARTS

needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")

METHODS = [
    (REAL, "population", {"agent_nets": 2, "td_lambda": 0.6}),
    (GRID, "population", {"agent": "mlp", "dueling": True, "double_q": False}),
    (GRID, "count", VDN | {"optimizer": "rmsprop"}),
    (REAL, "population", EXAMPLE_PARTS | {"agent_nets": 2}),
    (
        GRID,
        "none",
        {"agent": "toy_parts:Odd", "target_rule": "toy_parts:max_min", "bonus": "toy_parts:Counts"},
    ),
]
NOISE = {"noise": "gaussian", "noise_scale": 0.3}
VANILLA = {"objective": "vanilla", "constraint": "vanilla"}
BASELINES = [
    (REAL, "none", {"target_rule": "softmax", "wcu_weight": 0.75, "adaptive": True, "env": NOISE}),
    (
        GRID,
        "none",
        {"target_rule": "sub-avg", "mixer": "qatten", "env": NOISE | {"noise_form": "accumulated"}},
    ),
    (GRID, "count", IQL | {"target_rule": "mellowmax"}),
    *((spec, "population", VDN | {"population": VANILLA}) for spec in (GRID, REAL)),
    *((GRID, explore, VDN) for explore in ("eiti", "cds", "dvd")),
    *((REAL, explore, VDN) for explore in ("same", "emc", "cds")),  # the first includes rnd
    (GRID, "erl", VDN | {"population": {"size": 4}}),
]


def train(spec, explore, learner, device, fused=False, rounds=4, resume=True):
    """What a learner reports along the way, and its last weights. `learner` may hold two other sections."""
    learner = dict(learner)
    env = {"normalize_observations": True, "normalize_rewards": True} | learner.pop("env", {})
    settings = make_settings(
        2,
        fused=fused,
        explore=explore,
        env=env,
        population=learner.pop("population", {}),
        learner=learner | {"target_period": 2},
        replay={"capacity": 3},
    )
    rng, learner, bonuses = np.random.default_rng(0), Learner(spec, settings, device), []
    for done in range(1, 1 + rounds):
        bonuses += [score.bonus for score in learner.ingest(random_episodes(spec, 4, rng, members=2))]
        for _ in range(3):
            learner.tick()
        if resume and done % 2 == 0:
            state, segments = learner.snapshot()
            learner = Learner(spec, settings, device)
            learner.restore(deepcopy(state), segments)
    weights = learner.weights()
    diagnostics = learner.diagnostics(with_measures=True)
    figures = [*diagnostics.sums.values(), *diagnostics.measures.values()]
    return [*bonuses, *figures, *weights.scale], weights.agents


# Users' parts never enter a graph, so `fused` changes nothing for them on this GPU.
@pytest.mark.parametrize(
    ("spec", "explore", "learner", "fused"),
    [(*method, True) for method in METHODS] + [(*method, False) for method in METHODS[:3]],
)
def test_the_gpu_path_mixes_no_devices_and_agrees_with_the_cpu(spec, explore, learner, fused, monkeypatch):
    with PretendGpu(monkeypatch) as pretend:
        on_gpu, _ = train(spec, explore, learner, GPU, fused)
    assert on_gpu == pytest.approx(train(spec, explore, learner, CPU)[0], rel=1e-3)
    assert bool(pretend.replays) == fused or "target_rule" in learner


@pytest.mark.parametrize(("spec", "explore", "learner"), BASELINES)
def test_baselines_and_noise_fit_in_a_graph(spec, explore, learner, monkeypatch):
    learner = learner | {"agent": "mlp", "window": 1}  # so that every batch has the same size
    with PretendGpu(monkeypatch) as pretend:
        on_gpu, _ = train(spec, explore, learner, GPU, fused=True, rounds=1)
    assert pretend.replays and on_gpu == pytest.approx(
        train(spec, explore, learner, CPU, rounds=1)[0], rel=1e-4
    )


@pytest.mark.parametrize(("spec", "explore", "learner"), METHODS[:3] + BASELINES)
def test_a_cpus_recordings_change_no_bit(spec, explore, learner, monkeypatch):
    repeated, call = [], repeats.Recording.__call__
    monkeypatch.setattr(repeats.Recording, "__call__", lambda self: repeated.append(call(self)))
    results = []
    for sightings in (10**9, 1):
        monkeypatch.setattr(repeats, "SIGHTINGS", sightings)
        results.append(train(spec, explore, learner, CPU, resume=False))
    (direct, direct_weights), (recorded, recorded_weights) = results
    assert len(repeated) >= 6 and recorded == direct and np.array_equal(recorded_weights, direct_weights)


def test_a_cpu_keeps_only_common_small_and_current_recordings(monkeypatch):
    for name, value in (("SIGHTINGS", 2), ("MOST_BYTES", 100), ("_LARGEST_BYTES", 80)):
        monkeypatch.setattr(repeats, name, value)
    storage, total, direct = [torch.zeros(1)], torch.zeros(1, dtype=torch.float64), []

    def work(values):
        direct.append(len(values))
        total.add_((values * 2).sum())

    launch, sizes = repeats.Repeats(work, lambda: storage), [1, 1, 1, 20, 20, 20, 5, 5, 1, 5, 6, 6, 6, 5, 5]
    for number, size in enumerate(sizes):
        launch({"values": np.full(size, float(number))})
    assert total.item() == sum(2 * number * size for number, size in enumerate(sizes))
    assert direct == [1, 1, 20, 20, 20, 5, 5, 6, 6, 5, 5]  # 20 is too large, and 6 displaces 1 and 5
    storage.append(torch.zeros(1))
    launch({"values": np.zeros(6)})
    assert direct[-1] == 6


@needs_gpu
@pytest.mark.parametrize(("spec", "explore", "learner"), METHODS + BASELINES)
@pytest.mark.parametrize("fused", [False, True])
def test_a_real_gpu_agrees_with_the_cpu_and_resumes_exactly(spec, explore, learner, fused):
    assert train(spec, explore, learner, GPU, fused)[0] == pytest.approx(
        train(spec, explore, learner, CPU)[0], rel=1e-3
    )
    resumed, unbroken = (train(spec, explore, learner, GPU, fused, 30, resume)[1] for resume in (True, False))
    np.testing.assert_array_equal(resumed, unbroken)


@pytest.mark.parametrize("asked", ["weights", "diagnostics", "snapshot"])
@pytest.mark.parametrize("device", [CPU, GPU])
def test_nothing_leaves_a_learner_after_a_loss_that_was_not_finite(asked, device, monkeypatch):
    rng = np.random.default_rng(0)
    with nullcontext() if torch.cuda.is_available() else PretendGpu(monkeypatch):
        learner = Learner(REAL, make_settings(fused=True), device)
        learner.ingest([replace(random_episode(REAL, 2, rng), rewards=np.float32([0, 1e30]))])
        learner.tick()
        with pytest.raises(DivergedError, match="loss or its gradient is not finite"):
            getattr(learner, asked)()


def test_graphs_are_recorded_for_each_size_and_again_when_their_storage_moves(monkeypatch):
    calls, storage = [], [torch.zeros(2)]
    with PretendGpu(monkeypatch) as pretend:
        launch = Graphs(lambda values, times: calls.append(values * times), GPU, lambda: storage)
        replays = []
        for values, times, moves in [([1], 2, 0), ([2], 2, 0), ([3, 4], 2, 0), ([5], 3, 0), ([6], 2, 1)]:
            storage += [torch.zeros(2)] * moves
            launch({"values": np.array(values), "times": times})
            replays.append(pretend.replays)
    assert [call.tolist() for call in calls] == [[2], [4], [6, 8], [15], [12]]
    assert replays == [0, 1, 1, 1, 1]
    padded = [launch.round_up(size, 1)[0] for size in range(1, 4097)]
    assert all(size <= to < 1.25 * size for size, to in enumerate(padded, 1)) and len(set(padded)) < 50


def test_no_garbage_is_collected_while_a_graph_is_recorded(monkeypatch):
    collecting = []
    monkeypatch.setattr(torch.cuda, "graph_pool_handle", lambda: None)
    monkeypatch.setattr(Recorder, "record", lambda self, work: work())
    Graphs(lambda values: collecting.append(gc.isenabled()), CPU, list)({"values": np.ones(1)})
    assert collecting == [True, False] and gc.isenabled()


def test_the_pretend_gpu_notices_mistakes(monkeypatch):
    with PretendGpu(monkeypatch) as pretend:
        values = torch.ones(3, 2, device=GPU).max(1).values
        with pytest.raises(RuntimeError, match="both devices"):
            values + torch.ones(3)
        with pytest.raises(TypeError, match="as an array"):
            values.numpy()
        with pytest.raises(RuntimeError, match="a graph cannot"):
            pretend.record(lambda: float(values[0]))()


@pytest.mark.parametrize("name", ["gpu", "cuda:x", "cuda:999"])
def test_a_device_that_is_not_there_is_refused(name):
    with pytest.raises(SettingsError, match=name):
        open_device(name)


def test_a_gpu_without_a_c_compiler_is_refused(monkeypatch, tmp_path):
    monkeypatch.setattr(torch.version, "cuda", "13.0")
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("CC", raising=False)
    with pytest.raises(SettingsError, match="C compiler"):
        open_device("cuda", fused=True)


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

"""The benchmark's two sides do the same work."""

from copy import deepcopy
from dataclasses import replace
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest
import torch

from demar_networks.parameters import split
from learning import CPU, loss_and_gradient, make_batch, make_values, whole


@pytest.fixture
def update(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "benchmarks")
    return import_module("update")


def load(modules, row, ensembles):
    """Copy one member's row of parameters into the baseline's modules."""
    ours = {}
    for (layout, _), flat in zip(ensembles, split(row, ensembles), strict=True):
        ours |= {name: (weight[0, 0].T, bias[0, 0]) for name, (weight, bias) in layout.layers(flat).items()}
    agent, mixer = modules["agent"], modules["mixer"]
    firsts = [mixer.w1[0], mixer.w2[0], mixer.b2[0]]
    sizes = [linear.out_features for linear in firsts]
    sources = dict(
        zip(firsts, zip(*(part.split(sizes) for part in ours["hidden"]), strict=True), strict=True)
    )
    sources |= {agent.input: ours["input"], agent.head: ours["head"], mixer.b1: ours["b1"]}
    sources |= {mixer.w1[2]: ours["w1"], mixer.w2[2]: ours["w2"], mixer.b2[2]: ours["b2"]}
    for linear, (weight, bias) in sources.items():
        linear.load_state_dict({"weight": weight, "bias": bias})
    names = ("weight_ih", "bias_ih", "weight_hh", "bias_hh")
    agent.cell.load_state_dict(dict(zip(names, (*ours["gru_input"], *ours["gru_state"]), strict=True)))


@pytest.mark.parametrize("name", ["particle", "battle"])
def test_the_baseline_computes_our_loss_and_gradients(update, name):
    spec, settings = replace(update.WORKLOADS[name], episode_steps=6), update.qmix()
    episodes = update.random_episodes(spec, 4)
    values = make_values(spec, settings)
    baseline = update.StepwiseLearner(spec, settings.learner, episodes, CPU)
    load(baseline.online, values.weights, values.ensembles)
    load(baseline.target, values.target, values.ensembles)

    loss, gradient = loss_and_gradient(values, make_batch(whole(episodes)))
    theirs = baseline.loss(np.arange(4))
    assert loss.item() == pytest.approx(theirs.item(), rel=1e-4)
    ours = deepcopy(baseline.online)
    load(ours, gradient, values.ensembles)
    slopes = torch.autograd.grad(theirs, list(baseline.online.parameters()))
    for actual, wanted in zip(ours.parameters(), slopes, strict=True):
        assert (actual - wanted).norm() < 1e-3 * wanted.norm()

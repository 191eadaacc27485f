"""The benchmark's two sides do the same work."""

import json
from copy import deepcopy
from dataclasses import replace

import numpy as np
import pytest
import torch
from typer.testing import CliRunner

from demar.bench.stepwise import StepwiseLearner
from demar.bench.suite import BATTLE, PARTICLE
from demar.bench.updates import random_episodes
from demar.cli import app
from demar.resolve import resolve
from demar_networks.parameters import split
from learning import CPU, loss_and_gradient, make_batch, make_values, whole


def load(modules, row, ensembles):
    """Copy one member's row of parameters into the baseline's modules."""
    for copy, (agent, mixer) in enumerate(zip(modules.agents, modules.mixers, strict=True)):
        ours = {}
        for (layout, _), flat in zip(ensembles, split(row, ensembles), strict=True):
            ours |= {name: (w[0, copy].T, b[0, copy]) for name, (w, b) in layout.layers(flat).items()}
        load_pair(agent, mixer, ours)


def load_pair(agent, mixer, ours):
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


@pytest.mark.parametrize(("spec", "copies", "regularizer"), [(PARTICLE, 2, 0.05), (BATTLE, 1, 0)])
def test_the_baseline_computes_our_loss_and_gradients(spec, copies, regularizer):
    learner = dict.fromkeys(("agent_nets", "agent_subset", "mixers", "mixer_subset"), copies)
    settings = resolve("any", None, {"learner": learner | {"regularizer": regularizer, "td_lambda": 0}})
    spec = replace(spec, episode_steps=6)
    episodes = random_episodes(spec, 4)
    values = make_values(spec, settings)
    baseline = StepwiseLearner(spec, settings.learner, episodes, CPU)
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


def test_the_command_gives_a_table_and_json(monkeypatch):
    monkeypatch.setattr("demar.bench.updates._ROUND_SECONDS", 0.001)
    monkeypatch.setattr("demar.bench.suite.Machine.steps", lambda *_: 1600)
    result = CliRunner().invoke(app, ["bench", "particle", "light-training", "threads=1", "--rounds", "1"])
    ours, stepwise, training = json.loads(result.stdout)["results"]
    assert stepwise["speed_up"] == stepwise["median"] / ours["median"]
    assert (training["unit"], len(training["rounds"])) == ("steps/s", 1)
    assert f"{stepwise['median']:.2f} ms" in result.stderr


@pytest.mark.parametrize(("word", "advice"), [("batle", "Did you mean 'battle'"), ("seed=1", "only device")])
def test_the_command_refuses_a_mistake(word, advice):
    assert advice in CliRunner().invoke(app, ["bench", word]).output

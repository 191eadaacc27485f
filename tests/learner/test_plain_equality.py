"""The tuned update equals the plain one, in loss and in every gradient, with every set of kernels."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from demar_core.entities import EntityLayout, blocks
from demar_core.task import Features, TaskSpec
from demar_networks.kernels import cpu, gpu, portable
from learning import (
    CPU,
    GRID,
    IQL,
    QMIX,
    REAL,
    TRITON_DEVICE,
    VDN,
    layers_of,
    make_batch,
    make_settings,
    make_values,
    random_episode,
    whole,
)
from plain_update import plain_loss, unpack


def plain_answers(spec, settings, values, stretches, subsets):
    """Losses [M], mean Q_tot [M] and gradients [M, P]; zeros for a member without a batch."""
    weights = values.weights.double().requires_grad_()
    figures = torch.zeros(2, len(weights), dtype=torch.float64)
    for member, own in enumerate(stretches):
        if own:
            copies = unpack(values.target[member].double(), values.ensembles)
            if values.past:
                layout = values.mixer.layout
                rings = values.past.copies[member].double().flatten(1)
                copies[1] = [unpack(ring, [(layout, settings.past_mixers)])[0] for ring in rings]
            drawn = [[kind[k] for k in subset[member]] for kind, subset in zip(copies, subsets, strict=True)]
            loss, q_tot = plain_loss(spec, settings, unpack(weights[member], values.ensembles), drawn, own)
            loss.backward()
            figures[0, member], figures[1, member] = loss.item(), q_tot
    return *figures, weights.grad


def assert_equals_plain(spec, learner, stretches, rng, interpret=False):
    """Triton's interpreter is slow, so without a GPU its kernels run only if asked to `interpret`."""
    settings = make_settings(len(stretches), learner=learner)
    learner = settings.learner
    subsets = [
        np.array([rng.permutation(ensemble)[:size] for _ in stretches])
        for ensemble, size in (
            (learner.agent_nets, learner.agent_subset),
            (learner.mixers, learner.mixer_subset),
        )
    ]
    loss, q_tot, gradient = plain_answers(spec, learner, make_values(spec, settings), stretches, subsets)
    contenders = [(portable, CPU), (cpu, CPU)]
    if interpret or TRITON_DEVICE != CPU:
        contenders.append((gpu, TRITON_DEVICE))
    for kernels, device in contenders:
        values, batch = make_values(spec, settings, kernels, device), make_batch(*stretches, device=device)
        our_loss, our_q_tot = values.loss(batch, batch["rewards"], *subsets)
        values.optimizer.differentiate(our_loss.sum())
        np.testing.assert_allclose(our_loss.detach().cpu(), loss, rtol=5e-5, err_msg=kernels.__name__)
        np.testing.assert_allclose(our_q_tot.cpu(), q_tot, rtol=5e-5, atol=5e-6, err_msg=kernels.__name__)
        for ours, plain in zip(
            layers_of(values, values.optimizer.gradient.cpu()), layers_of(values, gradient), strict=True
        ):
            for name in plain:
                for actual, wanted in zip(ours[name], plain[name], strict=True):
                    tolerance = 1e-4 * wanted.abs().max().item() + 1e-7
                    np.testing.assert_allclose(
                        actual, wanted, 0, tolerance, err_msg=f"{kernels.__name__} {name}"
                    )


def draw_case(rng):
    def pick(*choices):
        return choices[rng.integers(len(choices))]

    def features():
        size = pick(1, 3, 9, 18)
        return Features(size, pick(None, tuple(rng.integers(1, 6, size).tolist())))

    spec = TaskSpec(
        pick(1, 2, 3, 5), pick(1, 2, 5, 17), features(), features(), pick(1, 4, 11), pick(False, True)
    )
    agent_nets, mixers = pick(1, 2, 3), pick(1, 2, 4)
    learner = {
        "agent": pick("gru", "mlp"),
        "hidden": pick(1, 7, 16, 21, 32, 50, 64),
        "dueling": pick(False, True),
        "last_action": pick(False, True),
        "agent_nets": agent_nets,
        "agent_subset": pick(*range(1, agent_nets + 1)),
        "mixer_width": pick(1, 5, 16, 35),
        "hypernet_width": pick(1, 11, 32, 41),
        "mixers": mixers,
        "mixer_subset": pick(*range(1, mixers + 1)),
        "regularizer": pick(0.0, 0.05, 0.5),
        "gamma": pick(0.6, 0.99, 1.0),
        "td_lambda": pick(0.0, 0.3, 0.8, 1.0),
        "double_q": pick(False, True),
    } | pick({}, {}, {}, QMIX, VDN)

    def stretch():
        steps = pick(*range(1, spec.episode_steps + 1))
        start, end = sorted(rng.choice(steps + 1, 2, replace=False))
        window = range(steps) if learner["agent"] == "gru" else pick(range(steps), range(start, end))
        return random_episode(spec, steps, rng, terminated=pick(False, True)), window

    # A member with no stretches is still warming up.
    counts = rng.permutation(pick([1], [4], [3, 3], [2, 0], [3, 1, 0]))
    return spec, learner, [[stretch() for _ in range(count)] for count in counts]


@pytest.mark.parametrize("seed", range(80))
def test_random_settings_sizes_lengths_and_masks(seed):
    rng = np.random.default_rng(seed)
    assert_equals_plain(*draw_case(rng), rng)


UNITS = replace(
    REAL,
    state=Features(9),
    entities=EntityLayout({}, blocks(other=(1, ("a",)), allies=(3, ("x", "y")), enemies=(1, ("x", "y")))),
)
ENSEMBLES = {"agent_nets": 3, "agent_subset": 2, "regularizer": 0.3, "td_lambda": 0.5}
SOFTMAX = {"target_rule": "softmax", "softmax_beta": 2.0}
MELLOWMAX = {"target_rule": "mellowmax", "mellowmax_alpha": 3.0, "mellowmax_omega": 2.0}
SUB_AVG = {"target_rule": "sub-avg", "past_mixers": 4, "double_q": False}


@pytest.mark.parametrize(
    ("spec", "learner"),
    [
        (REAL, IQL | {"td_lambda": 0.7}),
        (GRID, IQL | MELLOWMAX),
        (REAL, QMIX | {"mixers": 2, "mixer_subset": 2, "wcu_weight": 0.75}),
        (REAL, ENSEMBLES | SOFTMAX),
        (GRID, QMIX | SOFTMAX | {"double_q": False}),
        (REAL, VDN | SOFTMAX),
        (REAL, ENSEMBLES | MELLOWMAX),
        (REAL, ENSEMBLES | SUB_AVG),
        (GRID, SOFTMAX | {"mixer": "linear", "regularizer": 0.3, "wcu_weight": 0.4}),
        (UNITS, {"mixer": "qatten", "regularizer": 0.3}),
        (GRID, SUB_AVG | {"mixer": "qatten", "attention_heads": 2}),
    ],
)
def test_every_target_rule_loss_and_mixer(spec, learner):
    rng = np.random.default_rng(0)
    lengths = [[3, 1], [2]]
    stretches = [whole(random_episode(spec, n, rng, terminated=n == 2) for n in own) for own in lengths]
    assert_equals_plain(spec, learner | {"agent": "mlp"}, stretches, rng)


@pytest.mark.parametrize(
    ("features", "learner", "episodes"),
    [
        (Features(19), QMIX | {"hidden": 64, "mixer_width": 32, "hypernet_width": 64}, [43]),
        (Features(7), {"hidden": 37, "agent_nets": 2, "mixers": 2, "td_lambda": 0.7}, [27, 11]),
        (Features(3, (9, 2, 5)), {"agent": "mlp", "hidden": 45, "dueling": True, "mixers": 2}, [29, 0]),
    ],
)
def test_batches_that_the_kernels_cut_into_pieces_and_blocks(features, learner, episodes):
    rng = np.random.default_rng(0)
    spec = TaskSpec(5, 6, features, features, 22, shared_view=features.levels is not None)
    stretches = [
        whole(random_episode(spec, rng.integers(8, 23), rng, terminated=i % 2 == 0) for i in range(count))
        for count in episodes
    ]
    assert_equals_plain(spec, learner, stretches, rng)


@pytest.mark.parametrize(
    ("features", "learner", "steps"),
    [
        (Features(3), {"hidden": 5, "agent_nets": 2, "mixers": 2, "mixer_subset": 1}, [[2, 1], [1]]),
        (Features(2, (70, 3)), VDN | {"agent": "mlp", "hidden": 70, "dueling": True}, [[34, 31]]),
        (Features(3), VDN | {"hidden": 130}, [[2, 1]]),
    ],
    ids=["ensembles", "several tiles and chunks", "a GRU too wide for registers"],
)
def test_triton_kernels(features, learner, steps):
    rng, spec = np.random.default_rng(0), TaskSpec(2, 3, features, features, 34)
    stretches = [whole(random_episode(spec, length, rng) for length in own) for own in steps]
    assert_equals_plain(spec, learner, stretches, rng, interpret=True)

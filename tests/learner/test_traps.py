"""Mistakes that value-mixing learners are known for, each with a case that exposes it."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from demar_learner.batch import BLANK_ROW
from demar_learner.launching import on_device
from demar_learner.learner import Learner
from demar_learner.losses import blended
from demar_learner.scenes import scenes
from demar_learner.targets import lambda_returns, mean_below_mean, soft_mellowmax
from demar_networks.kernels import cpu, portable
from demar_networks.parameters import split
from learning import (
    CPU,
    GRID,
    IQL,
    QMIX,
    REAL,
    VDN,
    layers_of,
    loss_and_gradient,
    make_batch,
    make_settings,
    make_values,
    random_episode,
    random_episodes,
    whole,
)

SOLO = replace(REAL, agents=1, actions=3)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def batch(rng):
    return make_batch(whole(random_episodes(REAL, 4, rng)))


def target_of(online, targets, legal=(True, True, True), terminated=False, **learner):
    """y for one step of one agent, with reward 1, gamma 0.5 and a row of constant Q-values per network."""
    sizes = {"agent_nets": len(targets), "agent_subset": len(targets), "gamma": 0.5}
    values = make_values(SOLO, make_settings(learner=VDN | sizes | learner))
    for rows, table in ((values.weights, online), (values.target, targets)):
        layers_of(values, rows.zero_())[0]["head"].bias[0] = torch.tensor(table)
    episode = random_episode(SOLO, 1, np.random.default_rng(0), terminated=terminated)
    episode.actions[:], episode.rewards[:], episode.legal[:] = 0, 1, legal
    loss, _ = loss_and_gradient(values, make_batch(whole([episode])))
    assert all(row[0] == 0 for row in online)  # so the loss is y squared
    return pytest.approx(loss.sqrt().item())


def test_ensemble_path_does_not_drift_from_qmix_when_its_copies_are_equal(batch):
    single = make_values(REAL, make_settings(learner=QMIX))
    many = make_values(REAL, make_settings(learner={"agent_nets": 2, "mixers": 3, "regularizer": 0}))
    for source, rows in ((single.weights, many.weights), (single.target, many.target)):
        for network, copies in zip(split(source, single.ensembles), split(rows, many.ensembles), strict=True):
            copies[:] = network
    (loss, gradient), (wanted_loss, wanted) = loss_and_gradient(many, batch), loss_and_gradient(single, batch)
    torch.testing.assert_close(loss, wanted_loss)
    torch.testing.assert_close(
        torch.cat([part.sum(1) for part in split(gradient, many.ensembles)], 1), wanted
    )


def test_no_identical_members_and_every_network_gets_a_gradient(rng):
    values = make_values(REAL, make_settings(2, learner={"agent_nets": 3, "mixers": 3}))
    stretches = whole(random_episodes(REAL, 4, rng))
    batch = make_batch(stretches, stretches)
    inputs = values.agent.inputs(batch["obs"], batch.last_actions)
    q, _ = values.agent(values.agent_layers, inputs, batch.sequences)
    scene, _ = scenes(batch, values.agent.encoder, values.state_encoder)
    q_tot, _ = values.mixer(
        values.mixer_layers, torch.ones(q[:, 0].shape), batch["actions"].long() * 0, scene
    )
    for outputs in (q, q_tot):
        assert torch.pdist(outputs.detach().reshape(6, -1)).min() > 0.1
    _, gradient = loss_and_gradient(values, batch, [[0], [1]], [[0, 1], [1, 2]])
    for layers in layers_of(values, gradient):
        assert all(layer.weight.flatten(2).any(2).all() for layer in layers.values())


def test_min_and_argmax_are_not_misordered():
    # The online mean prefers action 2, the targets' minimum action 1, and their maximum and mean action 0.
    online, targets = [[0.0, 3.0, 2.0], [0.0, -2.0, 2.0]], [[2.0, 8.0, 6.0], [30.0, 10.0, 4.0]]
    assert target_of(online, targets, double_q=True) == 1 + 0.5 * 4
    assert target_of(online, targets, double_q=False) == 1 + 0.5 * 8


def test_subsets_are_drawn_without_replacement(batch):
    values = make_values(REAL, make_settings(learner={"agent_nets": 3, "agent_subset": 3, "mixer_subset": 3}))
    full, _ = loss_and_gradient(values, batch)
    before = values.weights.clone()
    for _ in range(20):
        values.weights.copy_(before)
        plan = on_device(values.plan(np.ones(1, bool)), CPU)
        assert values.update(batch, batch["rewards"], **plan)[0].numpy() == pytest.approx(full.numpy())


@pytest.mark.parametrize("generated", [1.0, -1.0])
@pytest.mark.parametrize(
    ("mixer", "outputs", "rho"),
    [("qmix", ("w1", "b1", "w2", "b2"), 161), ("linear", ("w", "b"), 3 + 1), ("qatten", ("u", "b"), 4 + 1)],
)
def test_rho_is_the_sum_over_generated_weights_not_over_parameters(batch, generated, mixer, outputs, rho):
    def loss(regularizer):
        learner = {"mixer": mixer, "mixer_width": 32, "regularizer": regularizer}
        values = make_values(REAL, make_settings(learner=learner))
        values.target.zero_()
        mixers = layers_of(values, values.weights)[1]
        for name in outputs:
            mixers[name].weight.zero_()
            mixers[name].bias.fill_(generated)
        return loss_and_gradient(values, batch)[0].item()

    assert loss(2.0) - loss(0.0) == pytest.approx(2 * rho, rel=1e-4)


@pytest.mark.parametrize(
    ("kernels", "learner"),
    [
        (cpu, {}),
        (portable, {}),
        (cpu, IQL),
        (cpu, {"target_rule": "softmax", "wcu_weight": 0.75}),
        (cpu, {"target_rule": "mellowmax", "mixer": "qatten"}),
        (cpu, {"target_rule": "sub-avg", "mixer": "linear"}),
    ],
)
def test_padding_does_not_leak(rng, kernels, learner):
    values = make_values(REAL, make_settings(2, learner=learner | {"td_lambda": 0.8}), kernels)
    short, long = whole(random_episodes(REAL, 2, rng)), whole(random_episodes(REAL, 9, rng))
    wanted_loss, wanted = loss_and_gradient(values, make_batch(short, short))
    padded = make_batch(short, long)
    is_padding = padded.rows == BLANK_ROW
    assert is_padding[0].sum() > 10
    padded["obs"][is_padding] = padded["state"][is_padding] = padded["rewards"][~padded.is_step] = 1e3
    loss, gradient = loss_and_gradient(values, padded)
    torch.testing.assert_close((loss[0], gradient[0]), (wanted_loss[0], wanted[0]))


@pytest.mark.parametrize(
    ("learner", "value"),
    [
        ({"double_q": True}, 4),
        ({"double_q": False}, 4),
        ({"mixer": "none"}, 4),
        ({"target_rule": "softmax", "softmax_beta": np.log(3)}, (2 + 3 * 4) / 4),
        ({"target_rule": "mellowmax", "mellowmax_alpha": 0, "mellowmax_omega": np.log(2)}, np.log2(20 / 2)),
    ],
)
def test_unavailable_actions_never_reach_a_target(learner, value):
    y = target_of([[0.0, 1e30, 1.0]], [[2.0, 1e30, 4.0]], (True, False, True), **learner)
    assert y == 1 + 0.5 * value


@pytest.mark.parametrize("shift", [0.0, 1e4])
def test_sm2_does_not_overflow(shift):
    value = soft_mellowmax(torch.tensor([1.0, 2, 3]) + shift, torch.ones(3, dtype=torch.bool), 1.0, 0.5)
    assert value.item() - shift == pytest.approx(2.66741, abs=1e-3 if shift else 1e-5)


def test_sub_avg_keeps_what_is_strictly_below_the_mean_and_never_divides_by_zero():
    copies = torch.tensor([[0.0, 1, 3, 8], [7, 7, 7, 7], [0.1, 0.1, 0.1, 0.1]])
    assert mean_below_mean(copies).tolist() == pytest.approx([0.5, 7, 0.1])


def test_sub_avg_replaces_each_members_oldest_copy_and_resumes_with_them_all(rng):
    settings = make_settings(2, learner={"target_rule": "sub-avg", "target_period": 2})
    learner = Learner(REAL, settings, CPU)
    wanted = [[mixers.clone()] * 3 for mixers in split(learner.values.weights, learner.values.ensembles)[1]]
    for tick in range(1, 10):
        learner.ingest([random_episode(REAL, 2, rng, member=int(tick > 3))])
        learner.tick()
        if tick == 6:
            state, segments = learner.snapshot()
            learner = Learner(REAL, settings, CPU)
            learner.restore(state, segments)
        mixers = split(learner.values.weights, learner.values.ensembles)[1]
        for member, copies_at in enumerate([(2, 4, 6, 8), (5, 7, 9)]):
            if tick in copies_at:
                wanted[member] = [*wanted[member][1:], mixers[member].clone()]
            kept = learner.values.past.copies[member].sort(1).values
            assert torch.equal(kept, torch.stack(wanted[member], 1).sort(1).values)


def test_a_wcu_term_gives_the_other_mixer_no_gradient():
    q_tot = torch.tensor([[[4.0], [8.0]]], requires_grad=True)
    estimates = blended(q_tot, 0.75)
    assert estimates.flatten().tolist() == [5, 7]
    assert torch.autograd.grad(estimates[0, 0, 0], q_tot)[0].flatten().tolist() == [0.75, 0]


@pytest.mark.parametrize("td_lambda", [0.0, 0.7])
def test_truncation_is_not_taken_for_a_terminal_state(td_lambda):
    tables = [[0.0, 0.0, 1.0]], [[0.0, 0.0, 6.0]]
    assert target_of(*tables, terminated=False, td_lambda=td_lambda) == 1 + 0.5 * 6
    assert target_of(*tables, terminated=True, td_lambda=td_lambda) == 1


@pytest.mark.parametrize("episodes_per_round", [1, 5])
def test_target_period_counts_each_members_own_updates(rng, episodes_per_round):
    learner = Learner(REAL, make_settings(2, learner={"target_period": 3}), CPU)
    values, wanted = learner.values, learner.values.weights.clone()
    for tick in range(1, 12):
        learner.ingest(random_episodes(REAL, episodes_per_round, rng))
        if tick == 3:
            learner.ingest([random_episode(REAL, 3, rng, member=1)])
        learner.tick()
        for member, copies_at in enumerate([(3, 6, 9), (5, 8, 11)]):
            if tick in copies_at:
                wanted[member] = values.weights[member]
        assert torch.equal(values.target, wanted)


@pytest.mark.parametrize("spec", [REAL, GRID])
def test_nothing_is_changed_in_place_in_replay(rng, spec):
    env = {"normalize_observations": True, "normalize_rewards": True}
    learner = Learner(spec, make_settings(2, explore="population", env=env, learner={"reward_scale": 3}), CPU)
    episodes = random_episodes(spec, 6, rng, members=2)
    played = {name: np.concatenate([getattr(e, name) for e in episodes]) for name in ("obs", "state")}
    played["rewards"] = np.concatenate([[*episode.rewards, 0] for episode in episodes])
    learner.ingest(episodes)
    rows = slice(BLANK_ROW + 1, BLANK_ROW + 1 + len(played["obs"]))
    before = {name: column[rows].numpy().copy() for name, column in learner.mirror.columns.items()}
    for _ in range(3):
        learner.tick()
    for name, wanted in (before | played).items():
        np.testing.assert_array_equal(learner.mirror.columns[name][rows], wanted)


@pytest.mark.parametrize("kernels", [cpu, portable])
def test_monotonicity_is_not_lost(rng, kernels):
    q, w1, b1, w2, b2 = (
        torch.from_numpy(rng.standard_normal((1, 1, 50, size), np.float32)) for size in (3, 3 * 5, 5, 5, 1)
    )
    total, _ = kernels.mix(q.requires_grad_()[0], w1, b1, w2, b2)
    (sensitivity,) = torch.autograd.grad(total.sum(), q)
    first = w1.abs().unflatten(3, (3, 5))
    elu_slope = ((q[..., None] * first).sum(3) + b1).clamp(max=0).exp()
    assert (sensitivity >= 0).all()
    torch.testing.assert_close(sensitivity, (first * (w2.abs() * elu_slope)[:, :, :, None]).sum(4))


def test_td_lambda_boundaries_at_mixed_lengths():
    # Three steps cut short, two steps that terminate, one step cut short, and a row of padding.
    is_step = torch.tensor([[1, 1, 1, 0, 1, 1, 0, 1, 0, 0]]).bool()
    terminal = torch.tensor([[0, 0, 0, 0, 0, 1, 0, 0, 0, 0]]).bool()
    rewards = torch.tensor([[1.0, 2, 3, 99, 4, 5, 99, 6, 99, 99]])
    values = torch.tensor([[99.0, 10, 20, 40, 99, 60, 99, 99, 80, 99]])

    def returns(td_lambda):
        return lambda_returns(rewards, values, terminal, is_step, 0.5, td_lambda, 4)[is_step].tolist()

    assert returns(0.0) == [1 + 10 / 2, 2 + 20 / 2, 3 + 40 / 2, 4 + 60 / 2, 5, 6 + 80 / 2]
    assert returns(1.0) == [
        1 + 2 / 2 + 3 / 4 + 40 / 8,
        2 + 3 / 2 + 40 / 4,
        3 + 40 / 2,
        4 + 5 / 2,
        5,
        6 + 80 / 2,
    ]

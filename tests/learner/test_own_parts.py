"""Users' parts inside the learner. Twins of the built-in parts must give the same losses and gradients."""

from copy import deepcopy

import numpy as np
import pytest
import torch

import toy_parts
from demar_learner.learner import Learner
from demar_networks.building import sizes_of
from demar_networks.parameters import split
from demar_networks.team import Teams
from learning import (
    CPU,
    GRID,
    REAL,
    VDN,
    loss_and_gradient,
    make_batch,
    make_settings,
    make_values,
    random_episode,
    random_episodes,
    whole,
)

ENSEMBLES = {"agent_nets": 3, "agent_subset": 2, "mixers": 3, "regularizer": 0.05, "td_lambda": 0.7}
SUBSETS = np.array([[[0, 2], [1, 0], [2, 1]], [[1, 2], [0, 1], [2, 0]]])


def twin_rows(values, rows, twin):
    """`rows` of built-in networks, laid out for `twin`, whose modules list the same layers in order."""
    result = torch.zeros_like(twin.weights)
    sources = zip(values.ensembles, split(rows, values.ensembles), strict=True)
    for ((ours, _), source), (theirs, _), target in zip(
        sources, twin.ensembles, split(result, twin.ensembles), strict=False
    ):
        if type(theirs) is type(ours):
            target.copy_(source)
            continue
        for place in np.ndindex(target.shape[:2]):
            tensors = theirs.tensors(target[place]).values()
            for kind, dimensions in (("weight", 2), ("bias", 1)):
                views = [view for view in tensors if view.dim() == dimensions]
                for view, layer in zip(views, ours.layers(source).values(), strict=True):
                    view.copy_(getattr(layer, kind)[place].t())
    return result


@pytest.mark.parametrize(
    ("spec", "built_in", "own"),
    [
        (REAL, {}, {"agent": "Gru"}),
        (REAL, {"agent": "mlp", "last_action": False}, {"agent": "Mlp"}),
        (REAL, {}, {"mixer": "Qmix"}),
        (GRID, {"double_q": False}, {"mixer": "Qmix"}),
        (GRID, {"target_rule": "softmax"}, {"mixer": "Qmix"}),
        (GRID, {"target_rule": "mellowmax"}, {"mixer": "Qmix"}),
        (GRID, {"target_rule": "sub-avg", "past_mixers": 2}, {"mixer": "Qmix"}),
        (REAL, VDN, {"mixer": "total"}),
        (GRID, {}, {"target_rule": "double_q"}),
        (REAL, {"double_q": False}, {"target_rule": "max_min"}),
        (REAL, {}, {"loss_term": "td_error"}),
        (REAL, {"td_lambda": 0}, {"loss_term": "td_error_from_scratch"}),
        (REAL, {}, {"agent": "Gru", "mixer": "Qmix", "target_rule": "double_q", "loss_term": "td_error"}),
    ],
)
def test_twins_of_the_built_in_parts_give_the_same_loss_and_gradient(spec, built_in, own):
    learner = ENSEMBLES | built_in
    changes = {key: f"toy_parts:{name}" for key, name in own.items()}
    changes |= {"td_weight": 0} if "loss_term" in own else {}
    values = make_values(spec, make_settings(3, learner=learner))
    twin = make_values(spec, make_settings(3, learner=learner | changes))
    twin.weights.copy_(twin_rows(values, values.weights, twin))
    twin.target.copy_(twin_rows(values, values.target, twin))
    for each in (values, twin) if values.past else ():
        mixers = [split(rows, each.ensembles)[1] for rows in (each.weights, each.target)]
        each.past.copies.copy_(torch.stack(mixers, 2))

    rng = np.random.default_rng(0)
    window = (random_episode(spec, 8, rng), range(2, 6))
    # The second member is still warming up.
    batch = make_batch(
        whole(random_episodes(spec, 4, rng)), [], [window, *whole(random_episodes(spec, 1, rng))]
    )
    subsets = SUBSETS[0], SUBSETS[1] if learner["mixers"] > 1 else np.zeros((3, 1), int)
    wanted_loss, wanted = loss_and_gradient(values, batch, *subsets)
    loss, _ = twin.loss(batch, batch["rewards"], *subsets)
    twin.optimizer.differentiate(loss.sum())
    assert wanted_loss[0] > 0
    torch.testing.assert_close(loss, wanted_loss)
    torch.testing.assert_close(twin.optimizer.gradient, twin_rows(values, wanted, twin), atol=1e-4, rtol=1e-4)


def module_with(part, copy, spec, settings):
    """An ordinary module that holds one copy's tensors."""
    module = type(part.module)(sizes_of(spec, settings))
    module.load_state_dict(part.layout.tensors(copy))
    return module


@pytest.mark.parametrize("spec", [REAL, GRID])
def test_teams_act_as_the_plain_module_does(spec):
    settings = make_settings(2, learner={"agent": "toy_parts:Gru", "agent_nets": 2})
    rng, teams, members = np.random.default_rng(0), Teams(spec, settings), [1, 0, 1]
    weights = Learner(spec, settings, CPU).weights()
    episodes = [random_episode(spec, 4, rng) for _ in members]
    teams.begin(weights, np.array(members))
    acted = []
    for t in range(4):
        acted.append(teams.q_values(np.stack([episode.obs[t] for episode in episodes])))
        preferences = np.eye(spec.actions, dtype=np.float32)[[episode.actions[t] for episode in episodes]]
        teams.choose(preferences, np.stack([episode.legal[t] for episode in episodes]))

    def inputs(episode, t, agent):
        seen = episode.obs[t, agent % spec.views]
        if spec is GRID:
            seen = np.concatenate([2 * (seen - 1), *np.eye(3)[seen]])
        last = np.eye(spec.actions)[episode.actions[t - 1, agent]] * (t > 0)
        return torch.tensor(np.concatenate([seen, last, np.eye(spec.agents)[agent]])[None]).float()

    for slot, agent in np.ndindex(len(members), spec.agents):
        wanted = torch.zeros(4, spec.actions)
        for copy in torch.from_numpy(weights.agents[members[slot]]):
            module, memory = module_with(teams.network.own.part, copy, spec, settings), torch.zeros(1, 8)
            for t in range(4):
                q, memory = module(inputs(episodes[slot], t, agent), memory)
                wanted[t] += q[0].detach() / 2
        np.testing.assert_allclose(np.stack(acted)[:, slot, agent], wanted, atol=1e-5)


def odd_learner(seed=0):
    settings = make_settings(2, learner={"agent": "toy_parts:Odd", "agent_nets": 2}, seed=seed)
    return Learner(REAL, settings, CPU)


def tensors_by_name(learner):
    """Each of the agent module's tensors as [M * K, ·]."""
    layout, copies = learner.values.agent.layout, torch.from_numpy(learner.weights().agents).flatten(0, 1)
    each = [layout.tensors(copy) for copy in copies]
    return {name: torch.stack([tensors[name].flatten() for tensors in each]) for name in each[0]}


def test_each_copy_is_drawn_by_the_modules_own_initialiser_from_the_runs_seed():
    before = torch.get_rng_state()
    first, again, other = (tensors_by_name(odd_learner(seed)) for seed in (0, 0, 1))
    assert torch.equal(torch.get_rng_state(), before)
    assert (first["scale"] == 3).all()
    for name in ("first.weight", "frozen.weight", "prior"):
        assert torch.equal(first[name], again[name])
        assert torch.pdist(torch.cat([first[name], other[name]])).min() > 0.1


def test_only_trainable_parameters_that_are_used_change():
    learner = odd_learner()
    before = tensors_by_name(learner)
    learner.ingest(random_episodes(REAL, 4, np.random.default_rng(0), members=2))
    learner.tick()
    changed = {name for name, after in tensors_by_name(learner).items() if not after.equal(before[name])}
    assert changed == {"scale", "first.weight", "first.bias", "tied.bias"}


def test_a_bonus_keeps_statistics_for_each_member_and_they_are_saved():
    settings = make_settings(2, learner={"bonus": "toy_parts:Counts"})
    rng, learner = np.random.default_rng(0), Learner(GRID, settings, CPU)
    visits, played = np.zeros((2, 3)), np.zeros(2)
    for count in (3, 1, 4):
        episodes = random_episodes(GRID, count, rng, members=2)
        for episode in episodes:
            np.add.at(visits[episode.member], episode.state[1:, 0], 1)
            played[episode.member] += 1
        wanted = [visits[each.member, each.state[1:, 0]].sum() / played[each.member] for each in episodes]
        assert [score.bonus for score in learner.ingest(episodes)] == pytest.approx(wanted)
        learner.tick()
        state, segments = learner.snapshot()
        learner = Learner(GRID, settings, CPU)
        learner.restore(deepcopy(state), segments)


def test_a_bonus_is_centred_added_to_the_rewards_and_trained_by_its_own_loss(monkeypatch):
    learner_settings = {"bonus": toy_parts.EXAMPLE_PARTS["bonus"], "learning_rate": 0.01}
    learner = Learner(REAL, make_settings(learner=learner_settings), CPU)
    learner.ingest(random_episodes(REAL, 2, np.random.default_rng(0)))
    update, means = learner.values.update, []

    def watched(batch, rewards, **plan):
        bonus = learner.values.bonus(batch)[batch.is_step]
        torch.testing.assert_close((rewards - batch["rewards"])[batch.is_step], bonus - bonus.mean())
        means.append(bonus.mean())
        return update(batch, rewards, **plan)

    monkeypatch.setattr(learner.values, "update", watched)
    for _ in range(20):
        learner.tick()
    assert 0 < means[-1] < means[0] / 5

"""ASN, UPDeT, ATM and per-agent networks: their equations, their acting, and their updates on each path."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from demar_core.entities import EntityLayout, blocks
from demar_core.errors import SettingsError
from demar_core.messages import Weights
from demar_core.task import Features, TaskSpec
from demar_learner.launching import repeats
from demar_learner.learner import Learner
from demar_networks.agents import AgentNetwork
from demar_networks.entity.scanning import timetable
from demar_networks.kernels import Sequences, cpu, portable
from demar_networks.team import Teams
from learning import CPU, GRID, REAL, make_batch, make_settings, random_episode, whole
from plain_agents import plain_values
from pretend_gpu import GPU, PretendGpu


def units(agents, enemies, own=("health",), **changes):
    """Each kind of unit has its own number of features."""
    shapes = {"moves": (1, "ns"), "enemies": (enemies, "abcd"), "allies": (agents - 1, "ef"), "own": (1, own)}
    shapes = {name: (shape[0], tuple(shape[1])) for name, shape in (shapes | changes).items() if shape}
    layout = EntityLayout(blocks(**shapes), {})
    return TaskSpec(agents, 6 + enemies, Features(layout.observation_size), Features(3), 8, entities=layout)


SQUAD, HEALERS, ALONE = units(2, 3), units(3, 4, ("health", "medivac", "marine")), units(1, 1)
ENTITY_AGENTS = ["asn", "updet", "atm"]
UNSHARED = {"share_agents": False}
CASES = {
    **{f"{agent}": (SQUAD, {"agent": agent}, 2, 2) for agent in ENTITY_AGENTS},
    **{f"{agent}-healers": (HEALERS, {"agent": agent}, 1, 1) for agent in ENTITY_AGENTS},
    **{f"{agent}-alone": (ALONE, {"agent": agent, "last_action": False}, 1, 2) for agent in ENTITY_AGENTS},
    "gru-unshared": (REAL, UNSHARED, 2, 2),
    "gru-unshared-grid": (GRID, UNSHARED, 2, 1),
    "mlp-unshared-grid": (GRID, UNSHARED | {"agent": "mlp", "dueling": True, "last_action": False}, 1, 2),
}
"""A task, the learner's settings, and the numbers of members and of copies."""


def random_weights(layout, members, copies, rng):
    """Norms start with equal gains and no offsets, which would hide mistakes."""
    weights = layout.initial(members, copies, rng)
    return weights + 0.2 * rng.standard_normal(weights.shape, np.float32)


@pytest.mark.parametrize("case", CASES)
def test_values_and_gradients_equal_those_of_the_equations(case):
    (spec, learner, members, copies), rng = CASES[case], np.random.default_rng(0)
    settings = make_settings(members, learner=learner)
    # Tracks of 4 rows divide the second sequence and the third. The other member has blank rows.
    episodes = [[random_episode(spec, steps, rng) for steps in own] for own in ([3, 2, 2, 1], [2])[:members]]
    batch, networks = (
        make_batch(*map(whole, episodes)),
        [AgentNetwork(spec, settings, each, CPU) for each in (cpu, portable)],
    )
    layout = networks[0].layout
    weights = torch.from_numpy(random_weights(layout, members, copies, rng)).requires_grad_()

    wanted = [
        torch.cat([plain_values(spec, settings.learner, layout, copy, episode) for episode in own])
        for own, member in zip(episodes, weights.double(), strict=True)
        for copy in member
    ]
    slope = torch.from_numpy(rng.standard_normal(torch.cat(wanted).shape))

    def outcome(values):
        return torch.cat(values).float(), torch.autograd.grad((torch.cat(values) * slope).sum(), weights)[0]

    expected = outcome(wanted)
    for network in networks:
        q, _ = network(
            layout.layers(weights), network.inputs(batch["obs"], batch.last_actions), batch.sequences
        )
        actual = [copy[: len(plain)] for copy, plain in zip(q.flatten(0, 1), wanted, strict=True)]
        torch.testing.assert_close(outcome(actual), expected, rtol=1e-3, atol=2e-4)


@pytest.mark.parametrize("case", CASES)
def test_acting_step_by_step_equals_the_unrolled_network(case):
    (spec, learner, members, copies), rng = CASES[case], np.random.default_rng(0)
    teams = Teams(spec, make_settings(members, learner=learner))
    network, playing = teams.network, np.array([members - 1, 0, members - 1])
    for _ in range(2):  # the second round must forget the first, and its weights too
        weights = random_weights(network.layout, members, copies, rng)
        episodes, acted = [random_episode(spec, 5, rng) for _ in playing], []
        teams.begin(Weights(weights, network.encoder.shift.numpy(), network.encoder.scale.numpy()), playing)
        for t in range(5):
            acted.append(teams.q_values(np.stack([episode.obs[t] for episode in episodes])))
            taken = np.eye(spec.actions, dtype=np.float32)[[episode.actions[t] for episode in episodes]]
            teams.choose(taken, taken > 0)
        batch = make_batch(*(whole([episode]) for episode in episodes))
        layers = network.layout.layers(torch.from_numpy(weights[playing]))
        q, _ = network(layers, network.inputs(batch["obs"], batch.last_actions), batch.sequences)
        np.testing.assert_allclose(np.stack(acted, 1), q.mean(1)[:, :-1], atol=1e-4)


def test_a_timetable_plays_each_sequence_in_order_and_wastes_less_than_a_track():
    rng = np.random.default_rng(0)
    for _ in range(100):
        lengths = np.sort([rng.integers(1, 9), *rng.integers(0, 9, 5)])[::-1].copy()
        spans = lengths + rng.integers(0, 3, 6)
        starts, rows, ticks = spans.cumsum() - spans, int(spans.sum()), int(lengths[0] + rng.integers(3))
        table = timetable(Sequences(torch.tensor(starts[None]), torch.tensor(lengths[None]), 1, ticks), rows)
        played, owners = table.rows[0], table.owners[0]
        assert played.numel() < rows + ticks and played.flatten()[table.places[0]].tolist() == [*range(rows)]
        assert all(len(set(tick)) == len(tick) for tick in owners.tolist())
        for number, (start, length) in enumerate(zip(starts, lengths, strict=True)):
            assert played[owners == number].tolist() == [*range(start, start + length)]


def test_a_medivac_is_recognised_in_normalised_observations():
    network = AgentNetwork(
        HEALERS, make_settings(learner={"agent": "asn"}, env={"normalize_observations": True}), cpu, CPU
    )
    network.encoder.shift[:], network.encoder.scale[:] = 0.9, 3.0  # most agents have been medivacs
    obs, at = torch.zeros(1, 1, 3, HEALERS.observation.size), HEALERS.entities.observation["own"].start + 1
    obs[0, 0, 1, at] = 1
    layers = network.layout.layers(torch.from_numpy(network.layout.initial(1, 1, np.random.default_rng(0))))
    one_step = Sequences(torch.tensor([[0]]), torch.tensor([[1]]), 3, longest=1)
    q, _ = network(layers, network.inputs(obs, torch.full((1, 1, 3), -1)), one_step)
    assert (q[0, 0, 0, :, 6:] == 0).nonzero().tolist() == [[1, 1], [1, 3]]  # itself, and a fourth agent


@pytest.mark.parametrize("agent", ["updet", "atm"])
def test_norms_start_as_pytorchs_do(agent):
    layout = AgentNetwork(SQUAD, make_settings(learner={"agent": agent}), cpu, CPU).layout
    for name, (weight, bias) in layout.layers(
        torch.from_numpy(layout.initial(2, 2, np.random.default_rng(0)))
    ).items():
        assert bool((weight == 1).all() and (bias == 0).all()) == name.endswith("_norm")


def train(spec, learner, device):
    """Three updates of equal size, for two members with ensembles, normalisation and noise."""
    env = {"normalize_observations": True, "noise": "gaussian", "noise_form": "redrawn"}
    learner = learner | {"agent_nets": 2, "batch_size": 2, "target_period": 2}
    learner = Learner(spec, make_settings(2, fused=True, env=env, learner=learner), device)
    rng = np.random.default_rng(0)
    learner.ingest([random_episode(spec, 2, rng, member) for member in (0, 1, 0, 1)])
    for _ in range(3):
        learner.tick()
    return list(learner.diagnostics().sums.values()), learner.weights().agents


@pytest.mark.parametrize("case", ["asn-healers", "updet-healers", "atm-healers", "gru-unshared"])
def test_a_recording_changes_no_bit_and_a_gpus_graph_agrees(case, monkeypatch):
    spec, learner = CASES[case][:2]
    figures, weights = train(spec, learner, CPU)
    repeated, call = [], repeats.Recording.__call__
    monkeypatch.setattr(repeats.Recording, "__call__", lambda self: repeated.append(call(self)))
    monkeypatch.setattr(repeats, "SIGHTINGS", 1)
    recorded_figures, recorded_weights = train(spec, learner, CPU)
    assert len(repeated) == 2 and recorded_figures == figures and np.array_equal(recorded_weights, weights)
    with PretendGpu(monkeypatch) as pretend:
        on_gpu, _ = train(spec, learner, GPU)
    assert pretend.replays == 2 and on_gpu == pytest.approx(figures, rel=1e-3)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
@pytest.mark.parametrize("case", CASES)
def test_a_real_gpu_agrees_with_the_cpu_and_repeats_exactly(case):
    (figures, weights), (_, again) = (train(*CASES[case][:2], GPU) for _ in range(2))
    assert figures == pytest.approx(train(*CASES[case][:2], CPU)[0], rel=1e-3)
    np.testing.assert_array_equal(weights, again)


@pytest.mark.parametrize(
    ("spec", "reason"),
    [
        (REAL, "test has no such entity layout"),
        (units(2, 3, moves=None), "needs the block 'moves'"),
        (replace(SQUAD, observation=Features(5)), "lie within the observation"),
        (units(2, 3, moves=(2, "ns")), "one block of moves"),
        (replace(SQUAD, agents=3), "every other agent as an ally"),
        (replace(SQUAD, actions=3), "an action per enemy"),
    ],
)
def test_a_layout_that_does_not_suit_is_refused(spec, reason):
    with pytest.raises(SettingsError, match=reason):
        AgentNetwork(spec, make_settings(learner={"agent": "atm"}), cpu, CPU)

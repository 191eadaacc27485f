from dataclasses import replace

import numpy as np
import pytest
import torch

from demar_learner.learner import Learner
from demar_networks.parameters import Layout
from demar_networks.team import Teams
from learning import CPU, GRID, REAL, make_settings, random_episode
from plain_update import unpack, unroll


@pytest.mark.parametrize(("spec", "normalize"), [(REAL, False), (REAL, True), (GRID, False)])
@pytest.mark.parametrize("agent", ["gru", "mlp"])
def test_hidden_state_and_last_action_are_not_shifted_when_acting(spec, normalize, agent):
    networks = {"agent": agent, "agent_nets": 2, "dueling": spec.shared_view}
    settings = make_settings(4, learner=networks, env={"normalize_observations": normalize})
    rng, learner, teams = np.random.default_rng(0), Learner(spec, settings, CPU), Teams(spec, settings)
    for members in ([3, 0, 3, 1, 3, 0], [2, 1], [0, 3]):  # no round may remember an earlier one
        episodes = [random_episode(spec, 5, rng, member) for member in members]
        learner.ingest(episodes)
        weights = learner.weights()
        teams.begin(weights, np.array(members))
        acted = []
        for t in range(5):
            acted.append(teams.q_values(np.stack([episode.obs[t] for episode in episodes])))
            preferences = np.eye(spec.actions, dtype=np.float32)[[episode.actions[t] for episode in episodes]]
            teams.choose(preferences, np.stack([episode.legal[t] for episode in episodes]))

        for episode, actual in zip(episodes, np.stack(acted, 1), strict=True):
            seen = (
                replace(episode, obs=(episode.obs - weights.shift) * weights.scale) if normalize else episode
            )
            agents, _ = unpack(learner.values.weights[episode.member].double(), learner.values.ensembles)
            unrolled = [torch.stack(unroll(spec, settings.learner, network, seen)) for network in agents]
            np.testing.assert_allclose(actual, sum(unrolled)[:-1] / 2, atol=1e-5)


def test_initial_weights_are_uniform_within_pytorchs_default_bounds():
    layout = Layout({"narrow": (4, 300), "wide": (100, 200)})
    layers = layout.layers(torch.from_numpy(layout.initial(2, 3, np.random.default_rng(0))))
    for name, bound in (("narrow", 0.5), ("wide", 0.1)):
        for values in layers[name]:
            assert values.abs().max() <= bound
            quartiles = np.quantile(values / bound, [0, 0.25, 0.5, 0.75, 1])
            assert quartiles == pytest.approx([-1, -0.5, 0, 0.5, 1], abs=0.08)

"""The reward of CDS (Li et al., 2021): what an agent's actions and observations tell of its identity."""

import torch
from torch import Tensor

from demar_core.arrays import Array, State
from demar_core.episode import Episode
from demar_learner.batch import Batch, successor
from demar_learner.exploration.baselines.predictor import Predictor, draw_steps
from demar_learner.exploration.source import Source
from demar_learner.exploration.workshop import Workshop
from demar_learner.launching import launcher
from demar_networks.agents import ensemble_mean
from demar_networks.inputs import Inputs

_BETA_1, _BETA_2 = 0.5, 1.0


def identity_divergence(q: Tensor, legal: Tensor) -> Tensor:
    """[M, R, N] KL(an agent's softmax(beta_1 Q) || the mean of that over all identities).

    `q` [N, M, R, N, A] holds each agent's own values first, then those of the others in its place.
    """
    logs = torch.where(legal, _BETA_1 * q, -torch.inf).log_softmax(-1)
    gaps = logs[0] - logs.exp().mean(0).clamp_(min=1e-30).log_()
    return torch.where(legal, logs[0].exp() * gaps, 0).sum(-1)


def identity_reward(error_with: Tensor, error_without: Tensor, divergence: Tensor) -> Tensor:
    """[M, R] from [M, R, N] each. A squared error in predicting o' stands for -log q(o')."""
    return (error_without - _BETA_1 * error_with + _BETA_2 * divergence).mean(2)


class Identities(Source):
    """Two predictors of the change in an agent's observation. Only the first is told who the agent is."""

    def __init__(self, shop: Workshop) -> None:
        spec = self._spec = shop.spec
        self._values, self._rng = shop.values, shop.rng
        self._encoder = encoder = shop.values.agent.encoder
        inputs = encoder.size + encoder.hot_size + spec.actions
        self._with, self._without = (
            Predictor(inputs + more, encoder.size, shop.kernels, shop.device, shop.rng)
            for more in (spec.agents, 0)
        )
        self._identities = encoder.hot_size + spec.actions + torch.arange(spec.agents, device=shop.device)
        self._launch = launcher(self._learn, shop.device, shop.settings.fused, list)

    def record(self, episode: Episode, columns: dict[str, Array]) -> dict[str, Array]:
        steps = draw_steps(episode.steps, self._rng)
        rows = {"obs": episode.obs[steps], "actions": episode.actions[steps], "after": episode.obs[steps + 1]}
        self._launch(rows | {"rates": self._with.count_step()})
        return {}

    def _examples(self, obs: Tensor, actions: Tensor, after: Tensor) -> tuple[Inputs, Inputs, Tensor]:
        """Each predictor's inputs [..., N, ·] and the change to predict, from observations [..., V, O]."""
        obs, after = (each.expand(*actions.shape, -1) for each in (obs, after))
        dense, observed = self._encoder(obs)
        hot = (actions.long().clamp(min=0) + self._encoder.hot_size)[..., None]
        hot = hot if observed is None else torch.cat([observed, hot], -1)
        named = torch.cat([hot, self._identities.expand(actions.shape)[..., None]], -1)
        return Inputs(dense, named), Inputs(dense, hot), self._encoder(after).dense - dense

    def _learn(self, obs: Tensor, actions: Tensor, after: Tensor, rates: Tensor) -> None:
        named, unnamed, change = self._examples(obs, actions, after)
        self._with.learn(named, change, rates)
        self._without.learn(unnamed, change, rates)

    def _values_by_identity(self, batch: Batch) -> Tensor:
        """[N, M, R, N, A]: in entry k, each agent's history is valued by the agent k places on."""
        agent, layers = self._values.agent, self._values.agent_layers

        def values(shift: int) -> Tensor:
            inputs = agent.inputs(batch["obs"].roll(shift, 2), batch.last_actions.roll(shift, 2))
            return ensemble_mean(agent(layers, inputs, batch.sequences)[0])

        shared = values(0) if self._spec.shared_view else None  # then all have the same history
        shifts = range(self._spec.agents)
        return torch.stack([(values(k) if shared is None else shared).roll(-k, 2) for k in shifts])

    @torch.no_grad()
    def bonus(self, batch: Batch) -> Tensor:
        named, unnamed, change = self._examples(batch["obs"], batch["actions"], successor(batch["obs"]))
        divergence = identity_divergence(self._values_by_identity(batch), batch["legal"])
        errors = self._with.error(named, change), self._without.error(unnamed, change)
        return identity_reward(*errors, divergence)

    def state(self) -> State:
        return {"with": self._with.state(), "without": self._without.state()}

    def restore(self, state: State) -> None:
        self._with.restore(state["with"])
        self._without.restore(state["without"])

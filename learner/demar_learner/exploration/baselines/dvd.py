"""Diversity via determinants (Parker-Holder et al., 2020), for Q-learners."""

import numpy as np
import torch
from torch import Tensor

from demar_core.arrays import Array, State
from demar_core.episode import Episode
from demar_learner.batch import Batch
from demar_learner.exploration.reservoir import Reservoir
from demar_learner.exploration.source import Source
from demar_learner.exploration.workshop import Workshop
from demar_learner.launching import Given
from demar_networks.agents import ensemble_mean
from demar_networks.kernels import Sequences

_LAMBDAS = (0.0, 0.5)
_STRENGTH = 0.1  # at 1, the term keeps members from settling on a solution that they have found
_STATES, _RESERVOIR, _JITTER = 20, 4096, 1e-4


def behaviours(q: Tensor, legal: Tensor) -> Tensor:
    """Softmax policies from `q` [..., A], standardised first so that its scale does not matter."""
    centred = q - q.mean(-1, keepdim=True)
    scores = centred * (centred.square().mean(-1, keepdim=True) + 1e-8).rsqrt()
    return torch.where(legal, scores, -torch.inf).softmax(-1)


def log_volume(policies: Tensor) -> Tensor:
    """log det(K + 1e-4 I), where K is the RBF kernel between the members' `policies` [M, X, N, A]."""
    distances = (policies[:, None] - policies).square().sum(4).mean((2, 3))
    kernel = (-distances / 2).exp() + _JITTER * torch.eye(len(policies), device=policies.device)
    pivots = [kernel[0, 0]]
    while len(kernel) > 1:  # by elimination, since `torch.logdet` cannot be recorded
        kernel = kernel[1:, 1:] - kernel[1:, :1] * kernel[:1, 1:] / kernel[0, 0]
        pivots.append(kernel[0, 0])
    return torch.stack(pivots).log().sum()


class Diversity(Source):
    """Thompson sampling picks lambda for each period, and is rewarded where the return has improved."""

    def __init__(self, shop: Workshop) -> None:
        self._values, self._rng, population = shop.values, shop.rng, shop.settings.population
        self._sample = Reservoir(_RESERVOIR, shop.device, shop.rng)
        self._members, self._period = population.size, population.size * population.history
        self._task_weight = shop.settings.env.task_weight
        starts = torch.arange(_STATES, device=shop.device).repeat(self._members, 1)
        self._single_steps = Sequences(starts, torch.ones_like(starts), shop.spec.views, longest=1)
        self._arm, self._verdicts = 1, np.ones((len(_LAMBDAS), 2))
        """Each lambda's periods with and without improvement, from a prior of one each."""
        self._returns: list[float] = []
        """Of the previous period and the present one."""

    def record(self, episode: Episode, columns: dict[str, Array]) -> dict[str, Array]:
        before = np.concatenate([np.full_like(episode.actions[:1], -1), episode.actions[:-1]])
        self._sample.add(obs=episode.obs[:-1], legal=episode.legal[:-1], last_actions=before)
        self._returns.append(self._task_weight * episode.task_return)
        if len(self._returns) == 2 * self._period:
            previous, self._returns = self._returns[: self._period], self._returns[self._period :]
            self._verdicts[self._arm, int(sum(self._returns) <= sum(previous))] += 1
            self._arm = int(np.argmax(self._rng.beta(*self._verdicts.T)))
        return {}

    def plan(self, active: Array) -> Given:
        odds = _LAMBDAS[self._arm] / (1 - _LAMBDAS[self._arm])
        return {
            "rows": self._rng.integers(len(self._sample), size=_STATES),
            "odds": np.array([odds], np.float32),
        }

    def update(self, batch: Batch, task_rewards: Tensor, given: dict[str, Tensor]) -> Tensor:
        obs, legal, last_actions = (
            self._sample.take(name, given["rows"].repeat(self._members)).unflatten(0, (self._members, -1))
            for name in ("obs", "legal", "last_actions")
        )
        agent, layers = self._values.agent, self._values.agent_layers
        q = ensemble_mean(agent(layers, agent.inputs(obs, last_actions), self._single_steps)[0])
        return -_STRENGTH * given["odds"] * log_volume(behaviours(q, legal))

    def storage(self) -> list[Tensor]:
        return self._sample.storage()

    def state(self) -> State:
        bandit = {"arm": self._arm, "verdicts": self._verdicts, "returns": self._returns}
        return bandit | {"sample": self._sample.state()}

    def restore(self, state: State) -> None:
        self._arm, self._verdicts[:], self._returns = state["arm"], state["verdicts"], list(state["returns"])
        self._sample.restore(state["sample"])

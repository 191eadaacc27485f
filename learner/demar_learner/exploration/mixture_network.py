"""The mixture of all past policies on continuous states: a classifier of the joint actions really taken."""

import math

import numpy as np
import torch
from torch import Tensor

from demar_core.arrays import Array, State
from demar_core.episode import Episode
from demar_core.task import TaskSpec
from demar_learner.batch import Batch
from demar_learner.exploration.reservoir import Reservoir
from demar_learner.exploration.source import Source
from demar_learner.launching import launcher
from demar_learner.optimizer import Optimizer
from demar_networks.inputs import Encoder
from demar_networks.kernels import Kernels
from demar_networks.parameters import Layout

_WIDTH, _RESERVOIR, _BATCH, _LEARNING_RATE, _MAX_NORM = 64, 8192, 256, 1e-3, 10.0
_LEAST_PROBABILITY = 1e-4
_COLUMNS = ("obs", "legal", "actions")


class MixtureNetwork(Source):
    """Predicts each agent's action from all observations and the actions of the agents before it.

    Independent heads would miss that agents' choices go together.
    """

    def __init__(
        self,
        spec: TaskSpec,
        encoder: Encoder,
        kernels: Kernels,
        device: torch.device,
        rng: np.random.Generator,
        fused: bool = False,
    ) -> None:
        self._encoder, self._kernels, self._rng = encoder, kernels, rng
        self._reservoir = Reservoir(_RESERVOIR, device, rng)
        agents, actions = spec.agents, spec.actions
        layout = Layout(
            {
                "observed": (spec.views * encoder.size, _WIDTH),
                "chosen": (_WIDTH + agents * (actions + 1), _WIDTH),
                "head": (_WIDTH, actions),
            }
        )
        weights = torch.tensor(layout.initial(1, 1, rng)[0], device=device)
        self._optimizer = Optimizer(weights, "adam", _LEARNING_RATE, _MAX_NORM)
        (self._layers,) = self._optimizer.trainable([(layout, 1)])
        self._launch = launcher(self._learn, device, fused, self._reservoir.storage)
        # Row j's one-hot inputs: the action of each agent before j, and "to choose now" for j itself.
        self._offsets = (actions + 1) * torch.arange(agents, device=device)
        self._is_earlier = self._offsets < self._offsets[:, None]
        self._own_turn = torch.where(self._offsets == self._offsets[:, None], self._offsets + actions, -1)

    def log_probabilities(self, obs: Tensor, legal: Tensor, actions: Tensor) -> Tensor:
        """[R, N] log p(a_j | o, a_1..a_j-1), from `obs` [R, V, O], `legal` [R, N, A] and `actions` [R, N]."""
        linear, layers, agents = self._kernels.linear, self._layers, actions.shape[1]
        actions = actions.clamp(min=0).long()
        hidden = linear(self._encoder(obs).dense.flatten(1)[None, None], layers["observed"], relu=True)
        hot = torch.where(self._is_earlier, (actions + self._offsets)[:, None], self._own_turn)
        hidden = linear(hidden.repeat_interleave(agents, 2), layers["chosen"], True, hot.view(1, -1, agents))
        logits = torch.where(legal, linear(hidden, layers["head"]).view(legal.shape), -torch.inf)
        # Actions go first: a reduction over a short last axis does not vectorise.
        return logits.permute(2, 0, 1).log_softmax(0).gather(0, actions[None])[0]

    def record(self, episode: Episode, columns: dict[str, Array]) -> dict[str, Array]:
        """Add the episode to the sample of the whole run, and take one gradient step on that sample."""
        self._reservoir.add(obs=episode.obs[:-1], legal=episode.legal[:-1], actions=episode.actions)
        rows = self._rng.integers(len(self._reservoir), size=_BATCH)
        self._launch({"rows": rows, "rates": self._optimizer.count_step(np.ones(1, np.bool_))})
        return {}

    def _learn(self, rows: Tensor, rates: Tensor) -> None:
        sample = self._reservoir
        logs = self.log_probabilities(*(sample.take(name, rows) for name in _COLUMNS))
        self._optimizer.step(self._optimizer.differentiate(-logs.mean()), rates)

    @torch.no_grad()
    def surprise(self, obs: Tensor, legal: Tensor, actions: Tensor) -> Tensor:
        """[R] -log pi_mix(a | o) per agent, so that one weight suits any team size."""
        return -self.log_probabilities(obs, legal, actions).clamp_(min=math.log(_LEAST_PROBABILITY)).mean(1)

    def bonus(self, batch: Batch) -> Tensor:
        return self.surprise(*(batch[name].flatten(0, 1) for name in _COLUMNS)).view(batch.is_step.shape)

    def measures(self) -> dict[str, float]:
        if not self._reservoir:
            return {}
        surprise = self.surprise(*(self._reservoir[name] for name in _COLUMNS)).cpu().numpy()
        return {"mixture_entropy": float(surprise.mean(dtype=np.float64)) * len(self._offsets)}

    def state(self) -> State:
        return {"network": self._optimizer.state(), "sample": self._reservoir.state()}

    def restore(self, state: State) -> None:
        self._optimizer.restore(state["network"])
        self._reservoir.restore(state["sample"])


class OthersNetworks(Source):
    """The vanilla policy constraint: each member has a mixture of the other members alone."""

    def __init__(self, mixtures: list[MixtureNetwork]) -> None:
        self._mixtures = mixtures

    def record(self, episode: Episode, columns: dict[str, Array]) -> dict[str, Array]:
        for member, mixture in enumerate(self._mixtures):
            if member != episode.member:
                mixture.record(episode, columns)
        return {}

    def bonus(self, batch: Batch) -> Tensor:
        own_rows = zip(self._mixtures, *(batch[name] for name in _COLUMNS), strict=True)
        return torch.stack([mixture.surprise(*rows) for mixture, *rows in own_rows])

    def state(self) -> State:
        return {str(member): mixture.state() for member, mixture in enumerate(self._mixtures)}

    def restore(self, state: State) -> None:
        for member, mixture in enumerate(self._mixtures):
            mixture.restore(state[str(member)])

"""Random network distillation (Burda et al., 2019), on the global state."""

import torch
from torch import Tensor

from demar_core.arrays import Array, State
from demar_core.episode import Episode
from demar_learner.batch import Batch, successor
from demar_learner.exploration.baselines.predictor import Predictor, draw_steps
from demar_learner.exploration.source import Source
from demar_learner.exploration.workshop import Workshop
from demar_learner.launching import launcher
from demar_learner.normalizer import Normalizer
from demar_networks.inputs import Encoder

_FEATURES = 32


class Distillation(Source):
    """A student learns to copy a frozen random teacher, and so errs on states that it has seldom seen."""

    def __init__(self, shop: Workshop) -> None:
        self._rng, self._encoder = shop.rng, Encoder(shop.spec.state, True, shop.device)
        self._normalizer = Normalizer(
            Encoder(shop.spec.observation, False, shop.device), self._encoder, False
        )
        inputs = self._encoder.size + self._encoder.hot_size
        self._teacher, self._student = (
            Predictor(inputs, _FEATURES, shop.kernels, shop.device, shop.rng) for _ in range(2)
        )
        self._launch = launcher(self._learn, shop.device, shop.settings.fused, list)

    def record(self, episode: Episode, columns: dict[str, Array]) -> dict[str, Array]:
        self._normalizer.record([episode])
        states = episode.state[1 + draw_steps(episode.steps, self._rng)]
        self._launch({"states": states, "rates": self._student.count_step()})
        return {}

    def _learn(self, states: Tensor, rates: Tensor) -> None:
        with torch.no_grad():
            inputs = self._encoder(states)
            wanted = self._teacher(inputs)
        self._student.learn(inputs, wanted, rates)

    @torch.no_grad()
    def bonus(self, batch: Batch) -> Tensor:
        """[M, R] the student's mean squared error on the next state."""
        inputs = self._encoder(batch["state"])
        return successor(self._student.error(inputs, self._teacher(inputs)) / _FEATURES)

    def state(self) -> State:
        """The teacher follows from the seed."""
        return {"student": self._student.state(), "normalizer": self._normalizer.state()}

    def restore(self, state: State) -> None:
        self._student.restore(state["student"])
        self._normalizer.restore(state["normalizer"])

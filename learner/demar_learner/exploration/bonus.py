"""Composes the bonus that `--explore` names (Xu, Zhang and Huang, 2024, for `population`) and a user's."""

from collections.abc import Callable
from typing import Protocol

import numpy as np
import torch
from torch import Tensor

from demar_core.arrays import Array, State
from demar_core.episode import Episode
from demar_core.errors import SettingsError
from demar_core.settings import Settings
from demar_core.task import TaskSpec
from demar_learner.batch import Batch
from demar_learner.exploration.mixture_network import MixtureNetwork
from demar_learner.exploration.mixture_table import MixtureTable
from demar_learner.exploration.neighbours import Neighbours
from demar_learner.exploration.visits import Visits
from demar_networks.inputs import Encoder
from demar_networks.kernels import Kernels

_FADE_EPISODES = 20


class Statistic(Protocol):
    def record(self, episode: Episode, columns: dict[str, Array]) -> dict[str, Array]:
        """Count an episode and return columns to store with it. `columns` are those of earlier statistics."""

    def bonus(self, batch: Batch) -> Tensor:
        """[M, R] the unweighted bonus of each step."""

    def storage(self) -> list[Tensor]:
        """The tensors that `bonus` reads and that may be replaced or resized."""

    def state(self) -> State: ...

    def restore(self, state: State) -> None: ...


class Exploration:
    def __init__(
        self,
        spec: TaskSpec,
        settings: Settings,
        encoder: Encoder,
        kernels: Kernels,
        device: torch.device,
        rng: np.random.Generator,
        own_bonus: Callable[[Batch], Tensor] | None = None,
    ) -> None:
        population, members = settings.population, settings.population.size
        discrete = (
            spec.discrete_states if settings.env.discrete_states is None else settings.env.discrete_states
        )
        self.visits = Visits(spec, members, device) if discrete else None
        self._statistics: dict[str, Statistic] = {}
        self._terms: list[tuple[float, Callable[[Batch], Tensor]]] = []
        self._fades = population.fade and not settings.env.reward_free
        self._need = torch.ones((members, 1), device=device)
        """Each member's recent share of failed episodes, where bonuses fade."""
        if self.visits:
            self._statistics["states"] = self.visits

        if settings.explore == "count":
            if not self.visits:
                raise SettingsError(
                    "--explore count needs states that repeat exactly, and this task's are real numbers. "
                    "Use --explore population, or set env.discrete_states=true if they do repeat."
                )
            self._terms = [(population.count_weight, self.visits.count_bonus)]
        elif settings.explore == "population":
            if self.visits:
                self._statistics["mixture"] = MixtureTable(self.visits.tally, device)
            else:
                self._statistics["states"] = Neighbours(spec.state.size, members, device, rng)
                self._statistics["mixture"] = MixtureNetwork(
                    spec, encoder, kernels, device, rng, settings.fused
                )
            states, mixture = self._statistics["states"], self._statistics["mixture"]
            self._terms = [(population.state_weight, states.bonus), (population.policy_weight, mixture.bonus)]
        if own_bonus:
            self._terms.append((1.0, own_bonus))

    @property
    def gives_bonus(self) -> bool:
        return bool(self._terms)

    def record(self, episode: Episode) -> dict[str, Array]:
        """Count a collected episode, once. Returns further columns to store with its rows."""
        if self._fades:
            self._need[episode.member] += (
                1 - episode.succeeded - self._need[episode.member]
            ) / _FADE_EPISODES
        columns: dict[str, Array] = {}
        for statistic in self._statistics.values():
            columns |= statistic.record(episode, columns)
        return columns

    def bonus(self, batch: Batch) -> Tensor:
        """[M, R] the weighted bonus of each step, from the latest statistics and not yet centred."""
        first, *rest = (weight * term(batch) for weight, term in self._terms)
        return sum(rest, first).mul_(self._need)

    def storage(self) -> list[Tensor]:
        return [tensor for statistic in self._statistics.values() for tensor in statistic.storage()]

    def state(self) -> State:
        statistics = {name: statistic.state() for name, statistic in self._statistics.items()}
        return statistics | {"need": self._need.cpu().numpy()}

    def restore(self, state: State) -> None:
        self._need.copy_(torch.from_numpy(state["need"]))
        for name, statistic in self._statistics.items():
            statistic.restore(state[name])

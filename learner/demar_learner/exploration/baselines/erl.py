"""Evolutionary reinforcement learning (Khadka and Tumer, 2018): teams that evolve beside one that learns."""

import numpy as np
import torch

from demar_core.arrays import Array, State
from demar_core.episode import Episode
from demar_learner.exploration.source import Source
from demar_learner.exploration.workshop import Workshop
from demar_networks.parameters import split

_ELITE_SHARE, _TOURNAMENT = 0.2, 3
_MUTATION_CHANCE, _MOST_MUTATED = 0.9, 0.05
_STRENGTH, _RARE_STRENGTH, _RARE_CHANCE = 0.1, 10.0, 0.05


def cross(first: Array, second: Array, rng: np.random.Generator) -> Array:
    """Weights [..., I, O] in which each unit, a column, comes whole from one of the two."""
    return np.where(rng.random((*first.shape[:-2], 1, first.shape[-1])) < 0.5, first, second)


def mutate(weights: Array, rng: np.random.Generator) -> Array:
    """Up to 5% change by a tenth of their size. One in 20 of those by ten times it, and one is drawn anew."""
    flat = weights.flatten()
    places = rng.choice(flat.size, rng.integers(int(_MOST_MUTATED * flat.size) + 1), replace=False)
    kinds, noise = rng.random(len(places)), rng.standard_normal(len(places))
    changed = flat[places] * (1 + noise * np.where(kinds < _RARE_CHANCE, _RARE_STRENGTH, _STRENGTH))
    flat[places] = np.where(kinds > 1 - _RARE_CHANCE, noise, changed).clip(-1e6, 1e6)
    return flat.reshape(weights.shape)


class Evolution(Source):
    """Member 0 is the learner's team, and the others are here. A generation ends once all have played."""

    def __init__(self, shop: Workshop) -> None:
        self._values, self._rng, self._layout = shop.values, shop.rng, shop.values.agent.layout
        count, self._task_weight = shop.settings.population.size - 1, shop.settings.env.task_weight
        self.agents = self._layout.initial(count, shop.settings.learner.agent_nets, shop.rng)
        """[M - 1, K, P]"""
        self._results = np.zeros((count, 2))
        """Each team's summed return and its episodes, in this generation."""

    def record(self, episode: Episode, columns: dict[str, Array]) -> dict[str, Array]:
        if episode.member:
            self._results[episode.member - 1] += self._task_weight * episode.task_return, 1
        return {}

    def end_round(self) -> None:
        returns, episodes = self._results.T
        if not episodes.all():
            return
        ranking = np.lexsort((self._rng.random(len(returns)), -returns / episodes))  # the best first
        parents, elites = self.agents.copy(), max(1, round(_ELITE_SHARE * len(ranking)))
        for place in ranking[elites:-1]:
            elite, winner = (
                self._rng.integers(elites),
                self._rng.integers(len(ranking), size=_TOURNAMENT).min(),
            )
            self.agents[place] = self._child(parents[ranking[[elite, winner]]])
        self.agents[ranking[-1]] = split(self._values.weights, self._values.ensembles)[0][0].cpu().numpy()
        self._results[:] = 0

    def _child(self, parents: Array) -> Array:
        """[K, P] from `parents` [2, K, P], whose first it overwrites. Biases are that one's."""
        mutates = self._rng.random() < _MUTATION_CHANCE
        for layer in self._layout.layers(torch.from_numpy(parents)).values():
            first, second = layer.weight.numpy()
            first[:] = cross(first, second, self._rng)
            if mutates:
                first[:] = mutate(first, self._rng)
        return parents[0]

    def state(self) -> State:
        return {"agents": self.agents, "results": self._results}

    def restore(self, state: State) -> None:
        self.agents[:], self._results[:] = state["agents"], state["results"]

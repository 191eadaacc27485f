"""The weights of a method's bonuses: fixed or scaled to their own spread, and fading with success."""

import numpy as np
import torch
from torch import Tensor

from demar_core.arrays import State
from demar_core.episode import Episode
from demar_learner.batch import Batch
from demar_learner.exploration.source import Term
from demar_learner.exploration.workshop import Workshop
from demar_learner.normalizer import Moments

_FADE_EPISODES = 20
_SPREAD_EPISODES = 64
_MOST_DEVIATIONS = 10.0  # or a bonus that has hardly varied so far would be magnified without bound
_ASSUMED_PRIZE = 10.0  # after `learner.reward_scale`; values of this size stand clear of the networks' noise


class Weighting:
    def __init__(self, terms: list[Term], shop: Workshop) -> None:
        self._terms, self._settings, device = terms, shop.settings, shop.device
        self._horizon = 1 / max(1 - shop.settings.learner.gamma, 1 / shop.spec.episode_steps)
        self._need = torch.ones((len(shop.values.weights), 1), device=device)
        """Each member's recent share of failed episodes, where bonuses fade."""
        self._moments = {place: Moments(1) for place, term in enumerate(terms) if term.weight is None}
        self._scalings = torch.zeros((len(terms), 3), device=device)
        """What such a bonus is shifted by, then multiplied by to standardise it, then weighted by."""
        self._best_return = 0.0

    def record(self, episode: Episode) -> None:
        if self._settings.env.reward_free:
            return
        self._best_return = max(self._best_return, episode.task_return)
        if self._settings.population.fade:
            need = self._need[min(episode.member, len(self._need) - 1)]
            need += (1 - episode.succeeded - need) / _FADE_EPISODES

    def measure(self, batch: Batch, episodes: int, reward_factor: float) -> Tensor:
        """The bonus of newly collected `episodes`, whose spread first renews the automatic weights."""
        raw, settings = [term.bonus(batch) for term in self._terms], self._settings
        prize = self._best_return * reward_factor or _ASSUMED_PRIZE / settings.learner.reward_scale
        for place, moments in self._moments.items():
            values = raw[place].cpu().numpy()[batch.is_step.cpu().numpy()]
            moments.count = min(moments.count, len(values) * _SPREAD_EPISODES // episodes)  # it forgets
            moments.add(values)
            mean, deviation = moments.mean[0], moments.variance[0] ** 0.5
            scaling = [
                mean * settings.population.centre,
                1 / deviation if deviation > 1e-5 * abs(mean) + 1e-20 else 0,  # less is only rounding
                self._terms[place].share * settings.population.spread * prize / self._horizon,
            ]
            self._scalings[place] = torch.from_numpy(np.array(scaling, np.float32))
        return self._weigh(raw)

    def bonus(self, batch: Batch) -> Tensor:
        return self._weigh([term.bonus(batch) for term in self._terms])

    def _weigh(self, raw: list[Tensor]) -> Tensor:
        first, *rest = map(self._weighted, range(len(raw)), raw)
        return sum(rest, first).mul_(self._need)

    def _weighted(self, place: int, bonus: Tensor) -> Tensor:
        if (weight := self._terms[place].weight) is not None:
            return weight * bonus
        shift, scale, spread = self._scalings[place].unbind()
        return ((bonus - shift) * scale).clamp_(-_MOST_DEVIATIONS, _MOST_DEVIATIONS).mul_(spread)

    def state(self) -> State:
        state: State = {"need": self._need.cpu().numpy()}
        if self._moments:
            state["spreads"] = {str(place): moments.state() for place, moments in self._moments.items()}
            state |= {"scalings": self._scalings.cpu().numpy(), "best_return": self._best_return}
        return state

    def restore(self, state: State) -> None:
        self._need.copy_(torch.from_numpy(state["need"]))
        if self._moments:
            self._scalings.copy_(torch.from_numpy(state["scalings"]))
            self._best_return = state["best_return"]
        for place, moments in self._moments.items():
            moments.restore(state["spreads"][str(place)])

"""Looks at a learner's values from outside its updates: for the metrics, the warning and demar-auto."""

import numpy as np

from demar_core.settings import Settings
from demar_learner.batch import Batch
from demar_learner.exploration import Exploration
from demar_learner.mirror import Mirror
from demar_learner.normalizer import Normalizer
from demar_learner.probe import Findings, mean_figures, newest_batch, probe
from demar_learner.steering import LOOK_EPISODES
from demar_learner.value_range import RangeWatch, ValueRange, horizon
from demar_learner.values import Values


class Inspector:
    """Only `steer` changes the course of a run."""

    def __init__(
        self,
        settings: Settings,
        values: Values,
        mirror: Mirror,
        exploration: Exploration,
        normalizer: Normalizer,
    ) -> None:
        self._settings, self._values, self._mirror = settings, values, mirror
        self._exploration, self._normalizer = exploration, normalizer
        self._task_weight = settings.env.task_weight
        self.watch = RangeWatch(self._value_range, settings)

    def measures(self) -> dict[str, float]:
        if not self._mirror.count:
            return {}
        measures = mean_figures(list(self._probe().values()), self._settings.learner)
        measures |= self.watch.figures(int(self._values.optimizer.steps.sum()), measures["q_estimate"])
        return measures | (self._values.steering.figures() if self._values.steering else {})

    def steer(self, new_episodes: int) -> None:
        """Let demar-auto look, if the episodes just taken make that due."""
        steering = self._values.steering
        if steering and self._mirror.count % LOOK_EPISODES < new_episodes:
            for member, found in self._probe().items():
                returns = found.returns(steering.discount(int(self._values.optimizer.steps[member])))
                rewards = np.concatenate([rewards for rewards, _ in found.episodes])
                steering.steer(member, found.q_tot, returns, self._unit * rewards)

    @property
    def _unit(self) -> float:
        return self._settings.learner.reward_scale * self._normalizer.reward_factor

    def _newest(self) -> Batch:
        return newest_batch(self._mirror, self._settings.population.size, self._settings.learner.batch_size)

    def _probe(self) -> dict[int, Findings]:
        return probe(self._values, self._newest(), self._unit, self._task_weight)

    def _value_range(self) -> ValueRange:
        """What the rewards in replay, and the bonuses of the newest episodes, allow."""
        least, greatest, longest, all_end = self._mirror.extremes()
        spread = 0.0
        if self._exploration.gives_bonus:
            batch = self._newest()
            bonus = self._exploration.bonus(batch)[batch.is_step]
            spread = float(bonus.abs().max()) / self._normalizer.reward_factor
        rewards = self._task_weight * least - spread, self._task_weight * greatest + spread
        return ValueRange.of(*rewards, horizon(self._settings.learner.gamma, longest, all_end), self._unit)

"""The coordinator role: keeps the population, hands out weights and writes the run's metrics."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from demar_coordinator.population import Population
from demar_core.arrays import Array, State
from demar_core.messages import Assignment, Diagnostics, Score, Weights
from demar_core.seeding import Stream
from demar_core.settings import Settings

Metrics = dict[str, Any]


class Coordinator:
    def __init__(self, settings: Settings, weights: Weights) -> None:
        self._settings = settings
        self.weights = weights
        self.population = Population(settings.population, settings.env.reward_free)
        self.step = self.episodes = 0
        self.seconds = 0.0
        """Training time, without evaluation."""
        self.history: list[Metrics] = []
        self.heat: Array | None = None
        """Each member's visits to the cells of a grid, as of the last row of metrics."""
        self._return_sum = 0.0
        self._at_last_row = {
            "step": 0,
            "episodes": 0,
            "updates": 0,
            "train_return": 0.0,
            "loss": 0.0,
            "q_tot": 0.0,
        }

    @property
    def finished(self) -> bool:
        return self.step >= self._settings.steps

    def publish(self, weights: Weights) -> None:
        self.weights = weights

    def assignment(self) -> Assignment:
        actor = self._settings.actor
        epsilon = np.interp(self.step, [0, actor.epsilon_steps], [actor.epsilon_start, actor.epsilon_end])
        seed = (self._settings.seed, Stream.PLAY, self.episodes)
        return Assignment(self.weights, self.population.selection(), float(epsilon), seed)

    def record(self, scores: Iterable[Score]) -> None:
        for score in scores:
            self.population.record(score)
            self.step += score.steps
            self.episodes += 1
            self._return_sum += score.task_return

    def evaluation_seed(self) -> tuple[int, ...] | None:
        """The seed of the evaluation that is due, if one is."""
        last, every = self._at_last_row["step"], self._settings.evaluation.every
        is_due = self.step // every > last // every or (self.finished and self.step > last)
        return (self._settings.seed, Stream.EVALUATION, self.step) if is_due else None

    def record_evaluation(self, results: list[dict[str, float]], diagnostics: Diagnostics) -> Metrics:
        """Add a row of metrics. `results` are the members' figures, from `summarize`."""
        now = {"step": self.step, "episodes": self.episodes, "updates": diagnostics.updates}
        totals = now | {"train_return": self._return_sum} | diagnostics.sums
        since = {name: total - self._at_last_row[name] for name, total in totals.items()}
        self._at_last_row, self.heat = totals, diagnostics.heat
        best, previous = self.population.best(), self.history[-1] if self.history else {}

        row: Metrics = now | {"seconds": round(self.seconds, 3)} | results[best]
        for name in diagnostics.sums:
            row[name] = since[name] / since["updates"] if since["updates"] else previous.get(name)
        row["train_return"] = since["train_return"] / since["episodes"]
        if diagnostics.states_visited is not None:
            row["states_visited"] = diagnostics.states_visited
        if len(results) > 1:
            row["member"] = best
            row["members"] = [
                result | {"selection": float(chance)}
                for result, chance in zip(results, self.population.selection(), strict=True)
            ]
        self.history.append(row)
        return row

    def state(self) -> State:
        return {
            "counts": [self.step, self.episodes, self.seconds, self._return_sum],
            "at_last_row": self._at_last_row,
            "history": self.history,
            "heat": self.heat,
            "population": self.population.state(),
            "weights": vars(self.weights),
            "best": self.population.best(),
        }

    def restore(self, state: State) -> None:
        self.step, self.episodes, self.seconds, self._return_sum = state["counts"]
        self._at_last_row, self.history, self.heat = state["at_last_row"], state["history"], state["heat"]
        self.population.restore(state["population"])
        self.weights = Weights(**state["weights"])

"""The coordinator role: keeps the population, hands out weights and schedules evaluations."""

from collections.abc import Iterable

import numpy as np

from demar_coordinator.evaluation import Evaluation, Metrics, with_success
from demar_coordinator.population import Population
from demar_coordinator.solving import has_stayed_solved
from demar_core.arrays import Array, State
from demar_core.errors import DivergedError
from demar_core.messages import Assignment, Diagnostics, Score, Weights
from demar_core.seeding import Stream
from demar_core.settings import Settings

__all__ = ["Coordinator", "Metrics"]


class Coordinator:
    weights: Weights
    """The newest that were published."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self.population = Population(settings.population, settings.env.reward_free)
        self.step = self.episodes = self.updates = 0
        self.seconds = 0.0
        """Training time, without evaluation."""
        self.evaluations: list[Evaluation] = []
        """Those that have fallen due and are not yet in the history, oldest first."""
        self.history: list[Metrics] = []
        self.heat: Array | None = None
        """Each member's visits to the cells of a grid, as of the last evaluation."""
        self.warning = ""
        """The learner's, for as long as it stands."""
        self._scripts: Array | None = None
        self._return_sum = 0.0
        self._last_totals: dict[str, float] = {}

    @property
    def collected(self) -> bool:
        """A solved run, like any other, ends on a step at which an evaluation has fallen due."""
        return self.step >= self._settings.steps or (
            self._is_solved and self.step == self._last_totals["step"]
        )

    @property
    def _is_solved(self) -> bool:
        return has_stayed_solved(self.history, self._settings.evaluation.stop_after)

    @property
    def finished(self) -> bool:
        return self.collected and bool(self.history) and self.history[-1]["step"] == self.step

    @property
    def steps_to_evaluation(self) -> int:
        """How many more steps make the next evaluation due."""
        every = self._settings.evaluation.every
        due = (int(self._last_totals.get("step", 0)) // every + 1) * every
        return 0 if self._is_solved else max(0, min(due, self._settings.steps) - self.step)

    @property
    def reports_success(self) -> bool:
        """A task may mention success only at its own end, which cut episodes never reach."""
        return bool(self.history) and "success" in self.history[-1]

    @property
    def epsilon(self) -> float:
        actor = self._settings.actor
        return float(np.interp(self.step, [0, actor.epsilon_steps], [actor.epsilon_start, actor.epsilon_end]))

    def publish(self, weights: Weights) -> None:
        if not all(np.isfinite(values).all() for values in vars(weights).values()):
            raise DivergedError("The weights are not finite.")
        self.weights = weights

    def assignment(self) -> Assignment:
        seed = (self._settings.seed, Stream.PLAY, self.episodes)
        return Assignment(self.weights, self.population.selection(), self.epsilon, seed, self._scripts)

    def record(self, scores: Iterable[Score]) -> None:
        for score in scores:
            self.population.record(score)
            self.step += score.steps
            self.episodes += 1
            self._return_sum += score.task_return

    def review(self, diagnostics: Diagnostics) -> None:
        """Take the learner's figures once it has caught up, and pin the weights if an evaluation is due."""
        self.updates, self.warning = diagnostics.updates, diagnostics.warning
        self._scripts = diagnostics.scripts
        is_due = not self.steps_to_evaluation and self.step > self._last_totals.get("step", 0)
        if is_due and diagnostics.measures is not None:
            selection = self.population.selection().tolist()
            figures = self._figures(diagnostics) | diagnostics.measures
            self.evaluations.append(Evaluation(self.weights, figures, self.population.best(), selection))
            self.heat = diagnostics.heat

    def _figures(self, diagnostics: Diagnostics) -> Metrics:
        """The counts so far, and training's means since the previous evaluation."""
        counts = {"step": self.step, "episodes": self.episodes, "updates": self.updates}
        totals = counts | {"train_return": self._return_sum} | diagnostics.sums
        since = {name: total - self._last_totals.get(name, 0) for name, total in totals.items()}
        self._last_totals = totals
        previous = [{}, *self.history[-1:], *(evaluation.figures for evaluation in self.evaluations)][-1]

        figures: Metrics = counts | {"seconds": round(self.seconds, 3)}
        for name in diagnostics.sums:
            figures[name] = since[name] / since["updates"] if since["updates"] else previous.get(name)
        figures["train_return"] = since["train_return"] / since["episodes"]
        if diagnostics.states_visited is not None:
            figures["states_visited"] = diagnostics.states_visited
        return figures

    def evaluation_seed(self, step: int) -> tuple[int, ...]:
        return self._settings.seed, Stream.EVALUATION, step

    def record_evaluation(self, step: int, results: list[dict[str, float]]) -> list[Metrics]:
        """Take the members' figures, from `summarize`. Returns the rows that this adds to the history."""
        for evaluation in self.evaluations:
            if evaluation.step == step and not evaluation.results:
                evaluation.results = results
        known = len(self.history)
        while self.evaluations and self.evaluations[0].results:
            row = self.evaluations.pop(0).row()
            if self.reports_success:
                row = with_success(row)
            elif "success" in row:
                self.history = list(map(with_success, self.history))
            self.history.append(row)
        return self.history[known:]

    def state(self) -> State:
        return {
            "counts": [self.step, self.episodes, self.updates, self.seconds, self._return_sum],
            "last_totals": self._last_totals,
            "evaluations": {str(evaluation.step): evaluation.state() for evaluation in self.evaluations},
            "history": self.history,
            "heat": self.heat,
            "scripts": self._scripts,
            "population": self.population.state(),
            "weights": vars(self.weights),
            "best": self.population.best(),
        }

    def restore(self, state: State) -> None:
        self.step, self.episodes, self.updates, self.seconds, self._return_sum = state["counts"]
        self._last_totals, self.history, self.heat = state["last_totals"], state["history"], state["heat"]
        self.evaluations = [Evaluation.restored(saved) for saved in state["evaluations"].values()]
        self.population.restore(state["population"])
        self.weights, self._scripts = Weights(**state["weights"]), state.get("scripts")

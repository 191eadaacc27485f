"""The coordinator's Prometheus series, read from the run at each scrape."""

from collections.abc import Iterator
from statistics import fmean

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from demar_coordinator.roster import Roster
from demar_coordinator.shared_run import SharedRun
from demar_core.errors import DivergedError

_DIAGNOSTICS = {
    "q_estimate": "Q_tot on the newest training episodes.",
    "q_true": "The discounted return that followed the same steps.",
    "q_low": "The lowest true value that the rewards allow.",
    "q_high": "The highest true value that the rewards allow.",
    "q_out_of_range": "Whether Q is clearly outside that range.",
    "q_agent": "The mean Q_i.",
    "sensitivity": "The mean dQ_tot/dQ_i.",
    "regularizer": "The regulariser in force.",
    "mixer_subset": "The mixer subset in force.",
    "mixture_entropy": "Entropy of the population's mixture of policies.",
}
"""Metrics of the last evaluation that keep their names."""


class RunGauges(Collector):
    def __init__(self, run: SharedRun, roster: Roster) -> None:
        self._run, self._roster = run, roster

    def collect(self) -> Iterator[Metric]:
        run, coordinator = self._run, self._run.coordinator
        # A run that does not steer these keeps its settings.
        row = run.settings.learner.model_dump(include={"regularizer", "mixer_subset"})
        row |= coordinator.history[-1] if coordinator.history else {}
        for name, meaning, value in (
            ("steps", "Steps that the learner has taken in.", coordinator.step),
            ("steps_target", "Steps at which the run ends.", run.settings.steps),
            ("episodes", "Episodes that the learner has taken in.", coordinator.episodes),
            ("epsilon", "The chance of a random action.", coordinator.epsilon),
            ("actors", "Actors heard from lately.", self._roster.count()),
            ("run_ended", "Whether the run is over.", run.over),
            ("run_diverged", "Whether it ended by diverging.", isinstance(run.failure, DivergedError)),
            ("learner_report_timestamp_seconds", "When the learner last reported episodes.", run.trained_at),
            ("checkpoint_timestamp_seconds", "When a checkpoint was last saved or loaded.", run.saved_at),
            ("evaluations_pending", "Evaluations that wait for results.", len(coordinator.evaluations)),
            ("evaluation_return", "Greedy return in the last evaluation.", row.get("return")),
            ("evaluation_success", "Greedy success rate in the last evaluation.", row.get("success")),
            ("train_return", "Training return before the last evaluation.", row.get("train_return")),
            ("states_visited", "Distinct states at the last evaluation.", row.get("states_visited")),
            *((name, meaning, row.get(name)) for name, meaning in _DIAGNOSTICS.items()),
        ):
            if value is not None:
                yield GaugeMetricFamily(f"demar_{name}", meaning, float(value))
        yield from self._members()

    def _members(self) -> list[Metric]:
        population, labels = self._run.coordinator.population, ["member"]
        selection = GaugeMetricFamily("demar_member_selection", "Chance to play an episode.", labels=labels)
        returns = GaugeMetricFamily(
            "demar_member_return", "Return of recent training episodes.", labels=labels
        )
        bonuses = GaugeMetricFamily("demar_member_bonus", "Bonus per step in recent episodes.", labels=labels)
        played = CounterMetricFamily("demar_member_episodes", "Episodes played.", labels=labels)
        for member, chance in enumerate(population.selection()):
            label = [str(member)]
            selection.add_metric(label, chance)
            played.add_metric(label, self._run.played[member])
            if recent := population.recent(member):
                returns.add_metric(label, fmean(score.task_return for score in recent))
                bonuses.add_metric(label, sum(s.bonus for s in recent) / sum(s.steps for s in recent))
        return [selection, returns, bonuses, played]

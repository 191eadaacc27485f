"""The learner's Prometheus series."""

from statistics import fmean

from prometheus_client import CollectorRegistry, Counter, Gauge

from demar.cluster.membership import Phases
from demar_core.messages import Diagnostics
from demar_replay.client import Delivery


class LearnerSeries:
    def __init__(self, registry: CollectorRegistry) -> None:
        def counter(name: str, meaning: str) -> Counter:
            return Counter(f"demar_learner_{name}", meaning, registry=registry)

        def gauge(name: str, meaning: str) -> Gauge:
            return Gauge(f"demar_learner_{name}", meaning, registry=registry)

        self.phases = Phases("learner", ["training", "waiting", "reporting", "saving"], registry)
        self._updates = counter("updates", "Updates, over all members.")
        self._episodes, self._steps = (
            counter("episodes", "Episodes taken in."),
            counter("steps", "Their steps."),
        )
        self._means = {
            "loss": gauge("loss", "The latest loss."),
            "q_tot": gauge("q_tot", "The latest Q_tot."),
        }
        self._staleness = gauge("staleness_updates", "Updates since the newest episodes' weights.")
        self._bound = gauge("q_bound", "The largest true value that the rewards in replay allow.")
        self._bound.set(1)

    def count(self, delivery: Delivery, updates: int) -> None:
        if not (episodes := delivery.episodes):
            return
        self._episodes.inc(len(episodes))
        self._steps.inc(sum(episode.steps for episode in episodes))
        self._staleness.set(max(0, updates - fmean(delivery.updates)))  # a restart takes `updates` back

    def trained(self, before: Diagnostics, after: Diagnostics, largest_value: float) -> None:
        self._bound.set(max(1, largest_value))
        if updates := after.updates - before.updates:
            self._updates.inc(updates)
            for name, mean in self._means.items():
                mean.set((after.sums[name] - before.sums[name]) / updates)

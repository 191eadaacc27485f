"""The learner's Prometheus series."""

from statistics import fmean

from prometheus_client import CollectorRegistry, Counter, Gauge

from demar.cluster.membership import Phases
from demar_core.messages import Diagnostics
from demar_core.settings import Settings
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
        self._largest_value = 1.0
        gauge("q_bound", "The largest true value that the rewards seen allow.").set_function(
            lambda: self._largest_value
        )

    def count(self, delivery: Delivery, updates: int, settings: Settings) -> None:
        episodes, gamma = delivery.episodes, settings.learner.gamma
        self._episodes.inc(len(episodes))
        self._steps.inc(sum(episode.steps for episode in episodes))
        self._staleness.set(max(0, updates - fmean(delivery.updates)))  # a restart takes `updates` back
        largest_reward = max(float(abs(episode.rewards).max()) for episode in episodes)
        self.note_reward(largest_reward, gamma, max(episode.steps for episode in episodes))

    def note_reward(self, size: float, gamma: float, episode_steps: int) -> None:
        horizon = 1 / (1 - gamma) if gamma < 1 else episode_steps
        self._largest_value = max(self._largest_value, size * horizon)

    def trained(self, before: Diagnostics, after: Diagnostics) -> None:
        if updates := after.updates - before.updates:
            self._updates.inc(updates)
            for name, mean in self._means.items():
                mean.set((after.sums[name] - before.sums[name]) / updates)

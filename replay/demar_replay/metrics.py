"""Replay's Prometheus series."""

from functools import partial

from prometheus_client import CollectorRegistry, Counter, Gauge


class ReplayMetrics:
    def __init__(self, registry: CollectorRegistry) -> None:
        gauge = partial(Gauge, namespace="demar_replay", registry=registry)
        counter = partial(Counter, namespace="demar_replay", registry=registry)
        self.lag = gauge("lag_episodes", "Episodes under permit, or stored and not yet taken by the learner.")
        self.max_lag = gauge("max_lag_episodes", "The setting replay.max_lag.")
        self.peak_lag = gauge("peak_lag_episodes", "The highest lag since the service started.")
        self.bytes = gauge("bytes", "Size of the episodes that no checkpoint holds yet.")
        self.max_bytes = gauge("max_bytes", "The setting replay.max_bytes.")
        self.redis_up = gauge("redis_up", "1 while Redis answers and is fit for use, even if it is full.")
        self.episodes = counter("episodes", "Episodes stored.")
        self.duplicates = counter("duplicates", "Resent episodes that were already stored.")
        self.rejected = counter("rejected", "Messages refused because their episodes are malformed.")

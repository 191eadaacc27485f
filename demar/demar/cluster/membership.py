"""What the replay, learner and actor services all do: find the run, and leave when it ends."""

import logging
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from time import monotonic

from prometheus_client import CollectorRegistry, Counter

from demar.stopping import StopSignals
from demar_coordinator.client import CoordinatorClient, spec_of
from demar_coordinator.feed import RunEnded
from demar_proto.access import Access
from demar_proto.link import Link
from demar_proto.monitoring import exposing
from demar_proto.serving import serving_health
from demar_proto.wire.coordinator_pb2 import Run
from demar_replay.client import ReplayClient

log = logging.getLogger("demar")


@dataclass(frozen=True)
class Membership:
    coordinator: CoordinatorClient
    access: Access
    registry: CollectorRegistry
    signals: StopSignals

    def find_run(self) -> Run:
        """Waits for the coordinator."""
        run = self.coordinator.describe()
        if run.ended:
            raise RunEnded
        return run

    @contextmanager
    def replay(self, run: Run, check: Callable[[], None]) -> Iterator[ReplayClient]:
        with closing(Link("replay service", run.replay_address, self.access, run.id, check)) as link:
            yield ReplayClient(link, spec_of(run))


@contextmanager
def membership(coordinator: str, health: str | None, metrics: str | None) -> Iterator[Membership]:
    """`RunEnded` leaves the block quietly."""
    access, signals = Access.from_environment(), StopSignals()
    with ExitStack() as stack, suppress(RunEnded):
        stack.enter_context(signals.installed())
        link = stack.enter_context(closing(Link("coordinator", coordinator, access, check=signals.check)))
        registry = stack.enter_context(exposing(metrics, access))
        if health:
            stack.enter_context(serving_health(health, access))
        yield Membership(CoordinatorClient(link), access, registry, signals)
    log.info("The run has ended.")


class Phases:
    """Where a service's time goes."""

    def __init__(self, service: str, names: list[str], registry: CollectorRegistry) -> None:
        counter = Counter(f"demar_{service}_seconds", "Time by phase.", ["phase"], registry=registry)
        self._counters = {name: counter.labels(name) for name in names}
        self.seconds = dict.fromkeys(names, 0.0)

    @contextmanager
    def __call__(self, name: str) -> Iterator[None]:
        start = monotonic()
        try:
            yield
        finally:
            spent = monotonic() - start
            self.seconds[name] += spent
            self._counters[name].inc(spent)

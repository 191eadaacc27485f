"""`demar actor`: plays evaluations as they fall due, and rounds of episodes as replay permits."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import count
from typing import Protocol

import numpy as np
from prometheus_client import Counter

from demar.cluster.membership import Membership, Phases, log, membership
from demar.training import open_environment
from demar_coordinator.client import settings_of, spec_of
from demar_coordinator.feed import Feed
from demar_coordinator.results import summarize
from demar_core.episode import Episode
from demar_core.errors import TaskError
from demar_core.messages import Assignment, Weights
from demar_core.waiting import Wait
from demar_proto.state_codec import decode_state
from demar_proto.wire.coordinator_pb2 import Run
from demar_replay.client import ReplayClient

_RENEW_SECONDS = 2.0


class Player(Protocol):
    """The actor role, as its service uses it."""

    def collect(self, assignment: Assignment, episodes: int) -> list[Episode]: ...

    def evaluate(self, weights: Weights, seed: tuple[int, ...], episodes: int) -> Iterator[Episode]: ...


def run_actor(coordinator: str, health: str | None, metrics: str | None, threads: int) -> None:
    # An actor holds nothing that a checkpoint needs, so a signal stops anything but closing the task.
    with (
        membership(coordinator, health, metrics) as member,
        ExitStack() as task,
        member.signals.abandonable(),
    ):
        run = member.find_run()
        settings = settings_of(run)
        env = task.enter_context(open_environment(settings))
        if changed := env.spec.differences(spec_of(run)):
            raise TaskError(f"Here {settings.task} differs from the coordinator's in its {changed}.")
        from demar_actor.actor import Actor  # PyTorch loads only if there is work
        from demar_networks.threads import cpu_threads

        with cpu_threads(threads):
            ActorService(member, Actor(env, settings)).serve(run)


class ActorService:
    def __init__(self, member: Membership, player: Player) -> None:
        self._member, self._player, registry = member, player, member.registry
        self._phase = Phases("actor", ["playing", "waiting", "sending", "evaluating"], registry)
        self._steps = Counter("demar_actor_steps", "Steps that replay has acknowledged.", registry=registry)
        self._episodes = Counter("demar_actor_episodes", "Their episodes.", registry=registry)

    def serve(self, run: Run) -> None:
        """Raises `RunEnded` at the end."""
        identity, envs = self._member.coordinator.join(), settings_of(run).actor.envs
        log.info("Joined as actor %s.", identity.name)
        with (
            Feed(self._member.coordinator, identity.name) as feed,
            self._member.replay(run, feed.check) as replay,
            _renewing(replay, identity.name),
        ):
            for number in count():
                granted = self._await_permit(feed, replay, identity.name, envs)
                newest = feed.publication
                assert newest is not None
                weights, seed = Weights(**decode_state(newest.weights)), (*identity.seed, number)
                assignment = Assignment(weights, np.array(newest.selection), newest.epsilon, seed)
                with self._phase("playing"):
                    episodes = self._player.collect(assignment, granted)
                feed.round_ended()
                with self._phase("sending"):
                    replay.append(identity.name, episodes, newest.updates)
                self._episodes.inc(len(episodes))
                self._steps.inc(sum(episode.steps for episode in episodes))

    def _await_permit(self, feed: Feed, replay: ReplayClient, name: str, wanted: int) -> int:
        """Evaluations need no permit, and are played first."""
        wait = Wait()
        while True:
            feed.check()
            if due := feed.evaluation:
                with self._phase("evaluating"):
                    played = self._player.evaluate(
                        Weights(**decode_state(due.weights)), tuple(due.seed), due.episodes
                    )
                    self._member.coordinator.submit(due, summarize(played))
                feed.evaluated()
                wait = Wait()
                continue
            with self._phase("waiting"):
                if feed.publication is None or feed.collected:
                    feed.wait()
                    reason = (
                        "The run has all its steps."
                        if feed.collected
                        else "No learner has published weights."
                    )
                else:
                    granted, reason = replay.permit(name, wanted)
                    if granted:
                        return granted
            wait.because(reason)


@contextmanager
def _renewing(replay: ReplayClient, name: str) -> Iterator[None]:
    """A round may take any time, so a permit expires only when its actor is dead or frozen."""
    done = threading.Event()

    def renew() -> None:
        while not done.wait(_RENEW_SECONDS):
            replay.renew(name)

    thread = threading.Thread(target=renew, daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()

"""`demar learner`: follows the log, trains, and reports to the coordinator."""

import time
from contextlib import suppress
from typing import TYPE_CHECKING, NoReturn

import grpc

from demar.cluster.learner_series import LearnerSeries
from demar.cluster.membership import Membership, log, membership
from demar.stopping import StopSignals
from demar_coordinator.client import Epoch, News, settings_of, spec_of
from demar_core.episode import Episode
from demar_core.errors import DivergedError, PartError
from demar_core.settings import Settings
from demar_core.waiting import Wait
from demar_proto.link import Refused
from demar_proto.wire.coordinator_pb2 import Instruction
from demar_replay.client import Delivery, ReplayClient

if TYPE_CHECKING:
    from demar_learner.learner import Learner


class _ReplayIsAway(Exception):
    """The learner does not wait for replay inside a call, so that it can still report and save."""


def _give_up() -> NoReturn:
    raise _ReplayIsAway


def run_learner(coordinator: str, health: str | None, metrics: str | None, threads: int | None) -> None:
    with membership(coordinator, health, metrics) as member:
        series = LearnerSeries(member.registry)
        while not _train_from_checkpoint(member, series, threads):
            log.info("The coordinator has dropped this learner's work since the checkpoint.")


def _train_from_checkpoint(member: Membership, series: LearnerSeries, threads: int | None) -> bool:
    """Whether the run has ended."""
    run = member.find_run()
    settings = settings_of(run)
    with member.signals.abandonable():
        from demar.cluster.preflight import cluster_learner  # PyTorch loads only if there is work
        from demar_networks.threads import cpu_threads

        learner = cluster_learner(spec_of(run), settings)
    try:
        with cpu_threads(threads or settings.threads), member.replay(run, _give_up) as replay:
            epoch = Epoch(member.coordinator)
            if epoch.start.has_checkpoint:
                learner.restore(*epoch.checkpoint())
            log.info("Training from episode %s.", f"{learner.cursor:,}")
            try:
                _Follower(learner, epoch, replay, settings, series).follow(member.signals)
            except (DivergedError, PartError) as error:
                epoch.abort(error)
                raise
    except Refused as refusal:
        if refusal.code != grpc.StatusCode.ABORTED:
            raise
        time.sleep(0.2)
        return False
    return True


class _Follower:
    def __init__(
        self,
        learner: "Learner",
        epoch: Epoch,
        replay: ReplayClient,
        settings: Settings,
        series: LearnerSeries,
    ) -> None:
        self._learner, self._epoch, self._replay, self._series = learner, epoch, replay, series
        self._settings, self._phase = settings, series.phases
        self._cursor, self._diagnostics = epoch.start.cursor, learner.diagnostics()
        self._reported_at, self._waited = time.monotonic(), self._phase.seconds["waiting"]

    def follow(self, signals: StopSignals) -> None:
        instruction, wants_checkpoint, wait = self._train([], evaluates=True), False, Wait()
        while not instruction.ended:
            if instruction.save or wants_checkpoint or signals.received:
                self._save()
                signals.check()
            with self._phase("waiting"):
                delivery = self._read(instruction)
            wants_checkpoint = delivery.wants_checkpoint
            if delivery.episodes or not (instruction.steps_to_evaluation or instruction.collected):
                self._series.count(delivery, self._learner.updates)
                steps = sum(episode.steps for episode in delivery.episodes)
                instruction = self._train(delivery.episodes, steps >= instruction.steps_to_evaluation)
                wait = Wait()
            else:
                instruction = self._report(None)
                awaited = "the last evaluations" if instruction.collected else "episodes"
                wait.because(f"The learner needs {awaited}. Actors connected: {instruction.actors}.")
            self._cursor = delivery.cursor

    def _read(self, instruction: Instruction) -> Delivery:
        if instruction.collected:
            time.sleep(0.05)
        else:
            with suppress(_ReplayIsAway):
                # Taking only a part of the lag frees permits while the rest is trained on.
                return self._replay.read(self._cursor, most=max(1, self._settings.replay.max_lag // 8))
        return Delivery([], [], self._cursor, wants_checkpoint=False)

    def _train(self, episodes: list[Episode], evaluates: bool) -> Instruction:
        learner = self._learner
        with self._phase("training"):
            scores = learner.ingest(episodes)
            if evaluates or not learner.runs_ahead:
                self._catch_up()
            weights, diagnostics = learner.weights(), learner.diagnostics(with_measures=evaluates)
            self._catch_up()  # a GPU works on this while the report is sent and the next episodes are read
        self._series.trained(self._diagnostics, diagnostics, learner.inspector.watch.range.size)
        self._diagnostics = diagnostics
        return self._report((scores, weights, diagnostics))

    def _catch_up(self) -> None:
        while self._learner.is_behind():
            self._learner.tick()

    def _report(self, news: News | None) -> Instruction:
        now, waited = time.monotonic(), self._phase.seconds["waiting"]
        with self._phase("reporting"):
            instruction = self._epoch.report(now - self._reported_at, waited - self._waited, news)
        self._reported_at, self._waited = now, waited
        return instruction

    def _save(self) -> None:
        with self._phase("saving"), suppress(_ReplayIsAway):  # a later release covers one that is missed
            self._epoch.save(*self._learner.snapshot(), self._cursor)
            self._replay.release(self._cursor)

"""The four roles joined in one process. A run is then exactly repeatable from its seed."""

from collections.abc import Callable
from dataclasses import asdict, replace
from time import monotonic

import torch

from demar.progress import Display
from demar.report import write_report
from demar.saving import Saver
from demar.stopping import Stopped, StopSignals
from demar.trackers import tracking
from demar_actor.actor import Actor
from demar_coordinator.coordinator import Coordinator
from demar_coordinator.results import summarize
from demar_coordinator.run_folder import RunFolder
from demar_core.episode import Episode
from demar_core.errors import DemarError, DivergedError, TaskError
from demar_core.messages import Weights
from demar_core.settings import Settings
from demar_core.task import VectorEnv
from demar_learner.devices import open_device
from demar_learner.footprint import check_memory
from demar_learner.learner import Learner
from demar_networks.threads import cpu_threads
from demar_replay.memory import MemoryLog

OnRound = Callable[[Coordinator], None]


def train_embedded(env: VectorEnv, settings: Settings, folder: RunFolder, progress: bool) -> None:
    """Train to the end. The report is written however the run ends."""
    device = open_device(settings.device, settings.fused)
    check_memory(env.spec, settings, device)
    display, signals = Display(settings, progress), StopSignals()
    with cpu_threads(settings.threads):
        display.starting()
        run = EmbeddedRun(env, settings, device, folder)
        with folder.claim(settings), signals.installed():
            run.open()
            try:
                with (
                    tracking(settings, folder.path) as track,
                    display.following(run.coordinator.step, len(run.coordinator.history), folder.path),
                ):

                    def on_round(coordinator: Coordinator) -> None:
                        display.update(coordinator.step, coordinator.history, coordinator.warning)
                        track(coordinator.history)

                    run.train(signals, on_round)
            except (Stopped, DemarError) as error:
                if isinstance(error, DemarError):
                    folder.record_failure(error, run.coordinator.step)
                write_report(folder)
                raise
            write_report(folder)


class EmbeddedRun:
    def __init__(self, env: VectorEnv, settings: Settings, device: torch.device, folder: RunFolder) -> None:
        self._settings, self._folder, self._spec = settings, folder, env.spec
        self.actor = Actor(env, settings)
        self.learner = Learner(env.spec, settings, device)
        self.coordinator = Coordinator(settings)
        self._saver = Saver(folder)
        self._playing: Weights | None = None
        """Where the learner runs ahead: the weights from before the updates that it is making."""

    def open(self) -> None:
        """Carry on from the folder's checkpoint, or give it its first one."""
        folder, checkpoint = self._folder, self._folder.checkpoint
        resuming = checkpoint.exists()
        self.coordinator = folder.coordinator(self._settings, self._spec)
        if resuming:
            self.learner.restore(checkpoint.part("learner"), checkpoint.segments())
            self._saver.step = self.coordinator.step
            if self.learner.runs_ahead and checkpoint.holds("playing"):
                self._playing = Weights(**checkpoint.part("playing"))
        if not self.coordinator.finished:
            folder.describe(self._settings)
        if not resuming:
            self._save()
        folder.rewind(self.coordinator.history)

    def train(self, signals: StopSignals, on_round: OnRound) -> None:
        """Train to the end. A stop or a failing environment is saved first; a divergence is not."""
        try:
            try:
                self._loop(signals, on_round)
            except (Stopped, TaskError):
                self._save()
                raise
            finally:
                self._saver.wait()
            self._save()
        except DivergedError as error:
            raise error.explained(self.coordinator.step, self._saver.step) from None

    def _loop(self, signals: StopSignals, on_round: OnRound) -> None:
        """Each phase does only what the saved state says is owed, so a run may stop between any two."""
        actor, learner, coordinator = self.actor, self.learner, self.coordinator
        replay: MemoryLog[list[Episode]] = MemoryLog(learner.cursor)
        saved_at = counted_to = monotonic()
        while True:
            while learner.is_behind():
                signals.check()
                learner.tick()
            evaluates = not coordinator.steps_to_evaluation
            waits = evaluates or self._playing is None
            if waits:
                coordinator.publish(learner.weights())
            coordinator.seconds += monotonic() - counted_to

            if waits:
                coordinator.review(learner.diagnostics(with_measures=evaluates))
            self._evaluate(signals)
            on_round(coordinator)
            if coordinator.finished:
                return
            counted_to = monotonic()
            if counted_to - saved_at >= self._settings.checkpoint.every_seconds and not self._saver.is_busy:
                self._save(in_background=learner.runs_ahead)
                saved_at = monotonic()

            assignment = replace(coordinator.assignment(), weights=self._playing or coordinator.weights)
            with signals.abandonable():
                episodes = actor.collect(assignment, self._settings.actor.envs)
            replay.append("actor", learner.cursor, len(episodes), episodes)
            [(_, episodes)], _ = replay.read(learner.cursor, len(episodes))
            coordinator.record(learner.ingest(episodes))
            replay.release(learner.cursor)
            if learner.runs_ahead:  # the next round is played while this one is trained on
                self._playing = learner.weights()
                if coordinator.steps_to_evaluation:
                    coordinator.review(learner.diagnostics())

    def _evaluate(self, signals: StopSignals) -> None:
        coordinator, episodes = self.coordinator, self._settings.evaluation.episodes
        while coordinator.evaluations:
            due = coordinator.evaluations[0]
            with signals.abandonable():
                played = self.actor.evaluate(due.weights, coordinator.evaluation_seed(due.step), episodes)
                results = summarize(played)
            self._folder.record_evaluation(coordinator, self._settings, due.step, results)

    def _save(self, in_background: bool = False) -> None:
        self.coordinator.publish(self.learner.weights())
        learner, segments = self.learner.snapshot()
        parts = {"task": asdict(self._spec), "coordinator": self.coordinator.state(), "learner": learner}
        if self._playing:
            parts["playing"] = vars(self._playing)
        save = self._saver.save_in_background if in_background else self._saver.save
        save(self.coordinator.step, parts, segments)

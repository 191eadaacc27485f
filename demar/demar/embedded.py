"""The four roles joined in one process. A run is then exactly repeatable from its seed."""

from collections.abc import Callable
from dataclasses import asdict
from time import monotonic

import torch

from demar.progress import Display
from demar.report import write_report
from demar.stopping import Stopped, StopSignals
from demar_actor.actor import Actor
from demar_coordinator.coordinator import Coordinator, Metrics
from demar_coordinator.results import summarize
from demar_coordinator.run_folder import RunFolder
from demar_core.errors import DivergedError, TaskError
from demar_core.settings import Settings
from demar_core.task import VectorEnv
from demar_learner.devices import open_device
from demar_learner.footprint import check_memory
from demar_learner.learner import Learner
from demar_networks.threads import cpu_threads
from demar_replay.memory import MemoryReplay


def train_embedded(env: VectorEnv, settings: Settings, folder: RunFolder, progress: bool) -> list[Metrics]:
    """Train to the end and return the run's metrics. The report is written however the run ends."""
    device = open_device(settings.device)
    check_memory(env.spec, settings, device)
    display, signals = Display(settings, progress), StopSignals()
    with cpu_threads(settings.threads):
        display.say("Starting. The first run on a machine takes half a minute to compile its kernels.")
        run = EmbeddedRun(env, settings, device, folder)
        with folder.claim(settings), signals.installed():
            run.open()
            try:
                with display.following(run.coordinator, folder.path):
                    run.train(signals, display.update)
            except (Stopped, TaskError, DivergedError):
                write_report(folder)
                raise
            write_report(folder)
    return run.coordinator.history


class EmbeddedRun:
    def __init__(self, env: VectorEnv, settings: Settings, device: torch.device, folder: RunFolder) -> None:
        self._settings, self._folder, self._spec = settings, folder, env.spec
        self.actor = Actor(env, settings)
        self.learner = Learner(env.spec, settings, device)
        self.coordinator = Coordinator(settings, self.learner.weights())
        self._saved_step = 0

    def open(self) -> None:
        """Carry on from the folder's checkpoint, or give it its first one."""
        folder, checkpoint = self._folder, self._folder.checkpoint
        resuming = checkpoint.exists()
        if resuming:
            folder.check_task(self._spec)
            self.coordinator.restore(checkpoint.part("coordinator"))
            self.learner.restore(checkpoint.part("learner"), checkpoint.segments())
            self._saved_step = self.coordinator.step
        if not self.coordinator.finished:
            folder.describe(self._settings)
        if not resuming:
            self._save()
        folder.write_metrics(self.coordinator.history)  # drops rows that are newer than the checkpoint

    def train(self, signals: StopSignals, on_round: Callable[[Coordinator], None]) -> None:
        """Train to the end. A stop or a failing environment is saved first; a divergence is not."""
        try:
            try:
                self._loop(signals, on_round)
            except (Stopped, TaskError):
                self._save()
                raise
            self._save()
        except DivergedError as error:
            raise DivergedError(
                f"Training diverged at step {self.coordinator.step:,}. {error} The last good checkpoint, "
                f"from step {self._saved_step:,}, is intact. Try a lower learner.learning_rate, a higher "
                "learner.regularizer, env.normalize_rewards=true or env.normalize_observations=true."
            ) from None

    def _loop(self, signals: StopSignals, on_round: Callable[[Coordinator], None]) -> None:
        """Each phase does only what the saved state says is owed, so a run may stop between any two."""
        actor, learner, coordinator = self.actor, self.learner, self.coordinator
        replay = MemoryReplay(self._settings.replay.max_lag, learner.cursor)
        saved_at = counted_to = monotonic()
        while True:
            while learner.is_behind():
                signals.check()
                learner.tick()
            coordinator.publish(learner.weights())
            coordinator.seconds += monotonic() - counted_to

            if seed := coordinator.evaluation_seed():
                with signals.abandonable():
                    results = summarize(actor.evaluate(coordinator.weights, seed))
                self._folder.append_metrics(coordinator.record_evaluation(results, learner.diagnostics()))
            on_round(coordinator)
            if coordinator.finished:
                return
            counted_to = monotonic()
            if counted_to - saved_at >= self._settings.checkpoint.every_seconds:
                self._save()
                saved_at = monotonic()

            with signals.abandonable():
                episodes = actor.collect(coordinator.assignment(), replay.permit(self._settings.actor.envs))
            replay.append(episodes)
            coordinator.record(learner.ingest(replay.read(learner.cursor)))
            replay.release(learner.cursor)

    def _save(self) -> None:
        self.coordinator.publish(self.learner.weights())
        learner, segments = self.learner.snapshot()
        parts = {"task": asdict(self._spec), "coordinator": self.coordinator.state(), "learner": learner}
        self._folder.checkpoint.save(parts, segments)
        self._saved_step = self.coordinator.step

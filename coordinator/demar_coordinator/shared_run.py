"""A run as a cluster's services share it: its epochs, its checkpoints and its end."""

import secrets
import time
from collections import Counter
from dataclasses import asdict
from hashlib import sha256

from pydantic import BaseModel, Field, ValidationError

from demar_coordinator.files import write_atomically
from demar_coordinator.run_folder import RunFolder
from demar_core.errors import DemarError, DivergedError, RunFolderError
from demar_core.messages import Diagnostics, Score, Weights
from demar_core.seeding import Stream
from demar_core.settings import Settings
from demar_core.task import TaskSpec
from demar_proto.state_codec import encode_state


class ClusterNote(BaseModel):
    """`cluster.json`: what must outlast both a coordinator and a return to the checkpoint."""

    nonce: str = Field(default_factory=lambda: secrets.token_hex(8))
    epoch: int = 0
    address: str = ""
    """Where the coordinator last listened."""
    run: str = ""
    """The id that it served there."""

    @classmethod
    def of(cls, folder: RunFolder) -> "ClusterNote":
        try:
            return cls.model_validate_json(folder.cluster.read_bytes()) if folder.cluster.exists() else cls()
        except ValidationError:
            raise RunFolderError(f"{folder.cluster} is damaged. Stop all services and delete it.") from None


class SharedRun:
    def __init__(self, folder: RunFolder, settings: Settings, spec: TaskSpec) -> None:
        """Changes nothing in the folder until `open`."""
        self.folder, self.settings, self.spec = folder, settings, spec
        self._note = ClusterNote.of(folder)
        if folder.checkpoint.exists():
            folder.checkpoint.verify()
        self._load()
        # A copy of the folder gets another id, and so does a run that has trained embedded in between.
        place = (self._note.nonce, str(folder.path.resolve()), folder.path.stat().st_ino, self._origin)
        self.id = sha256(repr(place).encode()).hexdigest()[:16]
        self.over = self.coordinator.finished
        self.failure: DemarError | None = None
        self.stopping = self.has_learner = False
        self.played: Counter[int] = Counter()
        """Each member's episodes since this coordinator started."""
        self.trained_at = time.time()
        self._actors = 0

    def _load(self) -> None:
        checkpoint = self.folder.checkpoint
        self.coordinator = self.folder.coordinator(self.settings, self.spec)
        self._origin = self.cursor = self.coordinator.episodes
        if checkpoint.holds("log"):
            log = checkpoint.part("log")
            self._origin, self.cursor = log["origin"], log["cursor"]
        self.saved_step, self.saved_at = self.coordinator.step, time.time()
        self._has_checkpoint = checkpoint.exists()

    def open(self, address: str) -> None:
        if not self.over:
            self.folder.describe(self.settings)
        self._note.address, self._note.run = address, self.id
        self._begin_epoch()

    def _begin_epoch(self) -> None:
        self._note.epoch += 1
        write_atomically(self.folder.cluster, self._note.model_dump_json(indent=2).encode())
        if self._has_checkpoint:
            self.folder.rewind(self.coordinator.history)

    @property
    def epoch(self) -> int:
        return self._note.epoch

    def admit_actor(self) -> tuple[str, tuple[int, ...]]:
        """A name and a seed that no other actor of the run has had."""
        self._actors += 1
        return f"{self.epoch}.{self._actors}", (
            self.settings.seed,
            Stream.CLUSTER_PLAY,
            self.epoch,
            self._actors,
        )

    def admit_learner(self) -> None:
        self.rewind()
        self.has_learner = True

    def rewind(self) -> None:
        """Go back to the checkpoint, where every learner starts."""
        self._load()
        self._begin_epoch()

    def advance(self, scores: list[Score], weights: Weights, diagnostics: Diagnostics) -> None:
        self.coordinator.publish(weights)
        self.coordinator.record(scores)
        self.coordinator.review(diagnostics)
        self.played.update(score.member for score in scores)
        if scores:
            self.trained_at = time.time()

    def record_evaluation(self, step: int, results: list[dict[str, float]]) -> None:
        self.folder.record_evaluation(self.coordinator, self.settings, step, results)

    @property
    def wants_checkpoint(self) -> bool:
        coordinator = self.coordinator
        is_due = self.stopping or time.time() - self.saved_at >= self.settings.checkpoint.every_seconds
        is_needed = not self._has_checkpoint or coordinator.finished
        return not self.over and (is_needed or (is_due and coordinator.step > self.saved_step))

    def commit(self, files: dict[str, str], segments: list[str], cursor: int) -> None:
        """Complete a checkpoint from the digests of the learner's `files`, which are already written."""
        checkpoint = self.folder.checkpoint
        own = {
            "task": asdict(self.spec),
            "coordinator": self.coordinator.state(),
            "log": {"origin": self._origin, "cursor": cursor},
        }
        parts = {name: checkpoint.write(name, encode_state(state)) for name, state in own.items()}
        known = files | checkpoint.stored_segments()
        checkpoint.commit(parts | {"learner": files["learner"]}, {name: known[name] for name in segments})
        self.folder.snapshots.settle(self.coordinator.history)
        self.cursor, self.saved_step, self.saved_at = cursor, self.coordinator.step, time.time()
        self._has_checkpoint, self.over = True, self.coordinator.finished

    def fail(self, error: DemarError) -> None:
        if isinstance(error, DivergedError):
            error = error.explained(self.coordinator.step, self.saved_step)
        if not self.over:
            self.failure, self.over = error, True
            self.folder.record_failure(error, self.coordinator.step)

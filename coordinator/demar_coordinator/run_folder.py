"""The folder that holds one run's record."""

import json
import platform
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib.metadata import version
from pathlib import Path

from filelock import FileLock, Timeout
from pydantic import BaseModel, TypeAdapter, ValidationError

from demar_coordinator.checkpoint import Checkpoint
from demar_coordinator.coordinator import Coordinator, Metrics
from demar_coordinator.files import write_atomically
from demar_coordinator.snapshots import Snapshots
from demar_core.errors import DemarError, RunFolderError, SettingsError
from demar_core.parsing import parse
from demar_core.settings import Settings
from demar_core.task import TaskSpec
from demar_core.yaml_text import dump_settings, read_settings_file

_LIBRARIES = ("demar", "torch", "numpy", "numba", "pettingzoo", "gymnasium")


@contextmanager
def file_errors(path: Path) -> Iterator[None]:
    """Name a full disk or a missing permission in the run folder at `path`."""
    try:
        yield
    except OSError as error:
        raise RunFolderError(f"Cannot use {error.filename or path}: {error.strerror}.") from error


class Failure(BaseModel):
    """`failure.json`: why the run ended early. It stays until the run is resumed."""

    kind: str
    """The name of the error's class."""
    message: str
    step: int


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.config, self.metrics = path / "config.yaml", path / "metrics.jsonl"
        self.versions, self.report = path / "versions.json", path / "report.html"
        self.cluster, self._failure = path / "cluster.json", path / "failure.json"
        self.checkpoint = Checkpoint(path / "checkpoint")
        self.snapshots = Snapshots(path / "snapshots")

    def settings(self) -> Settings:
        """The settings that the run was last started with."""
        if not self.path.exists():
            raise RunFolderError(f"{self.path} is not a run folder: it does not exist.")
        self.checkpoint.check_manifest()  # first, since a newer release may have written unknown settings
        if not self.config.is_file():
            raise RunFolderError(f"{self.path} is not a run folder: it has no config.yaml.")
        try:
            stored = read_settings_file(self.config)
            settings = parse(Settings, stored)
            if "checkpoint" not in stored:  # it follows all that defines the experiment
                raise SettingsError("it is cut short.")
            return settings
        except SettingsError as error:
            raise RunFolderError(f"{self.config} does not hold a run's settings: {error}") from None

    def check(self, settings: Settings) -> None:
        """Refuse a folder where this run would overwrite something else. Changes nothing."""
        if self.path.exists() and not self.path.is_dir():
            raise RunFolderError(f"{self.path} is a file. Choose a folder for --out.")
        # A run writes versions.json first, so without it these names are someone else's.
        is_a_run = self.versions.is_file() and b'"demar"' in self.versions.read_bytes()
        names = (
            self.config,
            self.metrics,
            self.report,
            self.versions,
            self.cluster,
            self._failure,
            self.path / "checkpoint",
            self.snapshots.folder,
        )
        if not is_a_run and (taken := [path.name for path in names if path.exists()]):
            raise RunFolderError(
                f"{self.path} is not a run folder, and a run would overwrite its {', '.join(taken)}. "
                "Choose another --out."
            )
        if self.metrics.exists() and not self.checkpoint.exists():
            raise RunFolderError(f"The run in {self.path} has lost its checkpoint. Choose another --out.")
        if self.config.exists() or self.checkpoint.exists():
            self._check_same_experiment(self.settings().experiment(), settings.experiment())

    def _check_same_experiment(self, stored: dict[str, object], wanted: dict[str, object]) -> None:
        if differences := [
            f"  {key}: {stored.get(key)!r} there, {wanted.get(key)!r} now"
            for key in stored | wanted
            if stored.get(key) != wanted.get(key) or (key in stored) != (key in wanted)
        ]:
            raise RunFolderError(
                "\n".join([f"{self.path} holds a run with other settings:", *differences])
                + f"\nChoose another --out, or resume that run with --config {self.config}."
            )

    def spec(self) -> TaskSpec:
        return TypeAdapter(TaskSpec).validate_python(self.checkpoint.part("task"))

    def check_task(self, spec: TaskSpec) -> None:
        """Refuse an environment whose sizes have changed since the checkpoint."""
        if changed := spec.differences(self.spec()):
            raise RunFolderError(
                f"The environment's {changed} changed since the run in {self.path} was trained."
            )

    @contextmanager
    def claim(self, settings: Settings) -> Iterator[None]:
        """Hold the folder for this run. The system drops the lock with the process, however that ends."""
        self.check(settings)
        self.path.mkdir(parents=True, exist_ok=True)
        try:
            lock = FileLock(self.path / ".lock").acquire(blocking=False)
        except Timeout:
            raise RunFolderError(f"{self.path} is in use by a run that is still training.") from None
        with lock:
            self.check(settings)  # another run may have come and gone since the first look
            yield

    def coordinator(self, settings: Settings, spec: TaskSpec) -> Coordinator:
        """The coordinator as the checkpoint has it, or a new one. Changes nothing."""
        coordinator = Coordinator(settings)
        if self.checkpoint.exists():
            self.check_task(spec)
            coordinator.restore(self.checkpoint.part("coordinator"))
        return coordinator

    def failure(self) -> Failure | None:
        try:
            return Failure.model_validate_json(self._failure.read_bytes()) if self._failure.exists() else None
        except ValidationError:
            raise RunFolderError(f"{self._failure} is damaged.") from None

    def record_failure(self, error: DemarError, step: int) -> None:
        failure = Failure(kind=error.kind, message=str(error), step=step)
        with suppress(OSError):  # the failure may be a full disk
            write_atomically(self._failure, json.dumps(failure.model_dump(), indent=2).encode())

    def clear_failure(self) -> None:
        self._failure.unlink(missing_ok=True)

    def describe(self, settings: Settings) -> None:
        """Note what the run now trains with."""
        self.clear_failure()
        versions = {"python": platform.python_version()} | {name: version(name) for name in _LIBRARIES}
        write_atomically(self.versions, json.dumps(versions, indent=2).encode())
        write_atomically(self.config, dump_settings(settings).encode())

    def read_metrics(self) -> list[Metrics]:
        """The rows so far, without a last one that is only half written."""
        lines = self.metrics.read_bytes().split(b"\n")[:-1] if self.metrics.exists() else []
        try:
            return [json.loads(line) for line in lines]
        except ValueError:
            raise RunFolderError(f"{self.metrics} is damaged: a line of it is not JSON.") from None

    def write_metrics(self, rows: list[Metrics]) -> None:
        write_atomically(self.metrics, "".join(map(_line, rows)).encode())

    def rewind(self, history: list[Metrics]) -> None:
        """Drop the rows and snapshots that are newer than the checkpoint's `history`."""
        self.write_metrics(history)
        self.snapshots.settle(history)

    def record_evaluation(
        self, coordinator: Coordinator, settings: Settings, step: int, results: list[dict[str, float]]
    ) -> None:
        """Give the coordinator an evaluation's results, and store the rows that this completes."""
        pending, known = list(coordinator.evaluations), len(coordinator.history)
        had_success = coordinator.reports_success
        rows = coordinator.record_evaluation(step, results)
        for number, evaluation in enumerate(pending[: len(rows)], known):
            self.snapshots.consider(evaluation, coordinator.history[:number], settings)
        if known and coordinator.reports_success and not had_success:  # the earlier rows have gained it
            self.write_metrics(coordinator.history)
        else:
            with self.metrics.open("a", encoding="utf-8") as file:
                file.writelines(map(_line, rows))


def _line(row: Metrics) -> str:
    return json.dumps(row) + "\n"

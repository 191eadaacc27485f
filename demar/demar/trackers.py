"""Copies a run's metrics to TensorBoard and Weights & Biases, where its settings ask for them."""

import secrets
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from demar_coordinator.coordinator import Metrics
from demar_coordinator.files import write_atomically
from demar_core.errors import SettingsError
from demar_core.settings import Settings

Track = Callable[[list[Metrics]], None]
"""Takes all rows so far, each time there may be new ones."""


def check_trackers(settings: Settings) -> None:
    for name, wanted in vars(settings.tracking).items():
        if wanted and not find_spec(name):
            raise SettingsError(f"tracking.{name} needs an extra: pip install 'demar[{name}]'.")


@contextmanager
def tracking(settings: Settings, folder: Path) -> Iterator[Track]:
    trackers: list[_TensorBoard | _WeightsAndBiases] = []

    def track(history: list[Metrics]) -> None:
        for tracker in trackers:
            tracker.follow(history)

    with ExitStack() as stack:
        if settings.tracking.tensorboard:
            trackers.append(stack.enter_context(closing(_TensorBoard(folder / "tensorboard"))))
        if settings.tracking.wandb:
            trackers.append(stack.enter_context(closing(_WeightsAndBiases(settings, folder))))
        yield track


def _scalars(row: Metrics) -> dict[str, float]:
    members = enumerate(row.get("members", []))
    scalars = {f"member_{number}/{name}": value for number, own in members for name, value in own.items()}
    return scalars | {name: value for name, value in row.items() if isinstance(value, int | float)}


class _TensorBoard:
    """Its file is written anew at the start, and whenever the run goes back to a checkpoint."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._writer: Any = None
        self._written: list[Metrics] = []

    def follow(self, history: list[Metrics]) -> None:
        from tensorboard.summary import Writer

        known = len(self._written)
        if self._writer is None or history[known - 1 : known] != self._written[-1:]:
            self.close()
            for path in self._folder.glob("events.out.tfevents.*"):
                path.unlink()
            self._writer, self._written = Writer(str(self._folder)), []
        for row in history[len(self._written) :]:
            for name, value in _scalars(row).items():
                self._writer.add_scalar(name, value, row["step"])
            self._writer.flush()
            self._written.append(row)

    def close(self) -> None:
        if self._writer is not None:
            self._writer.close()


class _WeightsAndBiases:
    """A resumed run keeps its id. W&B cannot take rows back, so repeated steps are skipped."""

    def __init__(self, settings: Settings, folder: Path) -> None:
        import wandb

        identity = folder / "wandb" / "id"
        if not identity.exists():
            identity.parent.mkdir(exist_ok=True)
            write_atomically(identity, secrets.token_hex(8).encode())
        try:
            self._run = wandb.init(
                project=settings.tracking.wandb,
                name=folder.resolve().name,
                id=identity.read_text(encoding="utf-8"),
                dir=folder,
                config=settings.plain(),
                resume="allow",
                allow_val_change=True,
                reinit="create_new",
                settings=wandb.Settings(console="off", quiet=True, x_disable_meta=True, disable_git=True),
            )
        except wandb.Error as error:
            raise SettingsError(f"tracking.wandb: {error}") from None
        self._next_step = self._run.step

    def follow(self, history: list[Metrics]) -> None:
        if history and history[-1]["step"] >= self._next_step:
            for row in history:
                if row["step"] >= self._next_step:
                    self._run.log(_scalars(row), step=row["step"], commit=True)
            self._next_step = history[-1]["step"] + 1

    def close(self) -> None:
        self._run.finish()

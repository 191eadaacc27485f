"""The team in a run's checkpoint or in one of its snapshots."""

import logging
from dataclasses import dataclass
from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import Any

from demar_coordinator.run_folder import RunFolder, file_errors
from demar_coordinator.snapshots import read_snapshot
from demar_core.errors import DivergedError, RunFolderError, SettingsError
from demar_core.messages import Weights
from demar_core.settings import Settings
from demar_core.task import TaskSpec


@dataclass(frozen=True)
class SavedTeam:
    folder: RunFolder
    settings: Settings
    spec: TaskSpec
    weights: Weights
    """Those of the chosen member alone, as a population of one."""
    member: int
    step: int


def load_team(
    run: str | PathLike[str], snapshot: str | int | None = None, member: int | None = None
) -> SavedTeam:
    """`run` is a run folder or one of its snapshot files, and `snapshot` is `best` or a step."""
    path = Path(run).expanduser()
    is_snapshot = path.suffix == ".safetensors" and path.absolute().parent.name == "snapshots"
    folder = RunFolder(path.absolute().parent.parent if is_snapshot else path)
    with file_errors(folder.path):
        _check_single(folder)
        settings, spec = folder.settings(), folder.spec()
        if snapshot is not None:
            saved = read_snapshot(folder.snapshots.find(snapshot))
        elif is_snapshot:
            saved = read_snapshot(path)
        else:
            saved = folder.checkpoint.part("coordinator")
            saved["step"] = saved["counts"][0]
            _warn_if_diverged(folder, saved["step"])
    agents, shift, scale = (saved["weights"][name] for name in ("agents", "shift", "scale"))
    member = saved["best"] if member is None else _checked_member(member, len(agents))
    team = SavedTeam(folder, settings, spec, Weights(agents[[member]], shift, scale), member, saved["step"])
    _check_fit(team)
    return team


def _check_single(folder: RunFolder) -> None:
    """A sweep keeps its runs three folders down, under names that nobody would guess."""
    if folder.config.exists() or folder.checkpoint.exists():
        return
    for depth in (1, 2, 3):
        if found := min(folder.path.glob("*/" * depth + "checkpoint/manifest.json"), default=None):
            raise RunFolderError(
                f"{folder.path} is not a run folder, but holds some. Name one, such as {found.parent.parent}."
            )


def _warn_if_diverged(folder: RunFolder, saved_step: int) -> None:
    """Its checkpoint may be from long before, even from before any training."""
    if (failure := folder.failure()) and failure.kind == DivergedError.__name__:
        logging.getLogger(__name__).warning(
            f"The run in {folder.path} diverged at step {failure.step:,}. "
            f"This is its team from step {saved_step:,}; a snapshot may be better."
        )


def _checked_member(member: Any, size: int) -> int:
    if isinstance(member, bool) or not isinstance(member, Integral) or not 0 <= int(member) < size:
        raise SettingsError(f"member={member!r}: should be an integer from 0 to {size - 1} in this run.")
    return int(member)


def _check_fit(team: SavedTeam) -> None:
    from demar_networks.team import Teams  # PyTorch loads only once the folder has been read

    if Teams(team.spec, team.settings).network.layout.size != team.weights.agents.shape[2]:
        raise RunFolderError(f"The networks in {team.folder.config} do not fit the saved weights.")

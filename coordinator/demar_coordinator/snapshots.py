"""Weights alone, from evaluations along the run: some evenly spaced, and the best so far."""

import re
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from safetensors import SafetensorError

from demar_coordinator.checkpoint import FORMAT_VERSION, check_format
from demar_coordinator.evaluation import Evaluation, Metrics
from demar_coordinator.files import write_atomically
from demar_core.arrays import State
from demar_core.errors import RunFolderError
from demar_core.settings import Settings
from demar_proto.state_codec import decode_state, encode_state

_NAME = re.compile(r"(step|best)-(\d+)\.safetensors")


class Snapshots:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def consider(self, evaluation: Evaluation, earlier: list[Metrics], settings: Settings) -> None:
        """Keep the weights if they are the first past a further share of the run, or the best yet."""
        step, before = evaluation.step, earlier[-1]["step"] if earlier else 0
        count, achieved = settings.checkpoint.snapshots, evaluation.row()["return"]
        if min(step * count // settings.steps, count) > before * count // settings.steps:
            self._write("step", evaluation)
        if all(achieved >= row["return"] for row in earlier):
            self._write("best", evaluation)

    def settle(self, history: list[Metrics]) -> None:
        """Match a checkpoint's `history`."""
        last = history[-1]["step"] if history else 0
        for step, path in [*self._files("best").items(), *self._files("step").items()]:
            if step > last:
                path.unlink()
        self.drop_former_bests(last)

    def drop_former_bests(self, saved_step: int) -> None:
        """A former best stays until a checkpoint covers its successor, since a resume may need it."""
        covered = sorted(entry for entry in self._files("best").items() if entry[0] <= saved_step)
        for _, path in covered[:-1]:
            path.unlink()

    def find(self, name: str | int) -> Path:
        """The file of `best`, or of a step."""
        best = self._files("best")
        files: dict[str | int, Path] = dict(sorted((best | self._files("step")).items()))
        if best:
            files["best"] = best[max(best)]
        if name not in list(files):
            kept = f"It has: {', '.join(map(str, files))}." if files else "It has none yet."
            raise RunFolderError(f"The run in {self.folder.parent} has no snapshot '{name}'. {kept}")
        return files[name]

    def _files(self, kind: str) -> dict[int, Path]:
        names = ((_NAME.fullmatch(path.name), path) for path in self.folder.glob(f"{kind}-*"))
        return {int(name[2]): path for name, path in names if name}

    def _write(self, kind: str, evaluation: Evaluation) -> None:
        state = {"step": evaluation.step, "best": evaluation.best, "weights": vars(evaluation.weights)}
        self.folder.mkdir(exist_ok=True)
        write_atomically(
            self.folder / f"{kind}-{evaluation.step}.safetensors",
            encode_state(state | {"format": FORMAT_VERSION, "digest": _digest(state)}),
        )


def read_snapshot(path: Path) -> State:
    """Its `step`, `best` member and `weights`."""
    with suppress(SafetensorError, KeyError, ValueError):
        state = decode_state(path.read_bytes())
        check_format(state.pop("format"), f"The snapshot {path}")
        if state.pop("digest") == _digest(state):
            return state
    raise RunFolderError(f"The snapshot {path} is damaged: it is not as it was saved.")


def _digest(state: State) -> str:
    arrays = (values.tobytes() for _, values in sorted(state["weights"].items()))
    return sha256(b"".join([f"{state['step']} {state['best']}".encode(), *arrays])).hexdigest()

"""Times whole runs, through the interfaces that users call."""

import json
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter, sleep
from typing import Any

from demar.sweeps.records import State
from demar.sweeps.sweeping import sweep
from demar.training import train_with
from demar_coordinator.run_folder import RunFolder
from demar_core.errors import DemarError
from demar_core.settings import EvaluationSettings, Settings

_LOOK_SECONDS = 0.02


def training_rate(settings: Settings, actors: int | None = None) -> float:
    """Steps a second after the first quarter of a run, which holds its start-up and warm-up."""
    evaluation = EvaluationSettings(every=settings.steps // 4, episodes=1)
    with TemporaryDirectory() as folder:
        result = train_with(settings.model_copy(update={"evaluation": evaluation}), folder, actors, False)
    first, last = result.metrics[0], result.metrics[-1]
    return (last["step"] - first["step"]) / (last["seconds"] - first["seconds"])


def sweep_rate(task: str, seeds: int, settings: dict[str, Any]) -> float:
    """Steps a second over all seeds of a sweep, from the command to its end."""
    with TemporaryDirectory() as home:
        file, started = Path(home, "seeds.yaml"), perf_counter()
        file.write_text(json.dumps({"tasks": [task], "seeds": seeds, "settings": settings}), encoding="utf-8")
        result = sweep(file, out=Path(home, "runs"), progress=False)
        if any(status.state != State.FINISHED for status in result.statuses):
            raise DemarError(result.summary())
        return seeds * settings["steps"] / (perf_counter() - started)


def seconds_to_first_update(task: str, device: str, fused: bool) -> float:
    """From the command to the first row of metrics that counts an update."""
    words = [f"device={device}", f"fused={json.dumps(fused)}", "evaluation.every=1", "evaluation.episodes=1"]
    with TemporaryDirectory() as home:
        command, started = (
            [sys.executable, "-m", "demar", "train", task, "--out", home, *words],
            perf_counter(),
        )
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as run:
            try:
                while not any(row["updates"] for row in RunFolder(Path(home)).read_metrics()):
                    if run.poll() is not None:
                        raise DemarError(f"`demar train {task}` failed. Run it to see why.")
                    sleep(_LOOK_SECONDS)
                return perf_counter() - started
            finally:
                run.kill()

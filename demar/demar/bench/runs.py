"""Times whole runs, through the interfaces that users call."""

import json
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter, sleep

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

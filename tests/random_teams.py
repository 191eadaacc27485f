"""Runs whose teams have large random weights: with those, every input sways the actions."""

import numpy as np
import pytest

from demar_coordinator.run_folder import RunFolder
from small_runs import train_small

BEST = 1


def random_run(task, out, **changes):
    """One round of training for two members. The snapshots keep their small, trained weights."""
    changes = {"steps": 1, "explore": "population", "population.size": 2} | changes
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("demar.embedded.write_report", lambda folder: None)
        train_small(task, out, **changes)
    checkpoint = RunFolder(out).checkpoint
    saved = checkpoint.part("coordinator") | {"best": BEST}
    shape = saved["weights"]["agents"].shape
    saved["weights"]["agents"] = 0.4 * np.random.default_rng(0).standard_normal(shape, np.float32)
    checkpoint.save({"task": checkpoint.part("task"), "coordinator": saved}, {})
    return out

"""TensorBoard and Weights & Biases, read back from the files that they write."""

import json
import sys

import pytest
from tensorboard.backend.event_processing.event_file_loader import EventFileLoader
from tensorboard.util.tensor_util import make_ndarray

import demar
from demar.trackers import tracking
from demar_core.settings import Settings
from small_runs import train_small

pytestmark = pytest.mark.usefixtures("no_charts")

TASK = "mpe/simple_spread"


def board(folder, tag):
    """(step, value) in the order written."""
    return [
        (event.step, make_ndarray(value.tensor).item())
        for path in (folder / "tensorboard").iterdir()
        for event in EventFileLoader(str(path)).Load()
        for value in event.summary.value
        if value.tag == tag
    ]


def test_tensorboard_has_each_row_once_even_if_turned_on_at_a_resume(tmp_path):
    train_small(TASK, tmp_path, steps=400)
    for steps in (800, 1200):
        rows = train_small(TASK, tmp_path, steps=steps, tracking={"tensorboard": True}).metrics
    assert board(tmp_path, "return") == [(row["step"], pytest.approx(row["return"])) for row in rows]
    assert board(tmp_path, "member_1/selection")[-1][1] == pytest.approx(rows[-1]["members"][1]["selection"])


def test_tensorboard_forgets_rows_that_a_cluster_has_dropped(tmp_path):
    first, dropped, again = ({"step": step, "return": 1.0, "loss": None} for step in (10, 20, 21))
    with tracking(Settings(task=TASK, tracking={"tensorboard": True}), tmp_path) as track:
        for history in [], [first], [first, dropped], [first, again]:
            track(history)
    assert board(tmp_path, "return") == [(10, 1), (21, 1)]


def test_wandb_gets_settings_and_rows_offline(tmp_path, monkeypatch):
    import wandb
    from wandb.proto.wandb_internal_pb2 import Record

    for name in ("CONFIG", "CACHE", "DATA"):
        monkeypatch.setenv(f"WANDB_{name}_DIR", str(tmp_path / "home"))
    monkeypatch.setenv("WANDB_MODE", "offline")
    monkeypatch.setenv("WANDB_ERROR_REPORTING", "false")
    try:
        result = train_small(TASK, tmp_path / "run", steps=800, tracking={"wandb": "trial"})
    finally:
        wandb.teardown()
    [path] = result.path.glob("wandb/offline-run-*/*.wandb")
    records = [Record.FromString(data) for data in log_records(path.read_bytes())]
    [run] = [record.run for record in records if record.HasField("run")]
    assert (run.project, run.run_id) == ("trial", (result.path / "wandb" / "id").read_text())
    assert {item.key: item.value_json for item in run.config.update}["task"] == f'"{TASK}"'
    logged = [
        {item.key or item.nested_key[0]: json.loads(item.value_json) for item in record.history.item}
        for record in records
        if record.HasField("history")
    ]
    assert [(row["_step"], row["return"]) for row in logged] == [
        (row["step"], row["return"]) for row in result.metrics
    ]


def log_records(data):
    """A LevelDB log of one block: a 7-byte header, then records with their length in bytes 4 and 5 of 7."""
    at = 7
    while at < len(data):
        end = at + 7 + int.from_bytes(data[at + 4 : at + 6], "little")
        yield data[at + 7 : end]
        at = end


@pytest.mark.parametrize(("name", "value"), [("tensorboard", True), ("wandb", "trial")])
def test_a_missing_extra_is_named_before_anything_is_written(tmp_path, monkeypatch, name, value):
    monkeypatch.setitem(sys.modules, name, None)
    with pytest.raises(demar.SettingsError, match=rf"pip install 'demar\[{name}\]'"):
        train_small(TASK, tmp_path / "run", tracking={name: value})
    assert not (tmp_path / "run").exists()

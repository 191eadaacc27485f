"""Run folders that a release has written must open in every later one. Never regenerate these."""

import json
import shutil
from pathlib import Path

import pytest

import demar

STORED = sorted((Path(__file__).parent.parent / "stored_runs").iterdir())


@pytest.mark.parametrize("stored", STORED, ids=[path.name for path in STORED])
def test_a_stored_run_plays_and_resumes(stored, tmp_path):
    out = shutil.copytree(stored, tmp_path / "run")
    rows = [json.loads(line) for line in (out / "metrics.jsonl").read_text().splitlines()]
    expected = json.loads((out / "expected.json").read_text())

    policy, env = demar.load_policy(out), demar.make_env(expected["task"], **expected["args"])
    observations, _ = env.reset(seed=0)
    for actions in expected["actions"]:
        assert policy.act(observations) == actions
        observations, *_ = env.step(actions)

    steps = rows[-1]["step"] + 100
    result = demar.train(expected["task"], config=out / "config.yaml", out=out, steps=steps, progress=False)
    assert result.metrics[: len(rows)] == rows
    assert result.metrics[-1]["updates"] > rows[-1]["updates"]

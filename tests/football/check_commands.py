"""The commands on the real engine, which runs in the environment that `make football` made."""

import json
import subprocess
import sys
from pathlib import Path

from PIL import Image

PYTHON = Path(__file__).parents[2] / ".venv-football/bin/python"
TASK = "grf:academy_3_vs_1_with_keeper"


def demar(*arguments):
    command = [sys.executable, "-m", "demar", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=600, check=False)


def test_a_cluster_trains_and_its_team_can_be_watched(tmp_path):
    small = ["steps=2000", "actor.envs=2", "replay.warmup=2", "evaluation.episodes=1"]
    trained = demar("train", TASK, "--actors", 2, "--out", tmp_path, f"env.python={PYTHON}", *small)
    assert trained.returncode == 0, trained.stderr
    last = json.loads((tmp_path / "metrics.jsonl").read_text().splitlines()[-1])
    assert last["step"] >= 2000 and last["updates"] > 0
    assert (last["return"], last["success"]) in [(-1, 0), (100, 1)]

    rendered = demar("render", tmp_path, "--out", tmp_path / "play.gif")
    assert rendered.returncode == 0, rendered.stderr
    with Image.open(tmp_path / "play.gif") as film:
        assert film.n_frames > 1


def test_forgetting_the_interpreter_names_the_remedy(tmp_path):
    refused = demar("train", TASK, "--out", tmp_path)
    assert refused.returncode != 0
    assert "env.python=.venv-football/bin/python" in refused.stderr and "Traceback" not in refused.stderr

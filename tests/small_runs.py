"""Runs that take a second or two, and ways to compare their folders."""

import itertools
import json
import subprocess
import sys
from pathlib import Path

import demar
from demar_coordinator.run_folder import RunFolder
from demar_core.settings import dotted

TOYS = Path(__file__).with_name("toy_envs.py")

_TINY = {
    "threads": 1,
    "actor.envs": 4,
    "env.workers": 0,
    "learner.hidden": 16,
    "learner.mixer_width": 4,
    "learner.hypernet_width": 8,
    "learner.batch_size": 4,
    "learner.updates_per_episode": 1,
    "learner.target_period": 3,
    "replay.warmup": 2,
    "replay.capacity": 6,  # episodes are evicted, and the mirror is compacted
    "evaluation.every": 400,
    "evaluation.episodes": 2,
    "steps": 1600,
}

SMALL = {
    "grid/pass": _TINY | {"env.args.size": 10, "env.args.max_steps": 30, "method": "demar"},
    "mpe/simple_spread": _TINY
    | {
        "explore": "population",
        "population.size": 2,
        "learner.agent_nets": 2,
        "env.normalize_observations": True,
        "env.normalize_rewards": True,
    },
}
"""Between them, these use every kind of state that a checkpoint holds."""


def settings_of(task, **changes):
    return SMALL.get(task, _TINY) | dotted(changes)


def train_small(task, out, **changes):
    return demar.train(task, out=out, progress=False, **settings_of(task, **changes))


def command(*words):
    return [sys.executable, "-m", "demar", *map(str, words)]


def train_command(task, out, **changes):
    words = [f"{key}={json.dumps(value)}" for key, value in settings_of(task, **changes).items()]
    return command("train", task, "--out", out, *words)


def run(words, **options):
    return subprocess.run(words, capture_output=True, text=True, timeout=240, check=False, **options)


def untimed_metrics(out):
    rows = map(json.loads, (Path(out) / "metrics.jsonl").read_text().splitlines())
    return [row | {"seconds": None} for row in rows]


def saved_weights(out):
    """The bytes of every online and target parameter."""
    values = RunFolder(Path(out)).checkpoint.part("learner")["values"]
    return values["online"]["weights"].tobytes(), values["target"].tobytes()


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def assert_same_run(out, expected):
    assert saved_weights(out) == saved_weights(expected)
    assert untimed_metrics(out) == untimed_metrics(expected)


def on_call(monkeypatch, owner, name, number, action):
    original, calls = getattr(owner, name), itertools.count(1)

    def counted(*arguments):
        if next(calls) == number:
            action()
        return original(*arguments)

    monkeypatch.setattr(owner, name, counted)


class Killed(BaseException):
    """Nothing in the product handles it, so the folder is left as a kill would leave it."""

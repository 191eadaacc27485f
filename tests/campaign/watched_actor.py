"""`demar actor` with a ledger and a leash: python -m campaign.watched_actor actor OPTION...

The folder CAMPAIGN_FOLDER has:
- `ledger.PID`: the log number and tag of each episode that replay has acknowledged to this actor;
- `allowance`: the log number at which actors pause, so that no run ends before its faults have landed;
- `freeze-in-collect.N` or `freeze-in-evaluate.N`: the next actor to get there takes the file and freezes.
"""

import os
import signal
import time
from contextlib import suppress
from pathlib import Path

from campaign.tagged import tag
from demar.cli import main
from demar_actor.actor import Actor
from demar_replay.client import ReplayClient

FOLDER = Path(os.environ["CAMPAIGN_FOLDER"])
_append, _collect, _evaluate = ReplayClient.append, Actor.collect, Actor.evaluate
_newest = 0


def append(self, actor, episodes, updates):
    global _newest
    numbers = _append(self, actor, episodes, updates)
    lines = [f"{n} {tag(e.obs, e.actions)}\n" for n, e in zip(numbers, episodes, strict=True)]
    with (FOLDER / f"ledger.{os.getpid()}").open("a") as ledger:
        ledger.write("".join(lines))
    _newest = numbers[-1]
    return numbers


def collect(*arguments):
    while True:
        freeze_if_asked("collect")
        time.sleep(0.02)
        if _newest < int((FOLDER / "allowance").read_text()):
            return _collect(*arguments)


def evaluate(*arguments):
    freeze_if_asked("evaluate")
    return _evaluate(*arguments)


def freeze_if_asked(place):
    for request in FOLDER.glob(f"freeze-in-{place}.*"):
        with suppress(FileNotFoundError):  # another actor was quicker
            request.unlink()
            os.kill(os.getpid(), signal.SIGSTOP)


if __name__ == "__main__":
    ReplayClient.append, Actor.collect, Actor.evaluate = append, collect, evaluate
    main()

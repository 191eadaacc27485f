"""What a run left behind, and what must be true of it."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from campaign.cluster import TOKEN
from campaign.tagged import STEPS, tag
from demar_coordinator.run_folder import RunFolder
from demar_core.settings import Settings
from small_runs import contents


@dataclass
class Evidence:
    settings: Settings
    acknowledged: list[tuple[int, str]]
    """Log numbers and tags, from the actors' ledgers."""
    trained: list[str]
    """Tags in the order of the learner's mirror, from the last checkpoint."""
    cursor: int
    coordinator_counts: tuple[int, int, int]
    """Steps, episodes and updates."""
    learner_counts: tuple[int, int, int]
    history: list[dict]
    """The checkpoint's."""
    metrics: list[dict]
    """The file's."""
    redis_keys: list[bytes]
    written: bytes
    """The services' output and the run folder's files."""
    resumed: list[dict] = field(default_factory=list)
    """The metrics after some more steps, embedded."""

    @classmethod
    def gather(cls, folder, redis_keys):
        run = RunFolder(folder / "run")
        run.checkpoint.verify()
        coordinator, learner = run.checkpoint.part("coordinator"), run.checkpoint.part("learner")
        segments = sorted(
            (get() for get in run.checkpoint.segments().values()), key=lambda s: s["numbers"][0]
        )
        trained = [
            tag(segment["columns"]["obs"][row:], segment["columns"]["actions"][row:])
            for segment in segments
            for row in np.arange(len(segment["steps"])) * (STEPS + 1)
        ]
        lines = [line.split() for path in folder.glob("ledger.*") for line in path.read_text().splitlines()]
        return cls(
            settings=run.settings(),
            acknowledged=[(int(number), name) for number, name in lines],
            trained=trained,
            cursor=run.checkpoint.part("log")["cursor"],
            coordinator_counts=tuple(coordinator["counts"][:3]),
            learner_counts=(
                sum(int(segment["steps"].sum()) for segment in segments),
                learner["mirror"]["count"],
                int(np.sum(learner["values"]["online"]["steps"])),
            ),
            history=coordinator["history"],
            metrics=run.read_metrics(),
            redis_keys=redis_keys,
            written=b"".join(contents(folder).values()),
        )

    @property
    def ratio(self):
        _, episodes, updates = self.learner_counts
        return updates / episodes

    def violations(self):
        """The names of the invariants that do not hold."""
        settings, steps = self.settings, [row["step"] for row in self.metrics]
        # Episodes from the last cursor on are surplus to the run's steps, and are dropped by design.
        owed = [(number, name) for number, name in self.acknowledged if number < self.cursor]
        intervals = [step // settings.evaluation.every for step in steps]
        last = tuple(self.metrics[-1][name] for name in ("step", "episodes", "updates"))
        holds = {
            "no episode is trained twice": max(Counter(self.trained).values()) == 1,
            "no acknowledged episode is lost": {name for _, name in owed} <= set(self.trained),
            "episodes keep their numbers": all(self.trained[n : n + 1] == [name] for n, name in owed),
            "the log has no gaps": self.cursor == len(self.trained),
            # An actor that is killed or frozen may miss the acknowledgement of a round.
            "the ledger covers the log": len(owed) >= 0.9 * self.cursor,
            "the run has all its steps": last[0] >= settings.steps,
            "metrics equal the checkpoint's history": self.metrics == self.history,
            "one row per interval": intervals == list(range(1, last[0] // settings.evaluation.every + 1)),
            "all agree on the counts": self.coordinator_counts == self.learner_counts == last,
            "the ratio is within 5%": abs(self.ratio / settings.learner.updates_per_episode - 1) <= 0.05,
            "Redis is left empty": not self.redis_keys,
            "no traceback": b"Traceback" not in self.written,
            "the token is not written": TOKEN.encode() not in self.written,
            "it resumes embedded": self.resumed[: len(steps)] == self.metrics
            and len(self.resumed) > len(steps),
        }
        return [name for name, held in holds.items() if not held]

"""A sweep in words: live progress on standard error, and the listing and summary of its entries."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import groupby
from pathlib import Path
from time import monotonic

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskID, TextColumn, TimeRemainingColumn

from demar.sweeps.entries import Entry
from demar.sweeps.records import LOG, State, Status, evaluated_step
from demar_coordinator.run_folder import RunFolder

_BAR_SECONDS, _LINE_SECONDS = 1.0, 60.0
_MOST_NAMED = 10


class SweepDisplay:
    """A line when an entry starts or ends. In between: bars in a terminal, elsewhere a line a minute."""

    def __init__(self, shown: bool) -> None:
        self._console = Console(stderr=True, quiet=not shown, markup=False, emoji=False, highlight=False)
        self._bars = Progress(
            TextColumn("{task.description}", markup=False),
            BarColumn(),
            TextColumn("{task.completed:,.0f} of {task.total:,.0f}"),
            TimeRemainingColumn(),
            console=self._console,
            transient=True,
            refresh_per_second=2,
            speed_estimate_period=3600,  # evaluations, which move the bars, may be minutes apart
            redirect_stdout=False,
            redirect_stderr=False,
            disable=not (shown and self._console.is_terminal),
        )
        self._all = self._bars.add_task("Entries")
        self._running: dict[int, tuple[Entry, TaskID]] = {}
        self._ended = self._total = 0
        self._updated_at = monotonic()

    def say(self, text: str) -> None:
        self._console.print(text, soft_wrap=True)

    @contextmanager
    def following(self, entries: int) -> Iterator[None]:
        self._ended, self._total = 0, entries
        self._bars.reset(self._all, total=entries)
        with self._bars:
            yield

    def started(self, status: Status) -> None:
        entry = status.entry
        self.say(f"Entry {entry.index} ({entry.title}) {'resumes' if status.step else 'starts'}.")
        bar = self._bars.add_task(entry.title, total=entry.settings.steps, completed=status.step)
        self._running[entry.index] = entry, bar

    def ended(self, status: Status) -> None:
        if status.entry.index in self._running:
            self._bars.remove_task(self._running.pop(status.entry.index)[1])
        self._ended += 1
        self._bars.advance(self._all)
        self.say(f"[{self._ended}/{self._total}] {_sentence(status)}")

    def update(self) -> None:
        if monotonic() - self._updated_at < (_LINE_SECONDS if self._bars.disable else _BAR_SECONDS):
            return
        self._updated_at, shares = monotonic(), []
        for entry, bar in self._running.values():
            step = min(evaluated_step(RunFolder(entry.path)), entry.settings.steps)
            self._bars.update(bar, completed=step)
            shares.append(f"entry {entry.index} at {step / entry.settings.steps:.0%}")
        if self._bars.disable:
            self.say(f"[{self._ended}/{self._total}] Running: {', '.join(shares)}")


def listing(statuses: Sequence[Status]) -> str:
    rows = [("index", "state", "step", "task", "label", "seed", "folder")]
    for status in statuses:
        entry = status.entry
        step, seed = f"{status.step:,}/{entry.settings.steps:,}", str(entry.settings.seed)
        rows.append((str(entry.index), status.state, step, entry.task, entry.label, seed, str(entry.path)))
    return aligned(rows)


def aligned(rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def summary(out: Path, statuses: Sequence[Status], stale: Sequence[Path]) -> str:
    counts = Counter(status.state for status in statuses)
    lines = [f"{out}: " + ", ".join(f"{counts[state]:,} {state}" for state in State if counts[state])]
    lines += _first([explained(status) for status in statuses if status.reason])
    if left := [status.entry.index for status in statuses if not status.is_done]:
        lines.append(f"Indices left: {index_ranges(left)}")
    if stale:
        lines.append("Not part of this sweep, and kept:")
        lines += _first([str(path) for path in stale])
    return "\n".join(lines)


def index_ranges(indices: Sequence[int]) -> str:
    """Rising numbers as `sbatch --array` takes them, such as 0-3,7."""
    runs = [[n for _, n in run] for _, run in groupby(enumerate(indices), lambda pair: pair[1] - pair[0])]
    return ",".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)


def _sentence(status: Status) -> str:
    where = f" at step {status.step:,}" if status.step else ""
    return f"Entry {status.entry.index} ({status.entry.title}): {status.state}{where}."


def explained(status: Status) -> str:
    log = f" See {status.entry.path / LOG}." if status.state is State.FAILED else ""
    return f"{_sentence(status)} {status.reason}{log}"


def _first(lines: list[str]) -> list[str]:
    rest = [f"and {len(lines) - _MOST_NAMED:,} more"] if len(lines) > _MOST_NAMED else []
    return [f"  {line}" for line in lines[:_MOST_NAMED] + rest]

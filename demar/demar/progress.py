"""Live progress on standard error: a line per evaluation and, in a terminal, a bar."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeRemainingColumn

from demar_coordinator.coordinator import Metrics
from demar_core.settings import Settings

_FORMATS = {"return": ".4g", "success": ".0%", "q_tot": ".4g", "loss": ".3g", "states_visited": ","}


def describe(row: Metrics) -> str:
    """A row of metrics in one line."""
    figures = [f"{name} {row[name]:{form}}" for name, form in _FORMATS.items() if row.get(name) is not None]
    return f"step {row['step']:,} ({row['seconds']:.0f} s): {', '.join(figures)}"


class Display:
    def __init__(self, settings: Settings, shown: bool) -> None:
        self._settings = settings
        # Without markup, brackets and colons in users' paths stay text.
        self._console = Console(stderr=True, quiet=not shown, markup=False, emoji=False, highlight=False)
        self._bar = Progress(
            BarColumn(),
            TextColumn("{task.completed:,.0f} of {task.total:,.0f} steps,"),
            TimeRemainingColumn(),
            console=self._console,
            transient=True,
            refresh_per_second=4,
            redirect_stdout=False,
            redirect_stderr=False,
            disable=not (shown and self._console.is_terminal),
        )
        self._task = self._bar.add_task("", total=settings.steps)
        self._rows_shown, self._warning = 0, ""

    def say(self, text: str) -> None:
        self._console.print(text, soft_wrap=True)

    def starting(self) -> None:
        self.say("Starting. The first run on a machine takes half a minute to compile its kernels.")

    @contextmanager
    def following(self, step: int, rows: int, folder: Path) -> Iterator[None]:
        """Show a run that has come as far as `step`, with so many rows of metrics."""
        settings = self._settings
        teams = f"{settings.population.size} teams" if settings.population.size > 1 else "one team"
        self.say(
            f"{f'Resuming at step {step:,}' if step else 'Training'}: {teams} on {settings.task}, "
            f"method {settings.method}, explore {settings.explore}, in {folder}"
        )
        self._rows_shown = rows
        self._bar.reset(self._task, completed=step)
        with self._bar:
            yield

    def update(self, step: int, history: list[Metrics], warning: str) -> None:
        self._bar.update(self._task, completed=min(step, self._settings.steps))
        for row in history[self._rows_shown :]:
            self.say(describe(row))
        if warning and warning != self._warning:
            self.say(warning)
        self._rows_shown, self._warning = len(history), warning

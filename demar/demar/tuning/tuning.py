"""`demar.tune`: from a task to a settings file."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any

from demar.sweeps.display import SweepDisplay
from demar.sweeps.entries import digest_of, slug
from demar.sweeps.sweeping import check_folder, check_jobs
from demar.tuning.account import account, outcome_words
from demar.tuning.outcomes import Outcome
from demar.tuning.request import read_request
from demar.tuning.search import Candidate, search
from demar.tuning.settings_file import SettingsFile
from demar.tuning.trials import Trials
from demar_coordinator.run_folder import file_errors


@dataclass(frozen=True)
class Tuning:
    """A finished search. It can stand wherever the path of its folder can."""

    path: Path
    config: Path | None
    """The settings file, or None if no trial was stable."""
    choice: Candidate | None
    outcomes: dict[Candidate, Outcome] = field(repr=False)
    """In the order that they were tried."""
    summary: str = field(repr=False)

    def __fspath__(self) -> str:
        return str(self.path)


def tune(
    task: str,
    *,
    config: str | PathLike[str] | None = None,
    out: str | PathLike[str] | None = None,
    jobs: int | None = None,
    progress: bool = True,
    **settings: Any,
) -> Tuning:
    """Search for DEMAR's regulariser and ensembles on `task`, or resume the search in `out`.

    Settings are those of `train`, for every trial and for the resulting file; and `seeds`, a count or a list.
    """
    return tune_with(task, config, settings, out, jobs, progress)


def tune_with(
    task: str,
    config: str | PathLike[str] | None,
    explicit: Mapping[str, Any],
    out: str | PathLike[str] | None,
    jobs: int | None,
    progress: bool,
) -> Tuning:
    """Only the trials are stored: a resumed search finds their outcomes, and so takes the same path."""
    check_jobs(jobs)
    request, display = read_request(task, config, explicit), SweepDisplay(progress)
    usual_folder = Path("runs") / f"tune-{slug(task)}-{digest_of(request.usual)[:6]}"
    folder = usual_folder if out is None else Path(out).expanduser()
    with file_errors(folder):
        check_folder(folder)
        file, trials = SettingsFile(folder), Trials(request, folder, jobs, display)
        outcomes: dict[Candidate, Outcome] = {}
        while not (state := search(outcomes, request.usual_regularizer)).conclusion:
            display.say(f"{len(state.rounds)}. {state.rounds[-1].reason}")
            for candidate, outcome in trials.run(state.rounds[-1].candidates).items():
                outcomes[candidate] = outcome
                display.say(f"With {candidate}, it is {outcome_words(outcome)}.")
        summary = account(request, state, outcomes)
        if state.choice:
            file.write(request.given | state.choice.settings(), summary)
        else:
            file.withdraw()
    return Tuning(folder, file.path if state.choice else None, state.choice, outcomes, summary)

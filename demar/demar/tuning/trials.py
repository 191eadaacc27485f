"""Runs candidates as the entries of a sweep, and reads their outcomes from the run folders."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from demar.sweeps import records
from demar.sweeps.display import SweepDisplay, explained
from demar.sweeps.entries import Entry, expand
from demar.sweeps.file import SweepFile
from demar.sweeps.pool import Pool
from demar.sweeps.records import State, Status
from demar.tuning.outcomes import Outcome, Unstable, instability, rows_until, stable_outcome
from demar.tuning.request import Request
from demar.tuning.search import Candidate
from demar_coordinator.coordinator import Metrics
from demar_coordinator.run_folder import RunFolder
from demar_core.errors import DemarError, DivergedError, SettingsError


class TrialError(DemarError):
    """A trial's run ended for a reason that says nothing of its settings."""


class Trials:
    """A trial is one candidate's runs, one for each seed. Its first unstable seed settles it."""

    def __init__(self, request: Request, folder: Path, jobs: int | None, display: SweepDisplay) -> None:
        self._request, self._folder, self._jobs, self._display = request, folder, jobs, display
        self.entries: dict[Candidate, list[Entry]] = {}

    def run(self, candidates: Sequence[Candidate]) -> dict[Candidate, Outcome]:
        entries = self._add(candidates)
        statuses = {entry.index: records.status_of(entry) for entry in entries}
        if left := [entry for entry in entries if statuses[entry.index].can_start and self._is_needed(entry)]:
            from demar.sweeps.preflight import prepare

            pool = Pool(prepare(left), self._jobs, self._display, self._is_needed)
            statuses |= {status.entry.index: status for status in pool.run(left)}
        return {
            each: _outcome([statuses[entry.index] for entry in self.entries[each]]) for each in candidates
        }

    def _add(self, candidates: Sequence[Candidate]) -> list[Entry]:
        given, before = self._request.given, sum(map(len, self.entries.values()))
        variants = {str(each): each.settings() for each in candidates}
        sweep = SweepFile(
            {"task": {given["task"]: {}}, "variant": variants}, {}, self._request.seeds, given, [], {}
        )
        entries = [replace(entry, index=before + entry.index) for entry in expand(sweep, self._folder)]
        self.entries |= {
            each: [entry for entry in entries if entry.label == str(each)] for each in candidates
        }
        return entries

    def _is_needed(self, entry: Entry) -> bool:
        """Later seeds have no say, so that the result does not depend on how many run at once."""
        [trial] = [entries for entries in self.entries.values() if entry in entries]
        return not any(_instability(each) for each in trial[: trial.index(entry) + 1])


def _outcome(statuses: list[Status]) -> Outcome:
    for status in statuses:
        if status.state is not State.UNUSABLE and (unstable := _instability(status.entry)):
            return unstable
        if not status.is_done:
            raise TrialError(f"{explained(status)} The same command carries on once that is put right.")
    runs = [_rows(status.entry) for status in statuses]
    if not all(rows[-1]["updates"] for rows in runs):
        raise SettingsError("The trials ended before their first update, so they show nothing. Raise steps.")
    return stable_outcome(runs)


def _instability(entry: Entry) -> Unstable | None:
    failure, rows = RunFolder(entry.path).failure(), _rows(entry)
    is_whole = _is_whole(entry, rows)
    diverged_at = (
        failure.step if failure and failure.kind == DivergedError.__name__ and not is_whole else None
    )
    return instability(rows, is_whole, diverged_at)


def _rows(entry: Entry) -> Sequence[Metrics]:
    return rows_until(RunFolder(entry.path).read_metrics(), entry.settings.steps)


def _is_whole(entry: Entry, rows: Sequence[Metrics]) -> bool:
    return bool(rows) and rows[-1]["step"] >= entry.settings.steps

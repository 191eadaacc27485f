"""`demar.compare`: from run folders to a page, figures and data."""

from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path

from demar.report.comparison_page import render_comparison
from demar.report.drawing import palette
from demar.report.figures import figure_files
from demar.report.grouping import group
from demar.report.marl_eval import marl_eval_file
from demar.report.measures import COMPARED, MEASURES, Measure
from demar.report.output import write_folder
from demar.report.runs import Run, read_runs
from demar.report.scores import score_overall, score_task
from demar.report.statistics import STATISTICS
from demar.report.tables import Row, csv_files, score_rows
from demar_core.errors import SettingsError, unknown_name

_PAGE, _MARL_EVAL = "index.html", "marl-eval.json"


@dataclass(frozen=True)
class Comparison:
    path: Path
    page: Path
    scores: list[Row] = field(repr=False)
    """The rows of `scores.csv`."""
    warnings: list[str]


def compare(
    *runs: str | PathLike[str],
    out: str | PathLike[str] = "report",
    metric: str = "return",
    lower_is_better: bool = False,
    statistic: str = "iqm",
    step: int | None = None,
) -> Comparison:
    """Report on `runs`, each a run folder or a folder with runs below it, in the folder `out`.

    `metric` is the key of `metrics.jsonl` that is aggregated across tasks. `statistic` is `iqm`, `median` or
    `mean`. Scores are taken at `step`, or by default at each task's smallest budget.
    """
    folder = Path(out).expanduser()
    _check_options(len(runs), folder, statistic, step)
    found = read_runs(Path(run).expanduser() for run in runs)
    measures, chosen = _measures(found, metric, lower_is_better), STATISTICS[statistic]
    tasks = [score_task(task, measures, chosen, step and int(step)) for task in group(found)]
    overall = score_overall(tasks, metric)
    scores = score_rows(tasks, overall, metric, statistic)

    marl_eval, uneven = marl_eval_file(tasks)
    problems = _problems(found)
    warnings = problems + [
        f"marl-eval needs the same variants and number of runs throughout, and '{name}' in {_MARL_EVAL} "
        "does not have them."
        for name in uneven
    ]
    colours = palette(sorted(label for each in tasks for label in each.task.variants))
    files = (
        csv_files(tasks, scores) | {_MARL_EVAL: marl_eval} | figure_files(tasks, measures, chosen, colours)
    )
    page = render_comparison(tasks, overall, measures[0], chosen, colours, problems)
    write_folder(folder, files | {_PAGE: page.encode(errors="replace")})
    return Comparison(folder, folder / _PAGE, scores, warnings)


def _check_options(run_count: int, folder: Path, statistic: str, step: int | None) -> None:
    if not run_count:
        raise SettingsError("Give at least one run folder, or a sweep's folder.")
    if folder.is_file() or folder.suffix == ".html":
        raise SettingsError(f"--out {folder}: should be a folder. The page goes in it, as {_PAGE}.")
    if statistic not in STATISTICS:
        raise SettingsError(unknown_name("statistic", statistic, STATISTICS))
    if step is not None and (
        isinstance(step, bool) or not isinstance(step, int | float) or step < 1 or step % 1
    ):
        raise SettingsError(f"--step {step!r}: should be a whole number from 1.")


def _measures(runs: list[Run], metric: str, lower_is_better: bool) -> list[Measure]:
    """The chosen one comes first."""
    recorded = {"return"}.union(*(run.metrics for run in runs))
    if metric not in recorded:
        raise SettingsError(unknown_name("metric", metric, recorded))
    chosen = MEASURES.get(metric, Measure(metric, metric))
    if lower_is_better:
        if chosen.kind != "gain":
            raise SettingsError(f"--lower-is-better does not apply to {metric}, whose worst value is known.")
        chosen = replace(chosen, kind="cost")
    return [chosen, *(MEASURES[name] for name in COMPARED if name != metric)]


def _problems(runs: list[Run]) -> list[str]:
    badly = "After its last evaluation, such a run counts with its task's worst value."
    consequences = {
        "diverged": badly,
        "failed": badly,
        "unfinished": "Such a run counts with its latest evaluation, if it has one.",
    }
    problems = [
        f"{status.capitalize()}: {count} of {len(runs)} runs. {consequence}"
        for status, consequence in consequences.items()
        if (count := sum(run.status == status for run in runs))
    ]
    if count := sum(bool(run.left_range_at) for run in runs):
        problems.append(
            f"Q out of range: {count} of {len(runs)} runs. At some point their Q was outside what the "
            "rewards allow. Each one's own report.html names the remedy."
        )
    return problems

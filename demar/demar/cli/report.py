"""`demar report`."""

import gc
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from demar.cli.exits import without_tracebacks
from demar_core.yaml_text import read_value

if TYPE_CHECKING:
    from demar.report.tables import Row

app = typer.Typer()


@app.command()
def report(
    runs: Annotated[
        list[Path],
        Argument(metavar="RUN", help="Run folders, or folders with runs below them, such as a sweep's."),
    ],
    out: Annotated[Path, Option(metavar="DIR", help="The folder for the page, figures and data.")] = Path(
        "report"
    ),
    metric: Annotated[
        str, Option(metavar="NAME", help="The key of metrics.jsonl to score across tasks.")
    ] = "return",
    lower_is_better: Annotated[
        bool, Option("--lower-is-better", help="Say so of a --metric such as length.")
    ] = False,
    statistic: Annotated[
        str,
        Option(
            metavar="NAME", help="iqm with a bootstrap, median with quartiles, or mean with a t interval."
        ),
    ] = "iqm",
    step: Annotated[
        str | None, Option(metavar="N", help="The step to score. By default, each task's smallest budget.")
    ] = None,
) -> None:
    """Compare runs on one page, with curves, intervals and heat maps. Figures and data go beside it."""
    from demar.report.comparison import compare

    gc.set_threshold(100_000)  # by default, a tenth of the time goes on searching rows and figures for cycles
    with without_tracebacks():
        comparison = compare(
            *runs,
            out=out,
            metric=metric,
            lower_is_better=lower_is_better,
            statistic=statistic,
            step=None if step is None else read_value("--step", step),
        )
    _print_scores([row for row in comparison.scores if row["metric"] == metric], f"{metric} ({statistic})")
    for warning in comparison.warnings:
        print(warning, file=sys.stderr)
    print(f"Report: {comparison.page}")


def _print_scores(rows: "list[Row]", heading: str) -> None:
    from itertools import groupby

    from demar.report.formats import figure, interval
    from demar.report.runs import PROBLEMS

    width = min(40, max((len(row["label"]) for row in rows), default=0))
    for (task, step), own in groupby(rows, lambda row: (row["task"], row["step"])):
        print(
            f"{task}: {heading} at step {step:,}" if step else f"{task}: normalised {rows[0]['metric']} (iqm)"
        )
        for row in own:
            name = row["metric"] if step else ""
            score = f"{figure(row['value'], name)} {interval(row['low'], row['high'], name)}"
            counts = [f"{row[problem]} {problem}" for problem in PROBLEMS if row[problem]]
            runs = f"{row['runs']} run{'s' * (row['runs'] != 1)}"
            print(f"  {row['label']:{width}}  {score:32}  {', '.join([runs, *counts])}")

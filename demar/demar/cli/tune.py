"""`demar tune`."""

import shlex
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option, Typer

from demar.cli.arguments import Config, Explore, Jobs, Task, explicit_settings
from demar.cli.exits import DIVERGED, without_tracebacks

app = Typer()


@app.command()
def tune(
    task: Task,
    words: Annotated[
        list[str] | None,
        Argument(
            metavar="[KEY=VALUE]...",
            help="Settings for every trial, such as steps=6e5; or seeds=3 (default 2).",
        ),
    ] = None,
    explore: Explore = None,
    config: Config = None,
    out: Annotated[
        Path | None,
        Option(
            metavar="DIR", help="The folder for the trials and settings.yaml. By default, one under runs/."
        ),
    ] = None,
    jobs: Jobs = None,
) -> None:
    """Search for DEMAR's regulariser and ensembles on TASK. The same command resumes the search."""
    from demar.tuning.tuning import tune_with

    with without_tracebacks("Stopped and saved. The same command resumes the search."):
        result = tune_with(task, config, explicit_settings(None, explore, words), out, jobs, progress=True)
    print(result.summary)
    print("Compare the trials:", shlex.join(["demar", "report", str(result.path)]))
    if not result.config:
        raise Exit(DIVERGED)
    print("Train:", shlex.join(["demar", "train", task, "--config", str(result.config)]))

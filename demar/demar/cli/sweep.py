"""`demar sweep`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option, Typer

from demar.cli.arguments import Jobs, explicit_settings
from demar.cli.exits import DIVERGED, UNFINISHED, without_tracebacks

app = Typer()


@app.command()
def sweep(
    file: Annotated[Path, Argument(metavar="FILE", help="The sweep, in YAML.")],
    words: Annotated[
        list[str] | None,
        Argument(
            metavar="[KEY=VALUE]...",
            help="Settings for every entry, such as steps=1e5; seeds=2; or a choice such as methods=qmix.",
        ),
    ] = None,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="The sweep's folder. By default, FILE's name under runs/.")
    ] = None,
    jobs: Jobs = None,
    index: Annotated[int | None, Option(metavar="N", help="Only this entry, counted from 0.")] = None,
    list_only: Annotated[
        bool, Option("--list", help="Show each entry's index and state, and run nothing.")
    ] = False,
) -> None:
    """Train every entry of FILE, side by side. The same command resumes the sweep."""
    from demar.sweeps.display import listing
    from demar.sweeps.records import State
    from demar.sweeps.sweeping import sweep_with

    with without_tracebacks("Stopped and saved. The same command resumes the sweep."):
        overrides = explicit_settings(None, None, words)
        result = sweep_with(file, out, overrides, jobs, index, list_only, progress=True)
    if list_only:
        print(listing(result.statuses), result.summary(), sep="\n\n")
        return
    print(result.summary())
    if not all(status.is_done for status in result.statuses):
        raise Exit(UNFINISHED)
    if any(status.state is State.DIVERGED for status in result.statuses):
        raise Exit(DIVERGED)

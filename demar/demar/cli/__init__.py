"""The `demar` command. Each command imports what it needs when it runs, so that help and errors are quick."""

from importlib.metadata import version
from typing import Annotated

import typer

from demar.cli import bench, evaluate, export, render, report, services, sweep, tasks, tune
from demar.cli.arguments import Config, Explore, Method, Out, Task, Words, explicit_settings
from demar.cli.exits import without_tracebacks
from demar.cli.process import set_up_process

app = typer.Typer(
    add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None
)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"demar {version('demar')}")
        raise typer.Exit


@app.callback()
def _demar(
    _: Annotated[bool, typer.Option("--version", help="Show the version.", callback=_show_version)] = False,
) -> None:
    """Train teams of cooperating agents by Q-learning."""


@app.command()
def train(
    task: Task,
    words: Words = None,
    method: Method = None,
    explore: Explore = None,
    config: Config = None,
    out: Out = None,
    actors: Annotated[
        int | None, typer.Option(metavar="N", help="Run as a local cluster with N actor processes.")
    ] = None,
) -> None:
    """Train on TASK. The same command resumes the run, and a larger `steps` extends it."""
    from demar.resolve import resolve

    with without_tracebacks("Stopped. The same command resumes from the last checkpoint."):
        settings = resolve(task, config, explicit_settings(method, explore, words))
        from demar.progress import describe
        from demar.training import train_with

        result = train_with(settings, out, actors, progress=True)
    print(f"Finished at {describe(result.metrics[-1])}")
    print(f"Report: {result.report}")


for _commands in (tasks, evaluate, render, export, sweep, tune, report, bench, services):
    app.add_typer(_commands.app)


def main() -> None:
    set_up_process()
    app(prog_name="demar")

"""The `demar` command."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Annotated, Any

import typer

from demar.stopping import Stopped
from demar_core.errors import DemarError, SettingsError
from demar_core.yaml_text import read_value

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
    task: Annotated[
        str,
        typer.Argument(
            metavar="TASK", help="A built-in task such as grid/pass, pettingzoo:MODULE, or FILE.py:FACTORY."
        ),
    ],
    settings: Annotated[
        list[str] | None,
        typer.Argument(metavar="[KEY=VALUE]...", help="Settings, such as steps=1e6 or learner.gamma=0.95."),
    ] = None,
    method: Annotated[str | None, typer.Option(metavar="NAME", help="demar, qmix or vdn.")] = None,
    explore: Annotated[str | None, typer.Option(metavar="NAME", help="population, count or none.")] = None,
    config: Annotated[Path | None, typer.Option(metavar="FILE", help="Settings in YAML.")] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The run folder. By default, one under runs/.")
    ] = None,
) -> None:
    """Train on TASK. The same command resumes the run, and a larger `steps` extends it."""
    from demar.progress import describe
    from demar.training import train_with

    options = [
        f"{key}={name}" for key, name in (("method", method), ("explore", explore)) if name is not None
    ]
    with _without_tracebacks():
        result = train_with(task, config, out, _assignments([*options, *(settings or [])]), progress=True)
    print(f"Finished at {describe(result.metrics[-1])}")
    print(f"Report: {result.report}")


def _assignments(words: list[str]) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for word in words:
        key, equals, text = word.partition("=")
        if not (key and equals):
            raise SettingsError(f"Expected KEY=VALUE with no spaces, such as steps=1e6, but got '{word}'.")
        if key in values:
            raise SettingsError(f"{key} is given twice.")
        values[key] = read_value(key, text)
    return values


@contextmanager
def _without_tracebacks() -> Iterator[None]:
    try:
        yield
    except DemarError as error:
        sys.exit(f"Error: {error}")
    except Stopped as stop:
        print("Stopped and saved. The same command resumes the run.", file=sys.stderr)
        sys.exit(128 + stop.signal_number)


def main() -> None:
    app(prog_name="demar")

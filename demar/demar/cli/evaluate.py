"""`demar evaluate`."""

import csv
import sys
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option, Typer

from demar.cli.arguments import Member, Run, Snapshot, explicit_settings, snapshot_name
from demar.cli.exits import without_tracebacks
from demar.spreadsheets import as_text
from demar_core.errors import SettingsError
from demar_core.yaml_text import read_value

if TYPE_CHECKING:
    from demar.evaluation import Evaluation

app = Typer()


@app.command()
def evaluate(
    run: Run,
    words: Annotated[
        list[str] | None,
        Argument(metavar="[KEY=VALUE]...", help="Other values for env.args.NAME or env.max_steps."),
    ] = None,
    episodes: Annotated[str, Option(metavar="N", help="How many to play.")] = "100",
    seed: Annotated[int, Option(metavar="N", help="Decides their starts.")] = 0,
    snapshot: Snapshot = None,
    member: Member = None,
) -> None:
    """Play a trained team greedily. Episodes go to standard output as CSV, a summary to standard error."""
    from demar import evaluation

    with without_tracebacks():
        changes = explicit_settings(None, None, words)
        if changes.get("env.max_steps", 0) is None:
            raise SettingsError("env.max_steps needs a number. To lift the run's limit, give a large one.")
        max_steps = changes.pop("env.max_steps", None)
        result = evaluation.evaluate(
            run,
            episodes=read_value("--episodes", episodes),
            seed=seed,
            snapshot=snapshot_name(snapshot),
            member=member,
            env_args=_env_args(changes),
            max_steps=max_steps,
        )
    _write_rows(result)
    _show_summary(result)


def _env_args(changes: dict[str, Any]) -> dict[str, Any]:
    for key in changes:
        if not key.startswith("env.args."):
            raise SettingsError(
                f"An evaluation cannot change {key}: only env.args.NAME and env.max_steps. "
                "See demar evaluate --help for its options."
            )
    return {key.removeprefix("env.args."): value for key, value in changes.items()}


def _write_rows(result: "Evaluation") -> None:
    names = ["episode", "member", *result.summary]
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(as_text(names))
    writer.writerows([f"{row[name]:.9g}" if name in row else "" for name in names] for row in result.rows)
    sys.stdout.flush()


def _show_summary(result: "Evaluation") -> None:
    print(
        f"Member {result.member} at step {result.step:,}. Episodes: {len(result.rows):,}. "
        "Means, with 95% intervals:",
        file=sys.stderr,
    )
    for name, (mean, low, high) in result.summary.items():
        interval = "" if low is None else f" ({low:.4g} to {high:.4g})"
        print(f"  {name} {mean:.4g}{interval}", file=sys.stderr)

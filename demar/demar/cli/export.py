"""`demar export`."""

from pathlib import Path
from typing import Annotated

from typer import Option, Typer

from demar.cli.arguments import Member, Run, Snapshot, snapshot_name
from demar.cli.exits import without_tracebacks

app = Typer()


@app.command()
def export(
    run: Run,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="The model. By default, RUN/policy.onnx.")
    ] = None,
    snapshot: Snapshot = None,
    member: Member = None,
) -> None:
    """Write a trained team's greedy policy as an ONNX model."""
    from demar import exporting

    with without_tracebacks():
        path = exporting.export(run, out=out, snapshot=snapshot_name(snapshot), member=member)
    print(f"Model: {path}")

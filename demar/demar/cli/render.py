"""`demar render`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Option, Typer

from demar.cli.arguments import Member, Run, Snapshot, snapshot_name
from demar.cli.exits import without_tracebacks

app = Typer()


@app.command()
def render(
    run: Run,
    out: Annotated[Path | None, Option(metavar="FILE", help="The GIF. By default, RUN/play.gif.")] = None,
    episodes: Annotated[int, Option(metavar="N", help="How many to show, one after another.")] = 1,
    seed: Annotated[int, Option(metavar="N", help="Decides their starts, as in demar evaluate.")] = 0,
    fps: Annotated[float, Option(metavar="N", help="Steps shown per second.")] = 10,
    max_steps: Annotated[int, Option(metavar="N", help="The most steps shown of each episode.")] = 1000,
    snapshot: Snapshot = None,
    member: Member = None,
) -> None:
    """Make a GIF of a trained team at play."""
    from demar import rendering

    with without_tracebacks():
        result = rendering.render(
            run,
            out=out,
            episodes=episodes,
            seed=seed,
            fps=fps,
            max_steps=max_steps,
            snapshot=snapshot_name(snapshot),
            member=member,
        )
    for number, row in enumerate(result.rows):
        print(f"Episode {number}: return {row['return']:.4g} in {row['length']:,.0f} steps")
    if result.cut_short:
        print(f"Cut short at {max_steps:,} steps: {result.cut_short} of {episodes}. See --max-steps.")
    if result.missed:
        print(f"Frames left out: {len(result.missed):,}. The first: {result.missed[0]}", file=sys.stderr)
    print(f"GIF: {result.path}")

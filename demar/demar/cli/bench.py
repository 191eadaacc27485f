"""`demar bench`."""

import json
import sys
from typing import Annotated, Any

from typer import Argument, Option, Typer

from demar.cli.arguments import explicit_settings
from demar.cli.exits import without_tracebacks
from demar_core.errors import SettingsError

app = Typer()

_KEYS = ("device", "fused", "threads")


@app.command()
def bench(
    words: Annotated[
        list[str] | None,
        Argument(
            metavar="[WORKLOAD|KEY=VALUE]...", help="By default, all workloads. Keys: device, fused, threads."
        ),
    ] = None,
    rounds: Annotated[int, Option(metavar="N", min=1, max=1000, help="Timed rounds of each.")] = 7,
) -> None:
    """Time training on this machine. A table goes to standard error, and JSON to standard output."""
    from demar.resolve import resolve

    with without_tracebacks():
        given = explicit_settings(None, None, [word for word in words or [] if "=" in word])
        if others := given.keys() - _KEYS:
            raise SettingsError(f"A benchmark cannot change {min(others)}: only {', '.join(_KEYS)}.")
        settings = resolve("benchmark", None, given)
        from demar.bench.measuring import check_names, describe, measure
        from demar.bench.suite import WORKLOADS, Machine

        names = [word for word in words or [] if "=" not in word] or list(WORKLOADS)
        check_names(names)
        machine, rows = Machine(settings.device, settings.fused, settings.threads), []
        about = describe(machine)
        print(", ".join(f"{key} {value}" for key, value in about.items()), file=sys.stderr)
        print(f"\n{'':<20}{'Median':>10}{'':<9}{'Range':<24}demar's speed over it", file=sys.stderr)
        for name in names:
            print(f"{name}: {WORKLOADS[name].title}", file=sys.stderr)
            for row in measure(machine, name, rounds):
                rows.append(row)
                print(_line(row), file=sys.stderr)
    print(json.dumps({"machine": about, "results": rows}))


def _line(row: dict[str, Any]) -> str:
    form = ",.0f" if row["unit"] == "steps/s" else ".2f"
    spread = f"{min(row['rounds']):{form}} to {max(row['rounds']):{form}}"
    speed_up = "" if row["speed_up"] is None else f"{row['speed_up']:.2f}"
    return (
        f"  {row['contender']:<18}{row['median']:>10{form}} {row['unit']:<8}{spread:<24}{speed_up}".rstrip()
    )

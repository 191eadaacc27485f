"""`demar tasks` and `demar check`."""

import sys
from statistics import fmean, stdev
from textwrap import fill
from typing import TYPE_CHECKING, Annotated

from typer import Option, Typer

from demar.cli.arguments import Config, Explore, Method, Task, Words, explicit_settings
from demar.cli.exits import without_tracebacks
from demar_core.yaml_text import read_value

if TYPE_CHECKING:
    from demar.checking import Findings

app = Typer()

_FORMS = (
    "pettingzoo:MODULE, such as pettingzoo:mpe2.simple_spread_v4",
    "gym:MODULE:ID, such as gym:lbforaging:Foraging-5x5-2p-1f-coop-v3",
    "FILE.py:FACTORY, which makes a PettingZoo, Gymnasium or PyMARL environment",
)


@app.command()
def tasks() -> None:
    """List the tasks."""
    from demar_envs.builtin import BUILTIN_TASKS
    from demar_envs.football.tasks import FOOTBALL_TASKS
    from demar_envs.starcraft.tasks import SMAC_TASKS, SMACV2_TASKS

    groups = {
        "Built in": BUILTIN_TASKS,
        "SMAC (needs StarCraft II and smac)": [f"smac:{name}" for name in SMAC_TASKS],
        "SMACv2 (needs StarCraft II and smacv2)": [f"smacv2:{name}" for name in SMACV2_TASKS],
        "Google Research Football (needs gfootball)": [f"grf:{name}" for name in FOOTBALL_TASKS],
    }
    for title, names in groups.items():
        print(f"{title}:", fill("  ".join(names), 100, initial_indent="  ", subsequent_indent="  "), sep="\n")
    print("Any other environment:", *_FORMS, sep="\n  ")


@app.command()
def check(
    task: Task,
    words: Words = None,
    method: Method = None,
    explore: Explore = None,
    config: Config = None,
    episodes: Annotated[str, Option(metavar="N", help="How many to play.")] = "16",
) -> None:
    """Play TASK at random and report on it. Exits with 1 if it breaks the contract."""
    from demar.resolve import resolve

    with without_tracebacks():
        settings = resolve(task, config, explicit_settings(method, explore, words))
        from demar.checking import check_with

        findings = check_with(settings, read_value("--episodes", episodes))
    for name, value in _figures(findings).items():
        print(f"{name:<12} {value}")
    for title, messages in (("Advice", findings.advice), ("Breach", findings.breaches)):
        for message in messages:
            print(f"{title}: {message}")
    if findings.breaches:
        sys.exit(1)
    print("No breach of the contract was found.")


def _figures(findings: "Findings") -> dict[str, str]:
    if not (spec := findings.spec):
        return {}
    lengths, returns = findings.lengths, findings.returns
    spread = f" (deviation {stdev(returns):.3g})" if len(returns) > 1 else ""
    success = f", success {sum(findings.successes) / len(returns):.0%}" if findings.successes else ""
    units = f"; units: {', '.join(spec.entities.observation)}" if spec.entities else ""
    return {
        "Agents": f"{spec.agents}, with up to {spec.actions} actions",
        "Observation": f"{spec.observation.size:,} values{units}",
        "State": f"{spec.state.size:,} values, {'discrete' if spec.discrete_states else 'continuous'}",
        "Episodes": f"{len(lengths):,} played, of {min(lengths):,} to {max(lengths):,} steps",
        "Random play": f"return {fmean(returns):.4g}{spread}{success}",
        "Speed": f"{findings.steps_per_second:,.0f} steps a second, without training",
        "Replay": f"{findings.replay_bytes / 1e6:,.0f} MB, full of {spec.episode_steps:,}-step episodes",
    }

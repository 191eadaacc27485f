"""The arguments that say what to train."""

from pathlib import Path
from typing import Annotated, Any, get_args

from typer import Argument, Option

from demar_core.errors import SettingsError
from demar_core.settings import Settings
from demar_core.yaml_text import read_value

Task = Annotated[
    str,
    Argument(
        metavar="TASK",
        help="A built-in task such as grid/pass; a name after pettingzoo:, gym:, smac:, smacv2: or grf:; "
        "or FILE.py:NAME. `demar tasks` lists them.",
    ),
]
Words = Annotated[
    list[str] | None,
    Argument(metavar="[KEY=VALUE]...", help="Settings, such as steps=1e6 or learner.gamma=0.95."),
]
_METHODS = get_args(Settings.model_fields["method"].annotation)
Method = Annotated[str | None, Option(metavar="NAME", help=f"{', '.join(_METHODS[:-1])} or {_METHODS[-1]}.")]
_EXPLORATIONS = get_args(Settings.model_fields["explore"].annotation)
Explore = Annotated[str | None, Option(metavar="NAME", help=f"One of {', '.join(_EXPLORATIONS)}.")]
Config = Annotated[Path | None, Option(metavar="FILE", help="Settings in YAML.")]
Out = Annotated[Path | None, Option(metavar="DIR", help="The run folder. By default, one under runs/.")]
Jobs = Annotated[
    int | None, Option(metavar="N", help="Runs at once. By default, what the cores, GPUs and memory allow.")
]

Run = Annotated[Path, Argument(metavar="RUN", help="A run folder, or a file in its snapshots/.")]
Snapshot = Annotated[
    str | None, Option(metavar="best|STEP", help="One of the run's snapshots. By default, its checkpoint.")
]
Member = Annotated[
    int | None, Option(metavar="N", help="A member of the population, from 0. By default, the best.")
]


def snapshot_name(text: str | None) -> Any:
    """A step may be typed like any other number, as in 5e5."""
    return None if text is None else read_value("--snapshot", text)


def explicit_settings(method: str | None, explore: str | None, words: list[str] | None) -> dict[str, Any]:
    options = {"method": method, "explore": explore}
    values: dict[str, Any] = {key: name for key, name in options.items() if name is not None}
    for word in words or []:
        key, equals, text = word.partition("=")
        if not (key and equals):
            raise SettingsError(f"Expected KEY=VALUE with no spaces, such as steps=1e6, but got '{word}'.")
        if key in values:
            raise SettingsError(f"{key} is given twice.")
        values[key] = read_value(key, text)
    return values

"""The StarCraft II tasks by name. Listing them needs neither package."""

from collections.abc import Callable
from itertools import product
from typing import Any

from demar_core.errors import TaskError, unknown_name
from demar_envs.starcraft.arguments import constructor_arguments
from demar_envs.starcraft.battle import Battle
from demar_envs.starcraft.installation import import_package, known_maps
from demar_envs.starcraft.scenarios import RACES, TEAM_SIZES, scenario_arguments

SMAC_TASKS = (
    *("3m", "8m", "25m", "5m_vs_6m", "8m_vs_9m", "10m_vs_11m", "27m_vs_30m", "MMM", "MMM2"),
    *("2s3z", "3s5z", "3s5z_vs_3s6z", "3s_vs_3z", "3s_vs_4z", "3s_vs_5z", "1c3s5z"),
    *("2m_vs_1z", "corridor", "6h_vs_8z", "2s_vs_1sc", "so_many_baneling", "bane_vs_bane", "2c_vs_64zg"),
)
_SCENARIOS = {
    f"{race}_{allies}_vs_{enemies}": (race, allies, enemies)
    for race, (allies, enemies) in product(RACES, TEAM_SIZES)
}
SMACV2_TASKS = tuple(_SCENARIOS)


def factory(package: str, name: str) -> Callable[..., Battle]:
    """What makes one instance of `smac:NAME` or `smacv2:NAME` from `env.args`. No game starts yet."""
    if package == "smacv2" and name not in SMACV2_TASKS:
        raise TaskError(_unknown_task(package, name, SMACV2_TASKS))
    if package == "smac" and name in SMACV2_TASKS:
        raise TaskError(_unknown_task(package, name, SMAC_TASKS))
    module = import_package(package)
    if package == "smac" and name not in (maps := known_maps()):
        raise TaskError(_unknown_task(package, name, maps))

    def make(*, seed: int | None = None, sparse: bool = False, **args: Any) -> Battle:
        arguments = constructor_arguments(module.StarCraft2Env, args, sparse) | {"seed": seed}
        if package == "smac":
            return Battle(module.StarCraft2Env, arguments | {"map_name": name}, sparse)
        arguments = scenario_arguments(*_SCENARIOS[name], arguments)
        return Battle(module.StarCraftCapabilityEnvWrapper, arguments, sparse)

    return make


def _unknown_task(package: str, name: str, known: tuple[str, ...]) -> str:
    for owner, names in (("smac", SMAC_TASKS), ("smacv2", SMACV2_TASKS)):
        if name in names and owner != package:
            return f"Unknown task '{package}:{name}'. Did you mean '{owner}:{name}'?"
    return unknown_name(f"{package} task", name, known)

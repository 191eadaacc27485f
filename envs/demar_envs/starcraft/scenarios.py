"""SMACv2's standard scenarios, as arguments of its wrapper."""

from copy import deepcopy
from typing import Any

from demar_core.errors import TaskError, unknown_name

TEAM_SIZES = ((5, 5), (10, 10), (10, 11), (20, 20), (20, 23))
RACES = {
    "protoss": {"stalker": 0.45, "zealot": 0.45, "colossus": 0.1},
    "terran": {"marine": 0.45, "marauder": 0.45, "medivac": 0.1},
    "zerg": {"zergling": 0.45, "baneling": 0.1, "hydralisk": 0.45},
}
"""How often each kind of unit is drawn."""
_NEVER_A_WHOLE_TEAM = ("medivac", "baneling")


def scenario_arguments(race: str, allies: int, enemies: int, given: dict[str, Any]) -> dict[str, Any]:
    """The user's arguments over the standard ones, and likewise within each capability."""
    capabilities = _standard_capabilities(race, allies, enemies)
    # A copy, since the wrapper writes into what it is given.
    for name, value in deepcopy(given.get("capability_config", {})).items():
        if not isinstance(capabilities.get(name), dict):
            capabilities[name] = value
        elif isinstance(value, dict):
            capabilities[name].update(value)
        else:
            raise TaskError(f"env.args.capability_config: {name} must be a table of names and values.")
    for kind in capabilities["team_gen"]["unit_types"]:
        if kind not in RACES[race]:
            raise TaskError(f"env.args.capability_config: {unknown_name(f'{race} unit', kind, RACES[race])}")
    return {
        "use_unit_ranges": True,
        "obs_own_pos": True,
        **given,
        "map_name": f"10gen_{race}",
        "capability_config": capabilities,
    }


def _standard_capabilities(race: str, allies: int, enemies: int) -> dict[str, Any]:
    kinds = RACES[race]
    return {
        "n_units": allies,
        "n_enemies": enemies,
        "team_gen": {
            "dist_type": "weighted_teams",
            "unit_types": list(kinds),
            "weights": list(kinds.values()),
            "exception_unit_types": [kind for kind in kinds if kind in _NEVER_A_WHOLE_TEAM],
            "observe": True,
        },
        "start_positions": {"dist_type": "surrounded_and_reflect", "p": 0.5, "map_x": 32, "map_y": 32},
    }

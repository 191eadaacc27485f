"""Where each unit sits in the observations and states of SMAC and SMACv2, in the names of `battle/`."""

from typing import Any

from demar_core.entities import EntityLayout, blocks

_MOVES = ("north", "south", "east", "west")
_KINDS = {
    "stalkers_and_zealots": ("stalker", "zealot"),
    "colossi_stalkers_zealots": ("colossus", "stalker", "zealot"),
    "MMM": ("marauder", "marine", "medivac"),
    "bane": ("baneling", "zergling"),
    "protoss_gen": ("stalker", "zealot", "colossus"),
    "terran_gen": ("marine", "marauder", "medivac"),
    "zerg_gen": ("zergling", "hydralisk", "baneling"),
}
"""The order of the allies' one-hot, by the map's type."""
_USUAL_SWITCHES = {
    "obs_all_health": True,
    "obs_last_action": False,
    "obs_pathing_grid": False,
    "obs_terrain_height": False,
    "obs_timestep_number": False,
    "obs_instead_of_state": False,
    "obs_starcraft": True,
    "state_last_action": True,
    "state_timestep_number": False,
    "conic_fov": False,
}
"""Any other value adds or removes features. The last check, of the sizes, could miss two that cancel."""


def entity_layout(game: Any) -> EntityLayout | None:
    """The layout of either package's `StarCraft2Env`, or None if it is not the usual one."""
    if any(getattr(game, name, usual) != usual for name, usual in _USUAL_SWITCHES.items()):
        return None
    ally_kinds, enemy_kinds = _kinds(game.map_type, game.unit_type_bits)
    ally_shield = ("shield",) * game.shield_bits_ally
    ally, enemy = ally_shield + ally_kinds, ("shield",) * game.shield_bits_enemy + enemy_kinds
    own_place = ("x", "y") if getattr(game, "obs_own_pos", False) else ()
    seen = ("distance", "dx", "dy", "health")
    actions = ("no_op", "stop", *_MOVES, *(f"attack_{index}" for index in range(game.n_enemies)))
    layout = EntityLayout(
        observation=blocks(
            moves=(1, _MOVES),
            enemies=(game.n_enemies, ("attackable", *seen, *enemy)),
            allies=(game.n_agents - 1, ("visible", *seen, *ally)),
            own=(1, ("health", *ally_shield, *own_place, *ally_kinds)),
        ),
        state=blocks(
            allies=(game.n_agents, ("health", "cooldown", "x", "y", *ally)),
            enemies=(game.n_enemies, ("health", "x", "y", *enemy)),
            last_actions=(game.n_agents, actions),
        ),
    )
    sizes = game.get_env_info()
    fits = (layout.observation_size, layout.state_size) == (sizes["obs_shape"], sizes["state_shape"])
    return layout if fits else None


def _kinds(map_type: str, count: int) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The allies' one-hot and the enemies'. Those of a user's own type of map are only numbered."""
    kinds = _KINDS.get(map_type, ())
    if len(kinds) != count:
        numbered = tuple(f"kind_{index}" for index in range(count))
        return numbered, numbered
    return kinds, kinds[::-1] if map_type == "stalkers_and_zealots" else kinds

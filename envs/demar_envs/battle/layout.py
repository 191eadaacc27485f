"""Where each entity sits in SMAC's flat observations and states, and what the actions mean."""

from demar_core.entities import EntityLayout, blocks
from demar_envs.battle.units import KINDS, Team

NO_OP, STOP, FIRST_MOVE, FIRST_ATTACK = 0, 1, 2, 6
"""Action `FIRST_ATTACK + j` attacks enemy j."""
MOVES = ("north", "south", "east", "west")


def entity_layout(allies: Team, enemies: Team) -> EntityLayout:
    """Kinds are shown only if a team is mixed, and the enemies' in reverse order, as on SMAC's 2s3z."""
    mixed = len(set(allies)) > 1 or len(set(enemies)) > 1
    kinds = tuple(name for name in KINDS if mixed and name in allies + enemies)
    ally, enemy = _shield(allies) + kinds, _shield(enemies) + kinds[::-1]
    seen = ("distance", "dx", "dy", "health")
    actions = ("no_op", "stop", *MOVES, *(f"attack_{index}" for index in range(len(enemies))))
    observation = blocks(
        moves=(1, MOVES),
        enemies=(len(enemies), ("attackable", *seen, *enemy)),
        allies=(len(allies) - 1, ("visible", *seen, *ally)),
        own=(1, ("health", *ally)),
    )
    state = blocks(
        allies=(len(allies), ("health", "cooldown", "x", "y", *ally)),
        enemies=(len(enemies), ("health", "x", "y", *enemy)),
        last_actions=(len(allies), actions),
    )
    return EntityLayout(observation, state)


def _shield(team: Team) -> tuple[str, ...]:
    return ("shield",) if any(KINDS[name].shield for name in team) else ()

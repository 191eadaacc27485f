"""The kinds of unit, and teams of them. Values are those of StarCraft II's base game, in game seconds."""

import re
from typing import NamedTuple

LARGEST_TEAM = 64


class Kind(NamedTuple):
    health: float
    shield: float
    armour: float
    damage: float
    """Of each strike."""
    cooldown: float
    """Seconds between attacks."""
    range: float
    """From edge to edge."""
    speed: float
    radius: float
    cooldown_scale: float
    """What SMAC's state divides the ticks until the next attack by."""
    strikes: int = 1
    armoured: bool = False
    bonus: float = 0.0
    """Added to a strike on an armoured unit."""
    healing: float = 0.0
    """Health regained per second."""


KINDS = {
    "marine": Kind(45, 0, 0, 6, 0.8608, 5, 2.25, 0.375, 15),
    "stalker": Kind(80, 80, 1, 10, 1.44, 6, 2.9531, 0.625, 35, armoured=True, bonus=4),
    "zealot": Kind(100, 50, 1, 8, 1.2, 0.1, 2.25, 0.5, 22, strikes=2),
    "hydralisk": Kind(80, 0, 0, 12, 0.83, 5, 2.25, 0.625, 10, healing=0.2734),
}

Team = tuple[str, ...]
"""The name of each unit's kind, in the order of `KINDS`."""

_BY_LETTER = {name[0]: name for name in KINDS}
_GROUP = rf"([1-9][0-9]{{0,8}})([{''.join(_BY_LETTER)}])"


def read_team(text: object) -> Team:
    """From counts and initials, as in `2s3z`. Raises ValueError."""
    if not (isinstance(text, str) and re.fullmatch(f"({_GROUP})+", text)):
        letters = ", ".join(f"{letter} ({name})" for letter, name in _BY_LETTER.items())
        raise ValueError(f"should be counts and letters, as in 2s3z; the letters are {letters}")
    counts = dict.fromkeys(KINDS, 0)
    for count, letter in re.findall(_GROUP, text):
        counts[_BY_LETTER[letter]] += int(count)
    if sum(counts.values()) > LARGEST_TEAM:
        raise ValueError(f"should have at most {LARGEST_TEAM} units")
    return tuple(name for name, count in counts.items() for _ in range(count))

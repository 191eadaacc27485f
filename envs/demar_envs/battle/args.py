"""The arguments of the battle tasks."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field, StrictBool

from demar_core.parsing import Real, Section, Whole
from demar_envs.battle.maps import Map, make_map
from demar_envs.battle.units import read_team


def _names_a_team(text: object) -> object:
    read_team(text)
    return text


_TeamText = Annotated[str, BeforeValidator(_names_a_team)]


class BattleArgs(Section):
    sparse: StrictBool = False
    """Pay 1 for a win, and nothing else."""
    shift: Real = Field(default=0.0, ge=0, le=1)
    """Each team starts up to this far from its usual place, in x and in y."""
    max_steps: Whole | None = Field(default=None, ge=1)
    """The time limit. Unset, it is the map's."""


class CustomArgs(BattleArgs):
    allies: _TeamText = "5m"
    """The agents' units, as in `2s3z`."""
    enemies: _TeamText = "5m"
    """The scripted side's units."""
    arena: Literal["lane", "square"] = "lane"
    """The ground of most maps, or the wider one of 3s_vs_4z."""

    def map(self) -> Map:
        return make_map(self.allies, self.enemies, 150, self.arena)

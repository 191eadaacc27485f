"""The arguments of each particle task."""

from typing import Literal

from pydantic import Field

from demar_core.parsing import Real, Section, Whole


class ParticleArgs(Section):
    max_cycles: Whole = Field(default=25, ge=1)
    """The time limit."""


class AdversaryArgs(ParticleArgs):
    wiring: Literal["intended", "released"] = "intended"
    """`released` sends actions to bodies as the DEMAR paper's code does: learner 0 moves the adversary."""


class SpreadArgs(ParticleArgs):
    N: Whole = Field(default=3, ge=1, le=100)
    """The number of agents, and of landmarks."""
    local_ratio: Real = Field(default=0.5, ge=0, le=1)
    """The weight of an agent's own collisions; the rest is on the team's distance to the landmarks."""

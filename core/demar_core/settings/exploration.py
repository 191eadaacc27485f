"""The settings of the exploration methods."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from demar_core.parsing import Section, Whole
from demar_core.settings.values import Copies, Count, Positive, Share, Weight

Explore = Literal[
    "population", "count", "raw-count", "rnd", "same", "eiti", "emc", "cds", "dvd", "erl", "cmae", "none"
]


_SERVES = {
    "objective": ("population",),
    "constraint": ("population",),
    "baseline_weight": ("rnd", "same", "eiti", "emc", "cds"),
}
_LEAST_SIZES = {"dvd": 2, "erl": 4}


class PopulationSettings(Section):
    size: Copies = 1
    """Teams trained side by side (M). `--explore population` makes it 4."""
    state_weight: Weight | None = 0.001
    """Weight of the state bonus (w1). `null` makes any such weight [automatic](exploration.md#weights)."""
    policy_weight: Weight | None = 0.0003
    """Weight of the bonus for actions that past policies seldom took (w2)."""
    count_weight: Weight | None = 0.003
    """Weight of the bonus of `--explore count`, `raw-count` and `dvd`."""
    baseline_weight: Weight | None = None
    """Weight of the bonuses of `--explore rnd`, `same`, `eiti`, `emc` and `cds`."""
    spread: Positive = 0.15
    """What an automatic weight makes one deviation of its bonus worth, as a share of the best return."""
    centre: bool = True
    """Subtract each batch's mean bonus."""
    fade: bool = False
    """Scale a member's bonuses by its recent share of failed episodes, so that they end once it succeeds."""
    objective: Literal["member-aware", "vanilla"] = "member-aware"
    """Whether the state bonus tells a member's visits from the others'."""
    constraint: Literal["enhanced", "vanilla"] = "enhanced"
    """Whether a member's policy bonus counts its own past choices as well as the others'."""
    history: Count = 10
    """Recent episodes by which a member is judged (L)."""
    temperature: Positive = 1.0
    """Softmax temperature of member selection."""
    uniform_share: Share = 0.2
    """Share of the selection probability that is spread evenly. At 1, selection is uniform."""
    table_size: Annotated[Whole, Field(ge=1, le=2**30)] = 2**22
    """The most entries in a [count table](exploration.md#memory)."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.constraint == "vanilla" and self.size == 1:
            raise ValueError("population.constraint=vanilla needs other members, but population.size=1")
        return self

    def check_for(self, explore: Explore) -> None:
        for name, methods in _SERVES.items():
            if (
                explore not in methods
                and getattr(self, name) != PopulationSettings.model_fields[name].default
            ):
                raise ValueError(f"population.{name} has no effect with --explore {explore}.")
        if self.size < (least := _LEAST_SIZES.get(explore, 1)):
            raise ValueError(f"--explore {explore} needs a population.size of {least} or more.")
        if explore == "cmae" and self.size > 1:
            raise ValueError(f"--explore cmae has one team, but population.size={self.size}.")

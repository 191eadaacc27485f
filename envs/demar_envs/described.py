"""How an agent's observations and actions map to a network's, for programs that do without demar."""

from typing import Any, TypedDict


class _Choices(TypedDict, total=False):
    one_hot: list[int]
    """For choices: entry i with the value v puts a 1 at `one_hot[i] + v` in the flat vector."""


class PartDescription(_Choices):
    """An array or a choice inside an observation."""

    keys: list[Any]
    """The keys and indices that lead to it."""
    start: int
    """Where it begins in the flat vector."""
    size: int


class AgentDescription(TypedDict):
    name: Any
    actions: int
    first_action: int
    observation: list[PartDescription]

"""What users' parts are given: T steps of one member, with no padding.

Sizes: N agents, A actions, O observation values, S state values, H mixers; N_K and N_H are the drawn subsets.
"""

from dataclasses import dataclass
from typing import Protocol

from torch import Tensor


class Mix(Protocol):
    def __call__(self, q: Tensor, actions: Tensor | None = None) -> Tensor:
        """[mixers, T] team values of `actions` [T, N] under `q` [T, N, A].

        Without `actions`, `q` is [T, N] and is taken for the value of each agent's greedy action.
        """


@dataclass(frozen=True)
class Situation:
    state: Tensor
    """[T, S] encoded as for the built-in mixer."""
    raw_state: Tensor
    """[T, ·] as the task gave it."""
    obs: Tensor
    """[T, N, O] encoded as for the agents."""
    legal: Tensor
    """[T, N, A] bool"""


@dataclass(frozen=True)
class Choice(Situation):
    """A mixer's input."""

    q: Tensor
    """[T, N, A]"""
    actions: Tensor
    """[T, N] int64: the joint action whose value is wanted."""
    chosen: Tensor
    """[T, N] `q` at `actions`."""


@dataclass(frozen=True)
class Outlook(Situation):
    """A target rule's input: the situation after each step. Its tensors carry no gradient."""

    q: Tensor
    """[T, N, A] the mean of the online networks."""
    target_q: Tensor
    """[N_K, T, N, A]"""
    mix: Mix
    """The H online mixers."""
    target_mix: Mix
    """The N_H target mixers."""


@dataclass(frozen=True)
class Steps(Situation):
    """A bonus's input. The steps of each episode or window are in order."""

    actions: Tensor
    """[T, N] int64"""
    rewards: Tensor
    """[T]"""
    terminal: Tensor
    """[T] bool: nothing follows the step."""
    last: Tensor
    """[T] bool: the step is the last of its episode or window."""
    next: Situation


@dataclass(frozen=True)
class Update(Steps):
    """A loss term's input. Here `rewards` are those trained on: scaled, and with bonuses."""

    next: Outlook
    q: Tensor
    """[T, N, A] the mean of the online networks."""
    chosen: Tensor
    """[T, N] `q` at `actions`."""
    q_tot: Tensor
    """[H, T]"""
    targets: Tensor
    """[T] what `q_tot` is trained towards."""
    mix: Mix
    """The H online mixers."""
    gamma: float

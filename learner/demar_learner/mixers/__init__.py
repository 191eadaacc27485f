"""Mixers: the team's value from its agents' values. They hold no weights."""

from typing import Protocol

from torch import Tensor

from demar_learner.scenes import Scene
from demar_networks.parameters import AnyLayout, Layers


class Mixer(Protocol):
    @property
    def layout(self) -> AnyLayout: ...

    def __call__(self, layers: Layers, q: Tensor, actions: Tensor, scene: Scene) -> tuple[Tensor, Tensor]:
        """Q_tot of `actions` [M, R, N] under `q` [M, R, N, A], and the L1 norm of the generated weights.

        Each is [M, H, R].
        """

    def deviations(self, layers: Layers, q: Tensor, actions: Tensor, scene: Scene) -> Tensor:
        """[M, H, N, A, R] Q_tot where one agent takes each action and the rest keep to `actions`.

        It takes no gradient.
        """


def chosen(q: Tensor, actions: Tensor) -> Tensor:
    """[..., N] the values in `q` [..., N, A] of `actions` [..., N]."""
    return q.gather(-1, actions[..., None])[..., 0]


def gains(q: Tensor, actions: Tensor) -> Tensor:
    """[M, 1, N, A, R] how far each value in `q` [M, R, N, A] is above that of the agent's action."""
    return (q - chosen(q, actions)[..., None]).movedim(1, -1).contiguous()[:, None]

"""Mixers: the team's value from its agents' values. They hold no weights."""

from typing import Protocol

import torch
from torch import Tensor

from demar_core.settings import LearnerSettings
from demar_learner.part_inputs import Choice
from demar_learner.scenes import Scene
from demar_networks.audit import Outputs
from demar_networks.kernels import Kernels
from demar_networks.parameters import AnyLayout, Layers, Layout
from demar_networks.part import Part


class Mixer(Protocol):
    @property
    def layout(self) -> AnyLayout: ...

    def __call__(self, layers: Layers, q: Tensor, actions: Tensor, scene: Scene) -> tuple[Tensor, Tensor]:
        """Q_tot of `actions` [M, R, N] under `q` [M, R, N, A], and the L1 norm of the generated weights.

        Each is [M, H, R].
        """


def chosen(q: Tensor, actions: Tensor) -> Tensor:
    """[..., N] the values in `q` [..., N, A] of `actions` [..., N]."""
    return q.gather(-1, actions[..., None])[..., 0]


class VdnMixer:
    """The plain sum (Sunehag et al., 2018)."""

    layout = Layout({})

    def __call__(self, layers: Layers, q: Tensor, actions: Tensor, scene: Scene) -> tuple[Tensor, Tensor]:
        total = chosen(q, actions).sum(2)[:, None]
        return total, torch.zeros_like(total)


class QmixMixer:
    """A monotonic two-layer network whose weights are generated from the state (Rashid et al., 2018)."""

    def __init__(self, agents: int, state_inputs: int, settings: LearnerSettings, kernels: Kernels) -> None:
        width, hyper = settings.mixer_width, settings.hypernet_width
        self._kernels, self._hidden_sizes = kernels, [hyper, hyper, width]
        self.layout = Layout(
            {
                "hidden": (state_inputs, sum(self._hidden_sizes)),  # of w1, w2 and b2, as one product
                "w1": (hyper, agents * width),
                "b1": (state_inputs, width),
                "w2": (hyper, width),
                "b2": (width, 1),
            }
        )

    def __call__(self, layers: Layers, q: Tensor, actions: Tensor, scene: Scene) -> tuple[Tensor, Tensor]:
        linear, dense, hot = self._kernels.linear, scene.state.dense[:, None], scene.state.hot
        hidden = linear(dense, layers["hidden"], relu=True, hot=hot)
        for_w1, for_w2, for_b2 = hidden.split_with_sizes(self._hidden_sizes, 3)
        return self._kernels.mix(
            chosen(q, actions),
            w1=linear(for_w1, layers["w1"]),
            b1=linear(dense, layers["b1"], hot=hot),
            w2=linear(for_w2, layers["w2"]),
            b2=linear(for_b2, layers["b2"]),
        )


class OwnMixer:
    """A user's mixer, which runs once for each copy of each member."""

    def __init__(self, part: Part, needs_norms: bool) -> None:
        self.part, self.layout, self._needs_norms = part, part.layout, needs_norms

    def __call__(self, layers: Layers, q: Tensor, actions: Tensor, scene: Scene) -> tuple[Tensor, Tensor]:
        copies, results = self.layout.copies(layers), []
        for view in scene.views:
            own_q, own_actions = view.take(q), view.take(actions)
            choice = Choice(
                **vars(view.situation), q=own_q, actions=own_actions, chosen=chosen(own_q, own_actions)
            )
            outputs = [self.part.run_finite(copy, self._mix, choice) for copy in copies[view.member]]
            results.append(torch.stack([torch.stack(pair) for pair in outputs], 1))
        q_tot, norms = scene.spread(results).unbind(1)
        return q_tot, norms

    def _mix(self, choice: Choice) -> Outputs:
        part, steps = self.part, len(choice.q)
        result = part.module(choice)
        has_norms = isinstance(result, tuple) and len(result) == 2
        q_tot = part.checked(result[0] if has_norms else result, "team values", T=steps)
        if self._needs_norms and not has_norms:
            raise part.fault(
                "returns no penalty for learner.regularizer to weigh. Return (q_tot, penalty), "
                "or set learner.regularizer=0."
            )
        return q_tot, part.checked(result[1], "penalties", T=steps) if has_norms else torch.zeros_like(q_tot)

"""A user's bonus. Each member has a copy, whose parameters and buffers lie in the member's row."""

import torch
from torch import Tensor

from demar_learner.batch import Batch
from demar_learner.own_terms import mean_loss
from demar_learner.part_inputs import Steps
from demar_learner.scenes import Scene, scenes, steps_of
from demar_networks.audit import Outputs
from demar_networks.inputs import Encoder
from demar_networks.parameters import Layers
from demar_networks.part import Part


class OwnBonus:
    def __init__(self, part: Part, layers: Layers, obs: Encoder, state: Encoder) -> None:
        self._part, self._layers, self._encoders = part, layers, (obs, state)
        self.learns = hasattr(part.module, "loss")

    def record(self, batch: Batch) -> None:
        """Show each member's copy the steps that the member has just collected."""
        if hasattr(self._part.module, "record"):
            for copy, steps in self._each(batch, *scenes(batch, *self._encoders)):
                self._part.change(copy, "record", steps)

    @torch.no_grad()
    def __call__(self, batch: Batch) -> Tensor:
        """[M, R]"""
        before, after = scenes(batch, *self._encoders)
        each = self._each(batch, before, after)
        return before.spread([self._part.run_finite(copy, self._bonus, steps)[0] for copy, steps in each])

    def _bonus(self, steps: Steps) -> Outputs:
        return (self._part.checked(self._part.module(steps), "bonuses", T=len(steps.rewards)),)

    def loss(self, batch: Batch, before: Scene, after: Scene) -> Tensor:
        """[M] what trains the bonus itself."""
        each = self._each(batch, before, after)
        return before.by_member([mean_loss(self._part, copy, steps, "loss") for copy, steps in each])

    def _each(self, batch: Batch, before: Scene, after: Scene) -> list[tuple[Tensor, Steps]]:
        copies = self._part.layout.copies(self._layers)
        return [
            (copies[now.member][0], steps_of(batch, now, then))
            for now, then in zip(before.views, after.views, strict=True)
        ]

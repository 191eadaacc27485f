"""A user's mixer, which runs once for each copy of each member."""

import torch
from torch import Tensor

from demar_learner.mixers import chosen
from demar_learner.part_inputs import Choice
from demar_learner.scenes import Scene
from demar_networks.audit import Outputs
from demar_networks.parameters import Layers
from demar_networks.part import Part


class OwnMixer:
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

    def deviations(self, layers: Layers, q: Tensor, actions: Tensor, scene: Scene) -> Tensor:
        """Nothing is known of its form, so it runs once for each."""

        def value(agent: int, action: int) -> Tensor:
            changed = actions.clone()
            changed[:, :, agent] = action
            return self(layers, q, changed, scene)[0]

        agents, choices = q.shape[2:]
        values = [value(agent, action) for agent in range(agents) for action in range(choices)]
        return torch.stack(values, 2).unflatten(2, (agents, choices))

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

"""One greedy step of one member's team as a stateless module that can be traced for any batch size."""

import torch
from torch import Tensor, nn

from demar_core.messages import Weights
from demar_core.settings import Settings
from demar_core.task import TaskSpec
from demar_networks.agents import AgentNetwork, greedy
from demar_networks.kernels import Sequences, portable


class TeamStep(nn.Module):
    """`weights` are those of one member. B is the number of teams that play side by side."""

    def __init__(self, spec: TaskSpec, settings: Settings, weights: Weights) -> None:
        super().__init__()
        self._spec, self._last_action = spec, settings.learner.reads_last_action
        self._network = network = AgentNetwork(spec, settings, portable, torch.device("cpu"))
        network.encoder.shift = torch.tensor(weights.shift)
        network.encoder.scale = torch.tensor(weights.scale)
        self.weights = nn.Buffer(torch.tensor(weights.agents))

    def forward(
        self,
        observations: Tensor,
        action_mask: Tensor,
        last_actions: Tensor | None = None,
        memory: Tensor | None = None,
    ) -> tuple[Tensor, ...]:
        """Actions [B, N], the ensemble's mean Q-values [B, N, A] and, if recurrent, the next memory.

        `observations` is [B, V, O] float32, `action_mask` [B, N, A], `last_actions` [B, N] and `memory`
        [B, V, K, H].
        """
        network, views = self._network, self._spec.views
        if self._spec.observation.levels:
            observations = observations.long()
        if last_actions is None:
            last_actions = torch.full(action_mask.shape[:2], -1)
        if memory is not None:
            memory = memory.flatten(0, 1).transpose(0, 1)[None]
        # Every view of every team is a lane of one sequence, so that B stays a mere size.
        start = torch.zeros((1, 1), dtype=torch.int64)
        step = Sequences(start, start + 1, observations.shape[0] * views, longest=1)
        inputs = network.inputs(observations[None], last_actions[None])
        q, hidden = network(network.layout.layers(self.weights), inputs, step, memory)
        q = q[0].mean(0)
        remembered = [hidden[0].transpose(0, 1).unflatten(0, (-1, views))] if network.recurrent else []
        return greedy(q, action_mask), q, *remembered

    def first_inputs(self, teams: int) -> dict[str, Tensor]:
        """The inputs that this network reads, as at the start of an episode."""
        spec = self._spec
        inputs = {
            "observations": torch.zeros(teams, spec.views, spec.observation.size),
            "action_mask": torch.ones(teams, spec.agents, spec.actions, dtype=torch.bool),
        }
        if self._last_action:
            inputs["last_actions"] = torch.full((teams, spec.agents), -1)
        if self._network.recurrent:
            inputs["memory"] = torch.zeros(self(**inputs)[2].shape)
        return inputs

"""QPLEX (Wang et al., ICLR 2021) as a mixer of your own.

    demar train mpe/simple_spread --method qmix learner.mixer=examples/qplex.py:Qplex

Each agent's values become Q_i = w_i(s) q_i + b_i(s) with w_i > 0. With the advantages A_i = Q_i - max Q_i,

    Q_tot = sum_i Q_i + sum_i (lambda_i(s, a) - 1) A_i = sum_i max Q_i + sum_i lambda_i(s, a) A_i.

Every lambda_i is positive and no A_i is, so the agents' greedy actions are the best joint action. Unlike
QMIX's weights, lambda depends on the joint action, so Q_tot need not be monotonic in the agents' values.
"""

import torch
from torch import Tensor, nn

from demar.parts import Choice, Sizes

FLOOR = 1e-10


def mlp(inputs: int, width: int, hidden_layers: int, outputs: int) -> nn.Sequential:
    layers = []
    for _ in range(hidden_layers):
        layers += [nn.Linear(inputs, width), nn.ReLU()]
        inputs = width
    return nn.Sequential(*layers, nn.Linear(inputs, outputs))


class Qplex(nn.Module):
    """`heads` and `hidden_layers` size the attention that gives lambda.

    Its heads share their hidden layers, where in the authors' code each head has its own.
    """

    def __init__(self, sizes: Sizes, width: int = 64, heads: int = 4, hidden_layers: int = 2) -> None:
        super().__init__()
        state, agents = sizes.state, sizes.agents
        self.weight, self.bias = mlp(state, width, 1, agents), mlp(state, width, 1, agents)
        self.head_scale = mlp(state, width, hidden_layers, heads)
        self.agent_gate = mlp(state, width, hidden_layers, heads * agents)
        self.action_gate = mlp(state + agents * sizes.actions, width, hidden_layers, heads * agents)

    def importance(self, choice: Choice) -> Tensor:
        """[T, N] lambda."""
        joint_action = torch.zeros_like(choice.q).scatter(2, choice.actions[..., None], 1.0).flatten(1)
        gates = self.agent_gate(choice.state).sigmoid()
        gates = gates * self.action_gate(torch.cat([choice.state, joint_action], 1)).sigmoid()
        scales = self.head_scale(choice.state).abs() + FLOOR
        return (scales[..., None] * gates.unflatten(1, (scales.shape[1], -1))).sum(1)

    def forward(self, choice: Choice) -> tuple[Tensor, Tensor]:
        """[T] Q_tot, and the norm of the generated weights, which only `learner.regularizer` uses."""
        weight, bias = self.weight(choice.state).abs() + FLOOR, self.bias(choice.state)
        best = choice.q.masked_fill(~choice.legal, -torch.inf).amax(2)
        advantages = (weight * (choice.chosen - best)).detach()  # as in the authors' code
        q_tot = weight * choice.chosen + bias + (self.importance(choice) - 1) * advantages
        return q_tot.sum(1), (weight + bias.abs()).sum(1)

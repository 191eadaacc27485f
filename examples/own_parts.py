"""An agent network, a target rule, a loss term and a bonus of your own. qplex.py has a mixer.

demar train mpe/simple_spread learner.agent=examples/own_parts.py:LstmAgent
"""

import torch
from torch import Tensor, nn

from demar.parts import Outlook, Sizes, Steps, Update


class LstmAgent(nn.Module):
    """For `learner.agent`. Its memory is the LSTM's output and cell, side by side."""

    def __init__(self, sizes: Sizes, width: int = 64) -> None:
        super().__init__()
        self.memory_size = 2 * width
        self.encode = nn.Sequential(nn.Linear(sizes.inputs, width), nn.LayerNorm(width), nn.ReLU())
        self.cell = nn.LSTMCell(width, width)
        self.head = nn.Linear(width, sizes.actions)

    def forward(self, inputs: Tensor, memory: Tensor) -> tuple[Tensor, Tensor]:
        output, cell = self.cell(self.encode(inputs), memory.chunk(2, 1))
        return self.head(output), torch.cat([output, cell], 1)


def softmax_target(outlook: Outlook, temperature: float = 0.1) -> Tensor:
    """For `learner.target_rule`. Each agent's next value is a softmax average, in place of a maximum."""
    chances = (outlook.q / temperature).masked_fill(~outlook.legal, -torch.inf).softmax(2)
    values = (chances * outlook.target_q.amin(0)).sum(2)
    return outlook.target_mix(values).amin(0)


def conservative(update: Update, weight: float = 0.01) -> Tensor:
    """For `learner.loss_term`. Lowers the values of actions that were not taken."""
    soft_best = update.q.masked_fill(~update.legal, -torch.inf).logsumexp(2)
    return weight * (soft_best - update.chosen).mean(1)


class Novelty(nn.Module):
    """For `learner.bonus`. Pays for next states on which a network cannot yet imitate a fixed random one."""

    def __init__(self, sizes: Sizes, weight: float = 0.1, width: int = 64) -> None:
        super().__init__()
        self.weight = weight
        self.fixed, self.imitator = (
            nn.Sequential(nn.Linear(sizes.state, width), nn.ReLU(), nn.Linear(width, width)) for _ in range(2)
        )
        self.fixed.requires_grad_(False)

    def loss(self, steps: Steps) -> Tensor:
        return (self.imitator(steps.next.state) - self.fixed(steps.next.state)).square().mean(1)

    def forward(self, steps: Steps) -> Tensor:
        return self.weight * self.loss(steps)

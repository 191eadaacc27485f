"""Users' parts for the tests. Each is named as `toy_parts:NAME`. Most are twins of built-in ones."""

from pathlib import Path

import torch
from torch import nn

from demar.parts import greedy

EXAMPLES = Path(__file__).parent.parent / "examples"
EXAMPLE_PARTS = {
    "agent": f"{EXAMPLES}/own_parts.py:LstmAgent",
    "agent_args": {"width": 8},
    "mixer": f"{EXAMPLES}/qplex.py:Qplex",
    "mixer_args": {"width": 8},
    "target_rule": f"{EXAMPLES}/own_parts.py:softmax_target",
    "loss_term": f"{EXAMPLES}/own_parts.py:conservative",
    "bonus": f"{EXAMPLES}/own_parts.py:Novelty",
    "bonus_args": {"width": 8},
}


class Gru(nn.Module):
    def __init__(self, sizes, width=8):
        super().__init__()
        self.memory_size = width
        self.input = nn.Linear(sizes.inputs, width)
        self.cell = nn.GRUCell(width, width)
        self.head = nn.Linear(width, sizes.actions)

    def forward(self, inputs, memory):
        memory = self.cell(self.input(inputs).relu(), memory)
        return self.head(memory), memory


class Mlp(nn.Sequential):
    def __init__(self, sizes, width=8):
        first, second = nn.Linear(sizes.inputs, width), nn.Linear(width, width)
        super().__init__(first, nn.ReLU(), second, nn.ReLU(), nn.Linear(width, sizes.actions))


class Qmix(nn.Module):
    def __init__(self, sizes, width=4, hyper=6):
        super().__init__()
        self.widths = [hyper, hyper, width]
        self.hidden, self.w1 = (
            nn.Linear(sizes.state, sum(self.widths)),
            nn.Linear(hyper, sizes.agents * width),
        )
        self.b1, self.w2, self.b2 = (
            nn.Linear(sizes.state, width),
            nn.Linear(hyper, width),
            nn.Linear(width, 1),
        )

    def forward(self, choice):
        for_w1, for_w2, for_b2 = self.hidden(choice.state).relu().split(self.widths, 1)
        w1, b1, w2, b2 = self.w1(for_w1).abs(), self.b1(choice.state), self.w2(for_w2).abs(), self.b2(for_b2)
        mixed = torch.einsum("tn,tne->te", choice.chosen, w1.unflatten(1, (choice.chosen.shape[1], -1)))
        q_tot = (nn.functional.elu(mixed + b1) * w2).sum(1) + b2[:, 0]
        return q_tot, torch.cat([w1, b1, w2, b2], 1).abs().sum(1)


def total(choice):
    return choice.chosen.sum(1)


def double_q(outlook):
    return outlook.target_mix(outlook.target_q.amin(0), greedy(outlook.q, outlook.legal)).amin(0)


def max_min(outlook):
    best = outlook.target_q.amin(0).masked_fill(~outlook.legal, -torch.inf).amax(2)
    return outlook.target_mix(best).amin(0)


def td_error(update):
    return (update.q_tot - update.targets).square().mean(0)


def td_error_from_scratch(update):
    """One-step targets, as a scalar."""
    targets = update.rewards + update.gamma * ~update.terminal * double_q(update.next).detach()
    return (update.mix(update.q, update.actions) - targets).square().mean()


class Odd(nn.Module):
    """An agent network with every kind of tensor that a module may hold."""

    def __init__(self, sizes):
        super().__init__()
        self.scale = nn.Parameter(torch.full((sizes.actions,), 3.0))
        self.first, self.tied = nn.Linear(sizes.inputs, sizes.actions), nn.Linear(sizes.inputs, sizes.actions)
        self.tied.weight = self.first.weight
        self.frozen = nn.Linear(sizes.inputs, sizes.actions).requires_grad_(False)
        self.unused = nn.Linear(2, 2)
        self.prior = nn.Buffer(torch.randn(sizes.actions))
        self.order = nn.Buffer(torch.randperm(sizes.actions))
        self.floor = nn.Buffer(torch.full((sizes.actions,), -torch.inf))

    def forward(self, inputs):
        q = self.scale * self.first(inputs) + self.tied(inputs).tanh() + self.frozen(inputs) + self.prior
        return torch.maximum(q[:, self.order], self.floor)


class Counts(nn.Module):
    """A bonus: how often the member has reached the next state's first integer."""

    def __init__(self, noise=0.0):
        super().__init__()
        self.noise, self.visits = noise, nn.Buffer(torch.zeros(64))
        self.episodes = nn.Buffer(torch.zeros(()))

    def record(self, steps):
        self.visits.index_add_(0, steps.next.raw_state[:, 0].long(), torch.ones_like(steps.rewards))
        self.episodes = self.episodes + steps.last.sum()

    def forward(self, steps):
        visits = self.visits[steps.next.raw_state[:, 0].long()]
        return visits / self.episodes.clamp(min=1) + self.noise * torch.rand_like(visits)

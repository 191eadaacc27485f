"""The kernels in ordinary PyTorch, for any device."""

import torch
from torch import Tensor
from torch.nn import functional

from demar_networks.kernels import Sequences
from demar_networks.parameters import Layer


def linear(x: Tensor, layer: Layer, relu: bool = False, hot: Tensor | None = None) -> Tensor:
    if hot is not None:
        ones = x.new_zeros((*hot.shape[:2], layer.weight.shape[2] - x.shape[3]))
        ones.scatter_add_(2, hot.clamp(min=0), (hot >= 0).to(x.dtype))
        x = torch.cat([x, ones[:, None].expand(-1, x.shape[1], -1, -1)], 3)
    y = x @ layer.weight + layer.bias[:, :, None]
    return y.relu() if relu else y


def gru(
    x: Tensor, inputs: Layer, recurrent: Layer, sequences: Sequences, initial: Tensor | None = None
) -> Tensor:
    members, copies, rows, width = x.shape
    if rows == sequences.lanes and sequences.longest == 1:  # one step of one sequence needs no reordering
        return _gru_step(linear(x, inputs), recurrent, torch.zeros_like(x) if initial is None else initial)

    # [M, T * B * V] rows in time order. Steps past a sequence's end go to one spare row, which is dropped.
    steps = torch.arange(sequences.longest, device=x.device)[:, None, None]
    lanes = torch.arange(sequences.lanes, device=x.device)
    at = (sequences.starts[:, None, :, None] + steps) * sequences.lanes + lanes
    at = torch.where(steps < sequences.lengths[:, None, :, None], at, rows)
    order = at.view(members, 1, -1, 1).expand(-1, copies, -1, width)

    gates = linear(x.gather(2, order.clamp(max=rows - 1)), inputs).unflatten(2, (len(steps), -1))
    hidden = x.new_zeros((members, copies, gates.shape[3], width)) if initial is None else initial
    states = []
    for from_input in gates.unbind(2):
        hidden = _gru_step(from_input, recurrent, hidden)
        states.append(hidden)
    return x.new_zeros((members, copies, rows + 1, width)).scatter(2, order, torch.cat(states, 2))[
        :, :, :rows
    ]


def _gru_step(from_input: Tensor, recurrent: Layer, hidden: Tensor) -> Tensor:
    reset_x, keep_x, new_x = from_input.chunk(3, 3)
    reset_h, keep_h, new_h = linear(hidden, recurrent).chunk(3, 3)
    new = torch.tanh(new_x + torch.sigmoid(reset_x + reset_h) * new_h)
    return torch.lerp(new, hidden, torch.sigmoid(keep_x + keep_h))


def mix(q: Tensor, w1: Tensor, b1: Tensor, w2: Tensor, b2: Tensor) -> tuple[Tensor, Tensor]:
    w1, w2 = w1.abs(), w2.abs()
    hidden = functional.elu((q[:, None, :, :, None] * w1.unflatten(3, (q.shape[2], -1))).sum(3) + b1)
    total = (hidden * w2).sum(3) + b2[..., 0]
    return total, w1.sum(3) + b1.abs().sum(3) + w2.sum(3) + b2[..., 0].abs()

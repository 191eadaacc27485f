"""The layers inside a time loop, for all G = M * K networks at once.

A tick has so few rows that calling a kernel of ours would cost more than the kernel saves.
"""

import torch
from torch import Tensor
from torch.nn import functional

from demar_networks.parameters import Layer


def grouped(layer: Layer) -> Layer:
    """Weights [G, I, O] and biases [G, 1, O], the form that the functions below take."""
    return Layer(layer.weight.flatten(0, 1), layer.bias.flatten(0, 1)[:, None])


def affine(x: Tensor, layer: Layer) -> Tensor:
    """[G, n, O] from `x` [G, n, I]."""
    return torch.baddbmm(layer.bias, x, layer.weight)


def normalized(x: Tensor, norm: Layer) -> Tensor:
    """A layer norm of each run of W values in `x` [G, ...], with the W gains and offsets in `norm`."""
    groups, _, width = norm.bias.shape
    runs = x.view(groups, -1, width)
    if groups == 1:  # PyTorch can then apply them on the way, in half the time
        return functional.layer_norm(runs, (width,), norm.weight.view(-1), norm.bias.view(-1)).view_as(x)
    return torch.addcmul(norm.bias, functional.layer_norm(runs, (width,)), norm.weight).view_as(x)


def attended(queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
    """softmax(queries keysᵀ) values, in batches. A CPU's softmax is slow on a short last axis."""
    return torch.bmm(torch.bmm(keys, queries.mT).softmax(1).mT, values)

"""The distances from many queries to their nearest references, with shapes that never depend on values."""

import torch
from numba import prange
from torch import Tensor
from torch.nn import functional

from demar_core.arrays import Array
from demar_core.compiled import compiled
from demar_networks.kernels import kernels_for
from demar_networks.kernels.recording import recordable
from demar_networks.parameters import Layer

_KEPT = 6  # five neighbours, and perhaps the query itself
_ROUNDING = 4e-6  # of a squared distance, as a share of the query's squared length


def as_references(points: Tensor, is_present: Tensor) -> Tensor:
    """[..., D + 1] -2p and |p|², so that one product gives distances. Absent points are infinitely far."""
    lengths = torch.where(is_present, points.square().sum(-1), torch.inf)
    return torch.cat([-2 * points, lengths[..., None]], -1)


def neighbour_distances(queries: Tensor, references: Tensor) -> Tensor:
    """[M, G, R] from `queries` [M, R, D] to the 5th nearest in each group of `references` [M, G, X, D + 1].

    One reference that coincides with a query is taken to be the query's own entry, and does not count.
    A group with no more than five references gives 0.
    """
    groups = references.shape[1]
    columns = functional.pad(queries.mT, (0, 0, 0, 1), value=1.0).contiguous()[:, None]
    lengths = queries.square().sum(2)[:, None]
    layer = Layer(columns.expand(-1, groups, -1, -1), lengths.expand(-1, groups, -1))
    # Never the fused GPU kernels: squares that nearly cancel need all of float32's digits.
    nearest = _smallest(kernels_for(queries.device).linear(references, layer))
    first, *_, kth, following = torch.where(nearest > _ROUNDING * lengths[:, None], nearest, 0).unbind(2)
    return torch.where(following < torch.inf, torch.where(first > 0, kth, following), 0).sqrt_()


def _smallest(squares: Tensor) -> Tensor:
    """[M, G, 6, R] the least of each column of `squares` [M, G, X, R], in rising order."""
    if squares.device.type != "cpu":
        return squares.topk(_KEPT, 2, largest=False).values
    least = torch.full((*squares.shape[:2], _KEPT, squares.shape[3]), torch.inf)
    # Positive floats sort as their bits do, and the minimum of integers compiles to much faster code.
    # Those that rounding made negative still come first.
    _sift(*(values.flatten(0, 1).view(torch.int32).numpy() for values in (squares, least)))
    return least


@recordable
@compiled(parallel=True)
def _sift(squares: Array, least: Array) -> None:
    """An insertion sort without branches, on all columns at once. It overwrites `squares`."""
    for group in prange(len(squares)):
        for line in range(squares.shape[1]):
            passing = squares[group, line]
            for place in range(_KEPT):
                kept = least[group, place]
                for column in range(len(kept)):
                    old, new = kept[column], passing[column]
                    kept[column], passing[column] = min(old, new), max(old, new)

"""What Q_tot is trained towards."""

import torch
from torch import Tensor

from demar_learner.batch import successor
from demar_networks.agents import greedy


def double_q_values(online: Tensor, targets: Tensor, legal: Tensor) -> Tensor:
    """[M, R, N] the least of the `targets` [M, K, R, N, A] at the best action of `online` [M, R, N, A]."""
    best = greedy(online, legal)[:, None, :, :, None]
    return targets.gather(4, best.expand(-1, targets.shape[1], -1, -1, -1))[..., 0].amin(1)


def max_min_values(targets: Tensor, legal: Tensor) -> Tensor:
    """[M, R, N] the best legal action's least value among the `targets` [M, K, R, N, A]."""
    return torch.where(legal, targets.amin(1), -torch.inf).amax(3)


def lambda_returns(
    rewards: Tensor,
    values: Tensor,
    terminal: Tensor,
    is_step: Tensor,
    gamma: float,
    td_lambda: float,
    longest: int,
) -> Tensor:
    """G_t = r_t + gamma (1 - terminal_t) ((1 - lambda) V_t+1 + lambda G_t+1), all [M, R].

    Each sequence, of at most `longest` rows, starts from G = V on its own last row.
    """
    discount = (is_step & ~terminal) * gamma
    returns = torch.where(is_step, rewards + discount * (1 - td_lambda) * successor(values), values)
    # Each pass doubles how far ahead a row has summed, so a sequence takes log(length) passes.
    carry, reach = discount * td_lambda, 1
    while td_lambda and reach < longest:
        returns = torch.addcmul(returns, carry, returns.roll(-reach, 1))
        carry, reach = carry * carry.roll(-reach, 1), 2 * reach
    return returns

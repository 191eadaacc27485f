"""What Q_tot is trained towards."""

import torch
from torch import Tensor

from demar_networks.agents import greedy


def target_choice(online: Tensor, targets: Tensor, legal: Tensor, double_q: bool) -> tuple[Tensor, Tensor]:
    """The least [M, R, N, A] of the `targets` [M, K, R, N, A], and the actions [M, R, N] to value by it.

    Those are the best under `online` [M, R, N, A] for double Q-learning, and otherwise under that least.
    """
    least = targets[:, 0] if targets.shape[1] == 1 else targets.amin(1)
    return least, greedy(online if double_q else least, legal)


def softmax_average(values: Tensor, preferences: Tensor, legal: Tensor, beta: float) -> Tensor:
    """[..., R] the mean of the `legal` `values` [..., C, R] under softmax(beta `preferences`) along C."""
    chances = torch.where(legal, beta * preferences, -torch.inf).softmax(-2)
    return (chances * torch.where(legal, values, 0)).sum(-2)


def soft_mellowmax(q: Tensor, legal: Tensor, alpha: float, omega: float) -> Tensor:
    """log(sum of softmax(alpha q) exp(omega q)) / omega, over the `legal` entries of the last axis."""
    best = torch.where(legal, q, -torch.inf).amax(-1, keepdim=True)
    below = torch.where(legal, q - best, 0)  # at most 0, so nothing overflows
    sharp, soft = ((below * rate).exp_().mul_(legal).sum(-1) for rate in (alpha + omega, alpha))
    return best[..., 0] + (sharp / soft).log_() / omega


def mean_below_mean(values: Tensor) -> Tensor:
    """[M, ...] the mean of those `values` [M, J, ...] that lie below their mean, or of all if none does."""
    mean = values.mean(1, keepdim=True)
    shortfalls = (mean - values).clamp_(min=0)
    return mean[:, 0] - shortfalls.sum(1) / (shortfalls > 0).sum(1).clamp_(min=1)


def lambda_returns(
    rewards: Tensor,
    values: Tensor,
    terminal: Tensor,
    is_step: Tensor,
    gamma: float,
    td_lambda: float,
    longest: int,
) -> Tensor:
    """G_t = r_t + gamma (1 - terminal_t) ((1 - lambda) V_t+1 + lambda G_t+1), all [..., R].

    Each sequence, of at most `longest` rows, starts from G = V on its own last row.
    """
    discount = (is_step & ~terminal) * gamma
    returns = torch.where(is_step, rewards + discount * (1 - td_lambda) * values.roll(-1, -1), values)
    # Each pass doubles how far ahead a row has summed, so a sequence takes log(length) passes.
    carry, reach = discount * td_lambda, 1
    while td_lambda and reach < longest:
        returns = torch.addcmul(returns, carry, returns.roll(-reach, -1))
        carry, reach = carry * carry.roll(-reach, -1), 2 * reach
    return returns

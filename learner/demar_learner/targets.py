"""What Q_tot is trained towards."""

import torch
from torch import Tensor

from demar_learner.batch import successor
from demar_networks.agents import greedy


def target_choice(online: Tensor, targets: Tensor, legal: Tensor, double_q: bool) -> tuple[Tensor, Tensor]:
    """The least [M, R, N, A] of the `targets` [M, K, R, N, A], and the actions [M, R, N] to value by it.

    Those are the best under `online` [M, R, N, A] for double Q-learning, and otherwise under that least.
    """
    least = targets[:, 0] if targets.shape[1] == 1 else targets.amin(1)
    return least, greedy(online if double_q else least, legal)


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

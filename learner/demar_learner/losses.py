"""What an update minimises."""

from torch import Tensor

from demar_learner.batch import step_mean


def demar_loss(
    q_tot: Tensor,
    targets: Tensor,
    weight_norms: Tensor,
    is_step: Tensor,
    td_weight: float,
    regularizer: float,
) -> Tensor:
    """[M] squared TD error plus the penalty on generated weights, averaged over steps and mixers.

    `q_tot` and `weight_norms` are [M, H, R]; `targets` and `is_step` are [M, R]. Yang et al., 2025.
    """
    losses = (q_tot - targets[:, None]).square()
    if td_weight != 1:
        losses = losses * td_weight
    if regularizer:
        losses = losses.add(weight_norms, alpha=regularizer)
    return step_mean(losses.mean(1), is_step)

"""What an update minimises."""

from torch import Tensor

from demar_learner.batch import step_mean
from demar_networks.agents import ensemble_mean


def blended(q_tot: Tensor, own_share: float) -> Tensor:
    """Each mixer's `q_tot` [M, H, R], blended with the others' mean, which takes no gradient.

    The weighted critic update (WCU) of Sarkar and Kalita, 2021.
    """
    if own_share == 1:
        return q_tot
    fixed = q_tot.detach()
    others = (fixed.sum(1, keepdim=True) - fixed) / (q_tot.shape[1] - 1)
    return own_share * q_tot + (1 - own_share) * others


def demar_loss(
    q_tot: Tensor,
    targets: Tensor,
    weight_norms: Tensor,
    is_step: Tensor,
    td_weight: float,
    regularizer: float | Tensor,
) -> Tensor:
    """[M] squared TD error plus the penalty on generated weights, averaged over steps and mixers.

    `q_tot` and `weight_norms` are [M, H, R]; `targets` is that or [M, 1, R]; `is_step` is [M, R].
    `regularizer` is one number or [M, 1, 1]. Yang et al., 2025.
    """
    losses = (q_tot - targets).square()
    if td_weight != 1:
        losses = losses * td_weight
    if isinstance(regularizer, Tensor):
        losses = losses.addcmul(weight_norms, regularizer)
    elif regularizer:
        losses = losses.add(weight_norms, alpha=regularizer)
    return step_mean(ensemble_mean(losses), is_step)

"""The built-in target rules. Each gives every drawn target mixer's value of each row, [M, N_H, R]."""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor

from demar_core.settings import LearnerSettings
from demar_learner.mixers import Mixer
from demar_learner.scenes import Scene
from demar_learner.targets import mean_below_mean, soft_mellowmax, softmax_average
from demar_networks.parameters import Layers


class Prospect(NamedTuple):
    """What a rule has to go on."""

    scene: Scene
    legal: Tensor
    """[M, R, N, A]"""
    q: Tensor
    """[M, R, N, A] the mean of the online agent networks."""
    target_q: Tensor
    """[M, R, N, A] the least of the drawn target networks."""
    actions: Tensor
    """[M, R, N] the best under one of those two, as `learner.double_q` says."""
    mixer: Mixer
    online_mixers: Layers
    target_mixers: Layers
    past_mixers: Tensor | None
    """[M, J, N_H, P] the latest copies of the drawn target mixers, if they are kept."""


def _greedy(ahead: Prospect, settings: LearnerSettings) -> Tensor:
    return ahead.mixer(ahead.target_mixers, ahead.target_q, ahead.actions, ahead.scene)[0]


def _softmax(ahead: Prospect, settings: LearnerSettings) -> Tensor:
    """S-QMIX (Pan et al., 2021). As in its code, the greedy joint action counts once for each agent."""
    mixer, actions, scene = ahead.mixer, ahead.actions, ahead.scene
    online = mixer.deviations(ahead.online_mixers, ahead.q, actions, scene).mean(1, keepdim=True)
    target = mixer.deviations(ahead.target_mixers, ahead.target_q, actions, scene.again())
    legal = ahead.legal.flatten(2).mT.contiguous()[:, None]
    return softmax_average(target.flatten(2, 3), online.flatten(2, 3), legal, settings.softmax_beta)


def _mellowmax(ahead: Prospect, settings: LearnerSettings) -> Tensor:
    """SM2 (Gan et al., 2021)."""
    soft = soft_mellowmax(ahead.target_q, ahead.legal, settings.mellowmax_alpha, settings.mellowmax_omega)
    return _greedy(ahead._replace(target_q=soft[..., None].expand_as(ahead.q)), settings)


def _sub_average(ahead: Prospect, settings: LearnerSettings) -> Tensor:
    """Sub-Avg (Wu et al., 2022)."""
    past, scenes = ahead.past_mixers, [ahead.scene]
    assert past is not None
    while ahead.scene.redraw and len(scenes) < past.shape[1]:  # each copy is a forward pass of its own
        scenes.append(scenes[-1].again())
    layers = (ahead.mixer.layout.layers(copies.flatten(1, 2)) for copies in past.chunk(len(scenes), 1))
    values = [
        _greedy(ahead._replace(target_mixers=mixers, scene=scene), settings)
        for mixers, scene in zip(layers, scenes, strict=True)
    ]
    return mean_below_mean(torch.cat(values, 1).unflatten(1, past.shape[1:3]))


RULES: dict[str | None, Callable[[Prospect, LearnerSettings], Tensor]] = {
    None: _greedy,
    "softmax": _softmax,
    "mellowmax": _mellowmax,
    "sub-avg": _sub_average,
}

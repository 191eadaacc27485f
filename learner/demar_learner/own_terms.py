"""Calls a user's target rule and loss term, for one member at a time."""

from dataclasses import replace
from typing import NamedTuple

from torch import Tensor

from demar_learner.batch import Batch
from demar_learner.mixers import Mixer, chosen
from demar_learner.part_inputs import Mix, Outlook, Steps, Update
from demar_learner.scenes import Scene, View, steps_of
from demar_networks.agents import greedy
from demar_networks.audit import Outputs
from demar_networks.parameters import Layer, Layers
from demar_networks.part import Part


def mix_for(mixer: Mixer, layers: Layers, scene: Scene, view: View, online_q: Tensor) -> Mix:
    """One member's mixers on the rows of `view`, where the online networks give `online_q` [T, N, A]."""
    own = {name: Layer(*(values[view.member, None] for values in layer)) for name, layer in layers.items()}
    scene, shape = scene.only(view), view.situation.legal.shape

    def mix(q: Tensor, actions: Tensor | None = None) -> Tensor:
        # Checked here, because compiled kernels trust their sizes.
        given = [list(q.shape)] if actions is None else [list(q.shape), list(actions.shape)]
        if given not in ([list(shape[:2])], [list(shape), list(shape[:2])]):
            raise ValueError(
                f"mixing takes q [T, N, A] and actions [T, N], or q [T, N] alone, where [T, N, A] is "
                f"{list(shape)}, but got {' and '.join(map(str, given))}"
            )
        if actions is None:
            q, actions = q[..., None].expand(shape), greedy(online_q, view.situation.legal)
        return mixer(own, q.float()[None], actions.long()[None], scene)[0][0]

    return mix


def outlooks(
    mixer: Mixer, online: Layers, targets: Layers, q: Tensor, target_q: Tensor, after: Scene
) -> list[Outlook]:
    """For each view, from `q` [M, R, N, A] and `target_q` [M, N_K, R, N, A]."""

    def outlook(view: View) -> Outlook:
        own_q = view.take(q.detach())
        return Outlook(
            **vars(view.situation),
            q=own_q,
            target_q=view.take(target_q, 1),
            mix=mix_for(mixer, online, after, view, own_q),
            target_mix=mix_for(mixer, targets, after, view, own_q),
        )

    return [outlook(view) for view in after.views]


def rule_values(part: Part, layers: Layers, after: Scene, ahead: list[Outlook]) -> Tensor:
    """[M, R] what a target rule makes of the situation after each step, on that situation's row."""

    def work(outlook: Outlook) -> Outputs:
        return (part.checked(part.module(outlook), "values", T=len(outlook.q)),)

    copies = part.layout.copies(layers)
    pairs = zip(after.views, ahead, strict=True)
    return after.spread([part.run_finite(copies[view.member][0], work, each)[0] for view, each in pairs])


class Forward(NamedTuple):
    """What an update has at hand, for all members. The tensors are those of `Update`, over [M, R] rows."""

    mixer: Mixer
    mixer_layers: Layers
    gamma: float
    rewards: Tensor
    q: Tensor
    q_tot: Tensor
    targets: Tensor
    ahead: list[Outlook]


def term_losses(
    part: Part, layers: Layers, batch: Batch, before: Scene, after: Scene, forward: Forward
) -> Tensor:
    """[M] a loss term, averaged over each member's steps."""
    copies, losses = part.layout.copies(layers), []
    for now, then, outlook in zip(before.views, after.views, forward.ahead, strict=True):
        steps, q = steps_of(batch, now, then), now.take(forward.q)
        update = Update(
            **vars(replace(steps, next=outlook, rewards=now.take(forward.rewards))),
            q=q,
            chosen=chosen(q, steps.actions),
            q_tot=now.take(forward.q_tot, 1),
            targets=now.take(forward.targets),
            mix=mix_for(forward.mixer, forward.mixer_layers, before, now, q.detach()),
            gamma=forward.gamma,
        )
        losses.append(mean_loss(part, copies[now.member][0], update))
    return before.by_member(losses)


def mean_loss(part: Part, copy: Tensor, steps: Steps, method: str = "forward") -> Tensor:
    """A scalar from a method that returns one, or one number for each step."""

    def work(steps: Steps) -> Outputs:
        loss = (part.module if method == "forward" else getattr(part.module, method))(steps)
        if isinstance(loss, Tensor) and not loss.dim():
            loss = loss.expand(len(steps.rewards))
        return (part.checked(loss, "a scalar tensor, or losses", method, T=len(steps.rewards)).mean(),)

    return part.run_finite(copy, work, steps, method=method)[0]

"""Small tasks, episodes and batches for the tests of networks, learner and actor."""

import numpy as np
import torch

from demar_core.episode import Episode
from demar_core.settings import Settings
from demar_core.task import Features, TaskSpec
from demar_learner.batch import pack
from demar_learner.mirror import Mirror, episode_columns
from demar_learner.values import Values
from demar_networks.kernels import kernels_for
from demar_networks.parameters import split

CPU = torch.device("cpu")
TRITON_DEVICE = torch.device("cuda", 0) if torch.cuda.is_available() else CPU
"""Without a GPU, Triton's interpreter runs the kernels."""
REAL = TaskSpec(agents=3, actions=4, observation=Features(5), state=Features(6), episode_steps=8)
_CELLS = Features(4, (3, 3, 3, 3))
GRID = TaskSpec(2, 3, _CELLS, _CELLS, episode_steps=8, shared_view=True, discrete_states=True, board=3)

QMIX = {"mixers": 1, "mixer_subset": 1, "regularizer": 0.0}
VDN = QMIX | {"mixer": "vdn"}
IQL = QMIX | {"mixer": "none"}


def make_settings(members=1, *, learner=None, population=None, replay=None, **others):
    """Tiny networks and one-step targets, unless the sections say otherwise."""
    small = {"hidden": 8, "mixer_width": 4, "hypernet_width": 6, "batch_size": 4, "td_lambda": 0.0}
    return Settings(
        task="test",
        learner=small | (learner or {}),
        population={"size": members} | (population or {}),
        replay={"capacity": 16, "warmup": 1} | (replay or {}),
        **others,
    )


def make_values(spec, settings, kernels=None, device=CPU):
    """With target networks that differ from the online ones, as they do between copies."""
    rng = np.random.default_rng(0)
    values = Values(spec, settings, kernels or kernels_for(CPU), device, rng)
    values.target.mul_(torch.from_numpy(rng.uniform(-2, 2, values.target.shape)).to(device))
    if values.past:
        values.past.copies.mul_(torch.from_numpy(rng.uniform(-2, 2, values.past.copies.shape)).to(device))
    return values


def layers_of(values, rows):
    """The agents' and the mixers' layers, as views of `rows` [M, P]."""
    parts = split(rows, values.ensembles)
    return [layout.layers(part) for (layout, _), part in zip(values.ensembles, parts, strict=True)]


def random_features(features, shape, rng):
    if features.levels is None:
        return rng.standard_normal((*shape, features.size), np.float32)
    return rng.integers(features.levels, size=(*shape, features.size), dtype=np.int16)


def random_episode(spec, steps, rng, member=0, terminated=False, success=False):
    actions = rng.integers(spec.actions, size=(steps + 1, spec.agents), dtype=np.int16)
    is_taken = actions[..., None] == np.arange(spec.actions)
    return Episode(
        member=member,
        obs=random_features(spec.observation, (steps + 1, spec.views), rng),
        state=random_features(spec.state, (steps + 1,), rng),
        legal=is_taken | (rng.random(is_taken.shape) < 0.6),
        actions=actions[:-1],
        rewards=rng.standard_normal(steps, np.float32),
        terminated=terminated,
        outcome={"success": float(success)},
    )


def random_episodes(spec, count, rng, members=1):
    """Of mixed lengths and endings, played by the members in turn."""
    lengths, ends = rng.integers(1, spec.episode_steps + 1, count), rng.random(count)
    return [
        random_episode(spec, int(steps), rng, number % members, bool(end < 0.5), bool(end < 0.2))
        for number, (steps, end) in enumerate(zip(lengths, ends, strict=True))
    ]


def whole(episodes):
    """Episodes as stretches: an episode and a range of its steps."""
    return [(episode, range(episode.steps)) for episode in episodes]


def make_batch(*stretches_by_member, device=CPU):
    mirror = Mirror([1], 0, device)
    episodes = [episode for stretches in stretches_by_member for episode, _ in stretches]
    stored = iter(mirror.add([(episode_columns(episode), [0]) for episode in episodes]))
    firsts, lengths = np.zeros((2, len(stretches_by_member), max(map(len, stretches_by_member))), np.int64)
    for member, stretches in enumerate(stretches_by_member):
        for place, (_, steps) in enumerate(stretches):
            firsts[member, place], lengths[member, place] = next(stored) + steps.start, len(steps)
    return pack(mirror.columns, firsts, lengths)


def loss_and_gradient(values, batch, agent_subset=None, mixer_subset=None):
    """[M] and [M, P]. A subset that is not given is the whole ensemble."""
    subsets = [
        np.tile(np.arange(copies), (len(values.weights), 1)) if subset is None else np.array(subset)
        for subset, (_, copies) in zip((agent_subset, mixer_subset), values.ensembles, strict=True)
    ]
    loss, _ = values.loss(batch, batch["rewards"], *subsets)
    values.optimizer.differentiate(loss.sum())
    return loss.detach(), values.optimizer.gradient.clone()

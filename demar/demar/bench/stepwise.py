"""QMIX and DEMAR the way PyMARL trains: padded replay, `nn.Module`s and one GRU cell call per time step.

It is the baseline. Unlike PyMARL, it builds no graph for the target networks and logs nothing.
"""

from copy import deepcopy
from functools import reduce

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from demar_core.arrays import Array
from demar_core.episode import Episode
from demar_core.settings import LearnerSettings
from demar_core.task import TaskSpec


class Agent(nn.Module):
    def __init__(self, inputs: int, width: int, actions: int) -> None:
        super().__init__()
        self.input = nn.Linear(inputs, width)
        self.cell = nn.GRUCell(width, width)
        self.head = nn.Linear(width, actions)

    def forward(self, inputs: Tensor, hidden: Tensor | None) -> tuple[Tensor, Tensor]:
        hidden = self.cell(self.input(inputs).relu(), hidden)
        return self.head(hidden), hidden


class Mixer(nn.Module):
    def __init__(self, agents: int, state: int, width: int, hyper: int) -> None:
        super().__init__()
        self.w1 = nn.Sequential(nn.Linear(state, hyper), nn.ReLU(), nn.Linear(hyper, agents * width))
        self.b1 = nn.Linear(state, width)
        self.w2 = nn.Sequential(nn.Linear(state, hyper), nn.ReLU(), nn.Linear(hyper, width))
        self.b2 = nn.Sequential(nn.Linear(state, width), nn.ReLU(), nn.Linear(width, 1))

    def forward(self, q: Tensor, state: Tensor, penalized: bool = False) -> tuple[Tensor, Tensor | None]:
        """[B, T] Q_tot and, if `penalized`, L1 norms, from `q` [B, T, N] and `state` [B, T, S]."""
        state, agents = state.flatten(0, 1), q.shape[2]
        w1 = self.w1(state).abs().view(len(state), agents, -1)
        b1, w2, b2 = self.b1(state), self.w2(state).abs(), self.b2(state)
        hidden = functional.elu(torch.bmm(q.reshape(-1, 1, agents), w1) + b1[:, None])
        total = (torch.bmm(hidden, w2[:, :, None]) + b2[:, None]).view(q.shape[:2])
        if not penalized:
            return total, None
        return total, (w1.sum((1, 2)) + b1.abs().sum(1) + w2.sum(1) + b2[:, 0].abs()).view_as(total)


class Ensembles(nn.Module):
    def __init__(self, spec: TaskSpec, settings: LearnerSettings) -> None:
        super().__init__()
        inputs, widths = (
            spec.observation.size + spec.actions + spec.agents,
            (settings.mixer_width, settings.hypernet_width),
        )
        self.agents = nn.ModuleList(
            Agent(inputs, settings.hidden, spec.actions) for _ in range(settings.agent_nets)
        )
        self.mixers = nn.ModuleList(
            Mixer(spec.agents, spec.state.size, *widths) for _ in range(settings.mixers)
        )


def padded_replay(episodes: list[Episode], spec: TaskSpec, device: torch.device) -> dict[str, Tensor]:
    """Every field as [episodes, time limit + 1, ...], with the actions' one-hots made in advance."""

    def pad(values: list[Array]) -> Tensor:
        padded = np.zeros((len(values), spec.episode_steps + 1, *values[0].shape[1:]), values[0].dtype)
        for slot, value in zip(padded, values, strict=True):
            slot[: len(value)] = value
        return torch.as_tensor(padded, device=device)

    fields = ("obs", "state", "legal", "actions", "rewards")
    replay = {name: pad([getattr(episode, name) for episode in episodes]) for name in fields}
    replay["actions"] = replay["actions"].long()
    replay["one_hots"] = functional.one_hot(replay["actions"], spec.actions).float()
    replay["filled"] = pad([np.ones(episode.steps, np.float32) for episode in episodes])
    replay["terminal"] = pad(
        [np.array([0] * (episode.steps - 1) + [episode.terminated], np.float32) for episode in episodes]
    )
    return replay


class StepwiseLearner:
    def __init__(
        self, spec: TaskSpec, settings: LearnerSettings, episodes: list[Episode], device: torch.device
    ) -> None:
        self._settings, self._rng, self._updates = settings, np.random.default_rng(0), 0
        self._replay = padded_replay(episodes, spec, device)
        self._identities = torch.eye(spec.agents, device=device)
        self.online = Ensembles(spec, settings).to(device)
        self.target = deepcopy(self.online)
        self._parameters = list(self.online.parameters())
        self._optimizer = torch.optim.Adam(self._parameters, settings.learning_rate)

    def _unroll(self, agent: nn.Module, batch: dict[str, Tensor]) -> Tensor:
        """Q-values [B, T + 1, N, A]."""
        obs, one_hots = batch["obs"], batch["one_hots"]
        identities, hidden, values = self._identities.expand(len(obs), -1, -1), None, []
        for t in range(obs.shape[1]):
            last_actions = one_hots[:, t - 1] if t else torch.zeros_like(one_hots[:, 0])
            q, hidden = agent(torch.cat([obs[:, t], last_actions, identities], 2).flatten(0, 1), hidden)
            values.append(q.unflatten(0, (len(obs), -1)))
        return torch.stack(values, 1)

    def loss(self, episodes: Array) -> Tensor:
        """The mean squared one-step double-Q error, with any penalty, over the `episodes` of replay."""
        index = torch.as_tensor(episodes, device=self._identities.device)
        batch = {name: values[index] for name, values in self._replay.items()}
        longest = int(batch["filled"].sum(1).max())
        batch = {name: values[:, : longest + 1] for name, values in batch.items()}

        settings, state, filled = self._settings, batch["state"], batch["filled"][:, :-1]
        q = reduce(torch.add, (self._unroll(agent, batch) for agent in self.online.agents))
        q = q / settings.agent_nets if settings.agent_nets > 1 else q
        taken = q[:, :-1].gather(3, batch["actions"][:, :-1, :, None])[..., 0]
        with torch.no_grad():
            best = q[:, 1:].masked_fill(~batch["legal"][:, 1:], -torch.inf).argmax(3, keepdim=True)
            agents = self._subset(self.target.agents, settings.agent_subset)
            least = reduce(torch.minimum, (self._unroll(agent, batch) for agent in agents))
            following = least[:, 1:].gather(3, best)[..., 0]
            mixers = self._subset(self.target.mixers, settings.mixer_subset)
            values = reduce(torch.minimum, (mixer(following, state[:, 1:])[0] for mixer in mixers))
            targets = batch["rewards"][:, :-1] + settings.gamma * (1 - batch["terminal"][:, :-1]) * values
        losses = []
        for mixer in self.online.mixers:
            q_tot, norms = mixer(taken, state[:, :-1], penalized=settings.regularizer > 0)
            errors = (q_tot - targets).square()
            losses.append(errors if norms is None else errors + settings.regularizer * norms)
        return (reduce(torch.add, losses) * filled).sum() / (settings.mixers * filled.sum())

    def _subset(self, ensemble: nn.ModuleList, size: int) -> list[nn.Module]:
        return [ensemble[index] for index in self._rng.permutation(len(ensemble))[:size].tolist()]

    def tick(self) -> None:
        loss = self.loss(self._rng.choice(len(self._replay["obs"]), self._settings.batch_size, replace=False))
        self._optimizer.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(self._parameters, self._settings.max_grad_norm)
        self._optimizer.step()
        self._updates += 1
        if self._updates % self._settings.target_period == 0:
            self.target.load_state_dict(self.online.state_dict())

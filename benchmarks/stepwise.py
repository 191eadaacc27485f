"""QMIX the way PyMARL trains it: padded replay, `nn.Module`s and one GRU cell call per time step.

It is the baseline of `update.py`. Unlike PyMARL, it builds no graph for the target networks and logs nothing.
"""

from copy import deepcopy

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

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

    def forward(self, q: Tensor, state: Tensor) -> Tensor:
        """[B, T] from `q` [B, T, N] and `state` [B, T, S]."""
        state, agents = state.flatten(0, 1), q.shape[2]
        w1 = self.w1(state).abs().view(len(state), agents, -1)
        hidden = functional.elu(torch.bmm(q.reshape(-1, 1, agents), w1) + self.b1(state)[:, None])
        total = torch.bmm(hidden, self.w2(state).abs()[:, :, None]) + self.b2(state)[:, None]
        return total.view(q.shape[:2])


def padded_replay(episodes: list[Episode], spec: TaskSpec, device: torch.device) -> dict[str, Tensor]:
    """Every field as [episodes, time limit + 1, ...], with the actions' one-hots made in advance."""

    def pad(values: list[np.ndarray]) -> Tensor:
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
        [np.float32([0] * (episode.steps - 1) + [episode.terminated]) for episode in episodes]
    )
    return replay


class StepwiseLearner:
    def __init__(
        self, spec: TaskSpec, settings: LearnerSettings, episodes: list[Episode], device: torch.device
    ) -> None:
        self._settings, self._rng, self._updates = settings, np.random.default_rng(0), 0
        self._replay = padded_replay(episodes, spec, device)
        self._identities = torch.eye(spec.agents, device=device)
        agent = Agent(spec.observation.size + spec.actions + spec.agents, settings.hidden, spec.actions)
        mixer = Mixer(spec.agents, spec.state.size, settings.mixer_width, settings.hypernet_width)
        self.online = nn.ModuleDict({"agent": agent, "mixer": mixer}).to(device)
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

    def loss(self, episodes: np.ndarray) -> Tensor:
        """The mean squared one-step double-Q error over the `episodes` of replay."""
        index = torch.as_tensor(episodes, device=self._identities.device)
        batch = {name: values[index] for name, values in self._replay.items()}
        longest = int(batch["filled"].sum(1).max())
        batch = {name: values[:, : longest + 1] for name, values in batch.items()}

        q = self._unroll(self.online["agent"], batch)
        taken = q[:, :-1].gather(3, batch["actions"][:, :-1, :, None])[..., 0]
        q_tot = self.online["mixer"](taken, batch["state"][:, :-1])
        with torch.no_grad():
            best = q[:, 1:].masked_fill(~batch["legal"][:, 1:], -torch.inf).argmax(3, keepdim=True)
            following = self._unroll(self.target["agent"], batch)[:, 1:].gather(3, best)[..., 0]
            values = self.target["mixer"](following, batch["state"][:, 1:])
            discount = self._settings.gamma * (1 - batch["terminal"][:, :-1])
            targets = batch["rewards"][:, :-1] + discount * values
        filled = batch["filled"][:, :-1]
        return ((q_tot - targets) * filled).square().sum() / filled.sum()

    def tick(self) -> None:
        loss = self.loss(self._rng.choice(len(self._replay["obs"]), self._settings.batch_size, replace=False))
        self._optimizer.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(self._parameters, self._settings.max_grad_norm)
        self._optimizer.step()
        self._updates += 1
        if self._updates % self._settings.target_period == 0:
            self.target.load_state_dict(self.online.state_dict())

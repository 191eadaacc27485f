"""The learner role: takes each episode once, scores it, and trains every member from its mirror."""

from contextlib import AbstractContextManager, nullcontext

import numpy as np
import torch
from torch import Tensor

from demar_core.arrays import Array, Segments, State
from demar_core.episode import Episode
from demar_core.errors import DivergedError
from demar_core.messages import Diagnostics, Score, Weights
from demar_core.seeding import Stream
from demar_core.settings import Settings
from demar_core.task import TaskSpec
from demar_learner.batch import arrange, gather, pack
from demar_learner.exploration import Exploration, Workshop
from demar_learner.footprint import replay_rows
from demar_learner.inspector import Inspector
from demar_learner.launching import Direct, Given, Graphs, launcher
from demar_learner.mirror import FIRST, STEPS, Mirror, episode_columns
from demar_learner.normalizer import Normalizer
from demar_learner.readings import noise_columns
from demar_learner.rehearsal import rehearse
from demar_learner.sampling import draw_episodes, draw_windows
from demar_learner.values import Values, checked
from demar_networks.building import seeded
from demar_networks.kernels import kernels_for
from demar_networks.parameters import split

_SUMS = ("loss", "q_tot")


class Learner:
    def __init__(self, spec: TaskSpec, settings: Settings, device: torch.device) -> None:
        whole, settings = settings, settings.of_trained_members()
        self._settings, self._members = settings, settings.population.size
        self._rng = np.random.default_rng((settings.seed, Stream.LEARNER))
        if device.type == "cuda":
            torch.cuda.set_device(device)  # Triton and graphs use the current one
        kernels = kernels_for(device, settings.fused)
        if settings.learner.parts():
            rehearse(spec, settings, device)
        self.values = Values(spec, settings, kernels, device, self._rng)
        encoders = self.values.agent.encoder, self.values.state_encoder
        self.normalizer = Normalizer(*encoders, settings.env.normalize_rewards)
        self.exploration = Exploration(Workshop(spec, whole, self.values, kernels, device, self._rng))
        # A pool for each member's own episodes, then one for everyone's successes.
        capacities = [settings.replay.capacity] * self._members + [settings.replay.successes]
        self.mirror = Mirror(capacities, replay_rows(spec, settings), device)
        self._trainable_episodes = 0
        self.inspector = Inspector(settings, self.values, self.mirror, self.exploration, self.normalizer)
        self._sums = torch.zeros(3, dtype=torch.float64, device=device)
        """Of the figures of every update. They stay on the device, so that a tick need not wait for it."""
        self._launch = (
            Direct(self._update, device)  # a user's part may branch on values, which a recording cannot
            if self.values.parts
            else launcher(self._update, device, settings.fused, self._storage)
        )

    @property
    def cursor(self) -> int:
        """How many episodes of the log have been taken."""
        return self.mirror.count

    @property
    def updates(self) -> int:
        return int(self.values.optimizer.steps.sum())

    @property
    def runs_ahead(self) -> bool:
        """Whether ticks only queue their work, so that the host is free until it next reads a result."""
        return isinstance(self._launch, Graphs)

    def _repeatable(self) -> AbstractContextManager[None]:
        """Users' parts may draw random numbers. These follow from how far the run is, so resume is exact."""
        if not self.values.parts:
            return nullcontext()
        place = (self._settings.seed, Stream.LEARNER, self.cursor, self.updates)
        return seeded(int(np.random.default_rng(place).integers(2**63)))

    def ingest(self, episodes: list[Episode]) -> list[Score]:
        """Take the next episodes of the log."""
        self.normalizer.record(episodes)
        collected = np.array([pool.added for pool in self.mirror.pools[:-1]])
        entries, owners = [], [episode.member % self._members for episode in episodes]  # erl trains only one
        for episode, owner, further in zip(episodes, owners, self.exploration.record(episodes), strict=True):
            collected[owner] += 1
            self._trainable_episodes += int(collected.max() >= self._settings.replay.warmup)
            is_shared = episode.succeeded and not self._settings.env.reward_free
            pools = [owner, self._members] if is_shared else [owner]
            columns = episode_columns(episode) | noise_columns(self.values.noise, episode)
            entries.append((columns | further, pools))
        with self._repeatable():
            bonuses = self._bonus_sums(episodes, owners, self.mirror.add(entries))
            self.inspector.steer(len(episodes))
        return [
            Score(episode.member, episode.steps, episode.task_return, float(bonus))
            for episode, bonus in zip(episodes, bonuses, strict=True)
        ]

    def _bonus_sums(self, episodes: list[Episode], owners: list[int], firsts: Array) -> Array:
        if not (episodes and self.exploration.gives_bonus):
            return np.zeros(len(episodes))
        played_by = np.array(owners) == np.arange(self._members)[:, None]
        batch = pack(
            self.mirror.columns, played_by * firsts, played_by * [episode.steps for episode in episodes]
        )
        if self.values.bonus:
            self.values.bonus.record(batch)
        is_step = batch.is_step.cpu().numpy()
        episode_of_step = np.searchsorted(firsts, batch.rows.cpu().numpy()[is_step], side="right") - 1
        bonus = self.exploration.first_bonus(batch, len(episodes), self.normalizer.reward_factor)
        return np.bincount(episode_of_step, bonus.cpu().numpy()[is_step]) / self.normalizer.reward_factor

    def _warm(self) -> Array:
        return np.array([pool.added >= self._settings.replay.warmup for pool in self.mirror.pools[:-1]])

    def is_behind(self) -> bool:
        """Whether the episodes taken since warm-up have paid for another tick."""
        earned = self._trainable_episodes * self._settings.learner.updates_per_episode
        return bool(0 < self._warm().sum() <= earned - self.updates + 1e-9)

    def tick(self) -> None:
        """Update every member that has warmed up, each on its own batch."""
        warm, unit = self._warm(), self._settings.learner.reward_scale * self.normalizer.reward_factor
        scales = {
            "reward_scale": np.array([self._settings.env.task_weight * unit], np.float32),
            "units": np.array([1, 1 / unit, 1]),
        }
        with self._repeatable():
            self._launch(self.sample(warm) | self.values.plan(warm) | self.exploration.plan(warm) | scales)

    def _update(
        self,
        rows: Tensor,
        is_step: Tensor,
        starts: Tensor,
        lengths: Tensor,
        longest: int,
        reward_scale: Tensor,
        units: Tensor,
        **plan: Tensor,
    ) -> None:
        """The device's half of a tick."""
        batch = gather(self.mirror.columns, rows, is_step, starts, lengths, longest)
        rewards = batch["rewards"] * reward_scale
        penalty = self.exploration.update(batch, rewards, plan)
        if self.exploration.gives_bonus:
            rewards.add_(self.exploration.bonus(batch), alpha=self._settings.learner.reward_scale)
        figures = self.values.update(batch, rewards, penalty=penalty, check=self._launch.waits, **plan)
        self._sums.addcmul_(figures.sum(1), units)

    def _storage(self) -> list[Tensor]:
        return [*self.mirror.columns.values(), *self.exploration.storage()]

    def sample(self, members: Array) -> Given:
        """The arrangement of a batch for each of the `members` [M] that is set."""
        learner, share, pools = self._settings.learner, self._settings.replay.success_share, self.mirror.pools
        drawn = np.zeros((self._members, learner.batch_size, 3), np.int64)
        for member in np.flatnonzero(members):
            drawn[member] = draw_episodes(
                pools[member].entries, pools[-1].entries, learner.batch_size, share, self._rng
            )
        firsts, steps = drawn[..., FIRST], drawn[..., STEPS]
        if not self.values.agent.recurrent:
            firsts, steps = draw_windows(firsts, steps, learner.window, self._rng)
        return arrange(firsts, steps, self._launch.round_up)

    def _checked_sums(self) -> dict[str, float]:
        return dict(zip(_SUMS, checked(self._sums).tolist(), strict=False))

    def weights(self) -> Weights:
        """A copy of what actors need, which is always finite."""
        self._checked_sums()
        if not self.values.weights.isfinite().all():
            raise DivergedError("The weights are not finite.")
        encoder = self.values.agent.encoder
        tensors = split(self.values.weights, self.values.ensembles)[0], encoder.shift, encoder.scale
        agents, shift, scale = (tensor.cpu().numpy().copy() for tensor in tensors)
        further = self.exploration.recipe.further_teams
        return Weights(agents if further is None else np.concatenate([agents, further]), shift, scale)

    def diagnostics(self, with_measures: bool = False) -> Diagnostics:
        visits, sums = self.exploration.visits, self._checked_sums()
        with self._repeatable():
            measures = self.inspector.measures() | self.exploration.measures() if with_measures else None
            warning = self.inspector.watch.warning(self.updates, sums["q_tot"])
        return Diagnostics(
            updates=self.updates,
            sums=sums,
            states_visited=visits.distinct if visits else None,
            heat=visits.heat.copy() if visits and visits.heat.size else None,
            measures=measures,
            warning=warning,
            scripts=self.exploration.recipe.scripts(),
        )

    def snapshot(self) -> tuple[State, Segments]:
        mirror, segments = self.mirror.snapshot()
        return {
            "values": self.values.state(),
            "normalizer": self.normalizer.state(),
            "exploration": self.exploration.state(),
            "mirror": mirror,
            "random": self._rng.bit_generator.state,
            "trainable_episodes": self._trainable_episodes,
            "sums": self._checked_sums(),
        }, segments

    def restore(self, state: State, segments: Segments) -> None:
        self.values.restore(state["values"])
        self.normalizer.restore(state["normalizer"])
        self.exploration.restore(state["exploration"])
        self.mirror.restore(state["mirror"], segments)
        self._rng.bit_generator.state = state["random"]
        self._trainable_episodes = state["trainable_episodes"]
        self._sums[:2] = torch.tensor([state["sums"][name] for name in _SUMS], dtype=torch.float64)

"""Running statistics that bring observations, states and rewards to a unit scale."""

import numpy as np
import torch

from demar_core.arrays import Array, State
from demar_core.episode import Episode
from demar_networks.inputs import Encoder


class Moments:
    """The mean and variance of each column of all rows so far (Chan, Golub and LeVeque's merge)."""

    def __init__(self, size: int) -> None:
        self.count, self.mean, self.variance = 0, np.zeros(size), np.zeros(size)

    def add(self, values: Array) -> None:
        rows = values.reshape(-1, len(self.mean)).astype(np.float64)
        self.count += len(rows)
        share, gap = len(rows) / self.count, rows.mean(0) - self.mean
        self.variance = (1 - share) * (self.variance + share * gap**2) + share * rows.var(0)
        self.mean = self.mean + share * gap

    def state(self) -> State:
        return {"count": self.count, "mean": self.mean, "variance": self.variance}

    def restore(self, state: State) -> None:
        self.count, self.mean, self.variance = state["count"], state["mean"], state["variance"]


class Normalizer:
    """Keeps the encoders that ask for it, and `reward_factor`, in step with the episodes seen."""

    def __init__(self, obs: Encoder, state: Encoder, normalize_rewards: bool) -> None:
        self._encoders = {
            name: encoder for name, encoder in (("obs", obs), ("state", state)) if encoder.normalizes
        }
        self._moments = {name: Moments(encoder.size) for name, encoder in self._encoders.items()}
        if normalize_rewards:
            self._moments["rewards"] = Moments(1)
        self.reward_factor = 1.0

    def record(self, episodes: list[Episode]) -> None:
        for name, moments in self._moments.items():
            for episode in episodes:
                moments.add(getattr(episode, name))
        self._apply()

    def _apply(self) -> None:
        for name, encoder in self._encoders.items():
            moments = self._moments[name]
            deviation = np.sqrt(moments.variance).astype(np.float32)
            encoder.shift.copy_(torch.from_numpy(moments.mean))
            encoder.scale.copy_(torch.from_numpy(1 / np.where(deviation > 1e-8, deviation, 1)))
        if rewards := self._moments.get("rewards"):
            # No mean is subtracted: that would change which episode lengths pay best.
            self.reward_factor = 1 / (float(np.sqrt(rewards.variance + rewards.mean**2)[0]) or 1)

    def state(self) -> State:
        return {name: moments.state() for name, moments in self._moments.items()}

    def restore(self, state: State) -> None:
        for name, moments in self._moments.items():
            moments.restore(state[name])
        self._apply()

"""demar-auto: each member's regulariser and mixer subset follow the gap between estimate and return."""

import numpy as np

from demar_core.arrays import Array, State
from demar_core.settings import LearnerSettings

LOOK_EPISODES = 200
"""The gap is measured once in so many episodes."""

# Exploring lowers returns, and estimates lag behind a policy that improves, so some gap is healthy.
_HEALTHY_GAPS = (-0.5, 0.25)
_GAIN, _MEMORY = 0.3, 0.9
_REGULARIZER_REACH = 30.0  # its factor at full pressure


def relative_gap(estimates: Array, returns: Array) -> float:
    """How far `estimates` [T] lie above `returns` [T], over the latter's root mean square; 0 if that is."""
    size = np.sqrt(np.mean(returns**2))
    return float(np.mean(estimates - returns) / size) if size else 0.0


def next_pressure(pressure: float, gap: float) -> float:
    """From -1, against underestimation, to 1. It fades while the gap is healthy."""
    excess = np.clip(gap - np.clip(gap, *_HEALTHY_GAPS), -1, 1)
    return float(np.clip(_MEMORY * pressure + _GAIN * excess, -1, 1))


def reached_discount(gamma: float, td_lambda: float, copies: int) -> float:
    """The discount whose horizon is as far as values can have looked after so many target `copies`.

    Values start near 0, and each copy carries rewards only a few steps further back.
    """
    if gamma == 1:
        return gamma
    shrinkage = gamma * (1 - td_lambda) / (1 - gamma * td_lambda)  # of the error, with each copy
    return 1 - (1 - gamma) / (1 - shrinkage ** (copies + 1))


class Steering:
    def __init__(self, settings: LearnerSettings, members: int) -> None:
        self._settings = settings
        self._pressure, self._reward_square = np.zeros((2, members))
        self._apply()

    def discount(self, updates: int) -> float:
        """For the returns that a member with so many updates is held to."""
        settings = self._settings
        return reached_discount(settings.gamma, settings.td_lambda, updates // settings.target_period)

    def steer(self, member: int, estimates: Array, returns: Array, rewards: Array) -> None:
        """All are [T], of the member's newest steps. `rewards` are scaled as in training."""
        self._pressure[member] = next_pressure(self._pressure[member], relative_gap(estimates, returns))
        # Above 1, a penalty that kept pace would mute the mixer before it had grown to the rewards' size.
        self._reward_square[member] = min(np.mean(rewards**2), 1.0)
        self._apply()

    def _apply(self) -> None:
        settings = self._settings
        # The penalty competes with squared errors, which shrink with the square of the rewards.
        self.regularizers = settings.regularizer * self._reward_square * _REGULARIZER_REACH**self._pressure
        sizes = np.interp(self._pressure, [-1, 0, 1], [1, settings.mixer_subset, settings.mixers])
        self.mixer_subsets = sizes.round().astype(np.int64)

    def figures(self) -> dict[str, float]:
        return {
            "regularizer": float(self.regularizers.mean()),
            "mixer_subset": float(self.mixer_subsets.mean()),
        }

    def state(self) -> State:
        return {"pressure": self._pressure, "reward_square": self._reward_square}

    def restore(self, state: State) -> None:
        self._pressure[:], self._reward_square[:] = state["pressure"], state["reward_square"]
        self._apply()

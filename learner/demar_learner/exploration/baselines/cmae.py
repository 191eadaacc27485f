"""Cooperative multi-agent exploration (Liu et al., 2021): return to a shared goal, then explore from it."""

import numpy as np

from demar_core.arrays import Array, State
from demar_core.episode import Episode
from demar_core.messages import OWN_CHOICE
from demar_learner.exploration.baselines.chances import entropy, softmax
from demar_learner.exploration.source import Source
from demar_learner.exploration.workshop import Workshop

_KEPT_STEPS, _SAMPLED_STATES = 400_000, 1024
_SPACE_EPISODES, _CANDIDATES, _SHARPNESS = 20, 10, 50.0

Space = tuple[int, ...]
"""Some of the state's variables."""


def without_loops(states: Array) -> list[int]:
    """The steps of a path through `states` [L + 1] that are left once every loop is cut out."""
    last_visits = {state: step for step, state in enumerate(states.tolist())}
    steps = [last_visits[states[0]]]
    while steps[-1] < len(states) - 1:
        steps.append(last_visits[states[steps[-1] + 1]])
    return steps[:-1]


def pair_counts(values: Array, actions: Array, joint_actions: int) -> tuple[Array, Array]:
    """The distinct `values` [L] in order, and how often each met each joint action: [·, joint actions]."""
    pairs, times = np.unique(values * joint_actions + actions, return_counts=True)
    distinct, rows = np.unique(pairs // joint_actions, return_inverse=True)
    counts = np.zeros((len(distinct), joint_actions), np.int32)
    counts[rows, pairs % joint_actions] = times
    return distinct, counts


class Goals(Source):
    """Keeps the latest steps, and writes the next round's actions from them. The grids are deterministic."""

    def __init__(self, shop: Workshop) -> None:
        spec, self._rng = shop.spec, shop.rng
        self._levels, self._choices = np.array(spec.state.levels), (spec.actions,) * spec.agents
        self._joint_actions, self._task_weight = spec.actions**spec.agents, shop.settings.env.task_weight
        self._steps: dict[str, Array] = {
            "states": np.zeros((0, spec.state.size), np.int16),
            **{name: np.zeros(0, np.int32) for name in ("ids", "actions", "times")},
        }
        """Whole episodes, end to end. An action is joint, and a time is a step's place in its episode."""
        self._arrived: list[dict[str, Array]] = []
        self._entropies: dict[Space, float] = {(variable,): 0.0 for variable in range(spec.state.size)}
        """Of each candidate, when it was last looked at."""
        self._space: Space = (0,)
        self._episodes, self._has_found_reward = 0, False
        self.scripts = np.full((shop.settings.actor.envs, spec.episode_steps), OWN_CHOICE, np.int16)
        """[E, T] joint actions."""

    def record(self, episode: Episode, columns: dict[str, Array]) -> dict[str, Array]:
        self._has_found_reward |= self._task_weight * episode.task_return > 0
        self._arrived.append(
            {
                "states": episode.state[:-1],
                "ids": columns["state_ids"][:-1],
                "actions": np.ravel_multi_index(tuple(episode.actions.T), self._choices).astype(np.int32),
                "times": np.arange(episode.steps, dtype=np.int32),
            }
        )
        return {}

    def end_round(self) -> None:
        joined = {
            name: np.concatenate([kept, *(each[name] for each in self._arrived)])
            for name, kept in self._steps.items()
        }
        oldest = max(0, len(joined["times"]) - _KEPT_STEPS)
        self._steps = {name: values[oldest - joined["times"][oldest] :] for name, values in joined.items()}
        self._episodes += len(self._arrived)
        if self._episodes % _SPACE_EPISODES < len(self._arrived):
            self._choose_space()
        self._arrived = []
        self._write_scripts()

    def _projected(self, space: Space) -> Array:
        values = self._steps["states"][:, space]
        return np.asarray(np.ravel_multi_index(tuple(values.T), self._levels[list(space)]))

    def normalised_entropy(self, space: Space) -> float:
        pairs = self._projected(space) * self._joint_actions + self._steps["actions"]
        most = np.log(self._levels[list(space)]).sum() + np.log(self._joint_actions)
        return float(entropy(np.unique(pairs, return_counts=True)[1]) / most)

    def _choose_space(self) -> None:
        """Draw one of the least evenly explored, and make its extensions by one variable candidates."""
        candidates = sorted(self._entropies, key=self._entropies.__getitem__)[:_CANDIDATES]
        entropies = np.array([self.normalised_entropy(space) for space in candidates])
        self._entropies |= dict(zip(candidates, entropies.tolist(), strict=True))
        self._space = candidates[self._rng.choice(len(candidates), p=softmax(-_SHARPNESS * entropies))]
        for variable in range(len(self._levels)):
            self._entropies.setdefault(tuple(sorted({*self._space, variable})), 0.0)

    def _write_scripts(self) -> None:
        """Each goes to a goal and then acts at random. After a reward, half are left to the team."""
        values = self._projected(self._space)
        distinct, counts = pair_counts(values, self._steps["actions"], self._joint_actions)
        self.scripts = self._rng.integers(self._joint_actions, size=self.scripts.shape, dtype=np.int16)
        for script in self.scripts:
            if self._has_found_reward and self._rng.random() < 0.5:
                script[:] = OWN_CHOICE
                continue
            rows = self._rng.integers(len(values), size=_SAMPLED_STATES)
            sampled = counts[np.searchsorted(distinct, values[rows])]
            rarest = int(self._rng.choice(np.flatnonzero(sampled == sampled.min())))
            place, action = divmod(rarest, self._joint_actions)
            route = np.append(self._route(int(rows[place])), action)
            script[: len(route)] = route

    def _route(self, goal: int) -> Array:
        """The joint actions that lead to the state of the row `goal`, from its quickest visit."""
        ids, times = self._steps["ids"], self._steps["times"]
        visits = np.flatnonzero(ids == ids[goal])
        end = visits[times[visits].argmin()]
        start = end - times[end]
        return self._steps["actions"][start:end][without_loops(ids[start : end + 1])]

    def actions(self) -> Array:
        """[E, T, N] the scripts, for each agent."""
        own = np.stack(np.unravel_index(self.scripts.clip(min=0), self._choices), -1)
        return np.where(self.scripts[..., None] == OWN_CHOICE, OWN_CHOICE, own)

    def state(self) -> State:
        search = [list(self._entropies.items()), self._space, self._episodes, self._has_found_reward]
        return {"steps": self._steps, "search": search, "scripts": self.scripts}

    def restore(self, state: State) -> None:
        entropies, space, self._episodes, self._has_found_reward = state["search"]
        self._entropies, self._space = {tuple(key): value for key, value in entropies}, tuple(space)
        self._steps, self.scripts = state["steps"], state["scripts"]

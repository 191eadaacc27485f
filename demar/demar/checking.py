"""`demar.check`: what a few episodes of random play show about a task."""

from contextlib import closing
from dataclasses import dataclass, field, replace
from hashlib import sha256
from os import PathLike
from time import perf_counter
from typing import Any

import numpy as np

from demar.resolve import resolve
from demar_core.errors import SettingsError, TaskError
from demar_core.settings import Settings
from demar_core.task import TaskSpec, VectorEnv
from demar_envs.builtin import BUILTIN_TASKS, open_builtin
from demar_envs.outside.probing import PROBE_LIMIT, endless, random_actions
from demar_envs.outside.recipe import Recipe
from demar_envs.outside.sizing import SizedByReset
from demar_envs.registry import open_outside

MOST_EPISODES = 100_000
_LARGE_INPUT, _LARGE_REWARD = 20.0, 100.0


@dataclass
class Findings:
    """`spec` is None, and the figures are empty, if no episode could be played."""

    spec: TaskSpec | None = None
    lengths: list[int] = field(default_factory=list)
    returns: list[float] = field(default_factory=list)
    successes: list[float] = field(default_factory=list)
    steps_per_second: float = 0.0
    replay_bytes: float = 0.0
    breaches: list[str] = field(default_factory=list)
    """The first case of each way in which the contract is broken, with its remedy."""
    advice: list[str] = field(default_factory=list)


@dataclass
class _Round:
    lengths: list[int]
    returns: list[float]
    outcomes: list[dict[str, float]]
    largest_input: float
    largest_reward: float
    digest: bytes
    """Of all that was shown."""


def check(
    task: str, *, episodes: int = 16, config: str | PathLike[str] | None = None, **settings: Any
) -> Findings:
    """Play `task` at random, with the settings that `train` takes. One that cannot even start raises."""
    return check_with(resolve(task, config, settings), episodes)


def check_with(settings: Settings, episodes: int) -> Findings:
    if type(episodes) is not int or not 1 <= episodes <= MOST_EPISODES:
        raise SettingsError(f"episodes={episodes!r}: should be a whole number from 1 to {MOST_EPISODES:,}.")
    findings = Findings()
    with closing(_open(settings)) as env:
        try:
            _examine(env, settings, episodes, findings)
        except TaskError as error:
            if isinstance(env, SizedByReset) and not env.has_started:
                raise
            findings.breaches.append(str(error))
        if isinstance(env, SizedByReset) and env.breaches:
            findings.breaches[:0] = env.breaches.values()
    return findings


def _open(settings: Settings) -> VectorEnv:
    if settings.task in BUILTIN_TASKS:
        return open_builtin(settings.task, settings.env.args)
    return open_outside(Recipe(settings.task, settings.env.args, tolerant=True), settings.env)


def _examine(env: VectorEnv, settings: Settings, episodes: int, findings: Findings) -> None:
    slots = min(settings.actor.envs, episodes)
    first = _play(env, settings, 0, slots, order=-1)  # it starts workers and compiles kernels: not timed
    rounds: list[_Round] = []
    started = perf_counter()
    while len(findings.lengths) < episodes:
        rounds.append(_play(env, settings, len(rounds), min(slots, episodes - len(findings.lengths))))
        findings.lengths += rounds[-1].lengths
        findings.returns += rounds[-1].returns
        findings.successes += [outcome["success"] for outcome in rounds[-1].outcomes if "success" in outcome]
    findings.steps_per_second = sum(findings.lengths) / (perf_counter() - started)
    findings.spec = replace(env.spec, episode_steps=max(env.spec.episode_steps, *findings.lengths))
    is_comparable = len(first.lengths) == len(rounds[0].lengths) == slots
    findings.advice = _advice(settings, env.spec, rounds, is_comparable and first.digest != rounds[0].digest)

    from demar_learner.footprint import replay_bytes  # PyTorch loads only if the task can be played

    findings.replay_bytes = replay_bytes(findings.spec, settings)


def _play(env: VectorEnv, settings: Settings, number: int, slots: int, order: int = 1) -> _Round:
    """The same `number` gives the same seeds and choices. `order=-1` deals them to other instances."""
    rng, digest = np.random.default_rng((settings.seed, number)), sha256()
    frame = env.reset(rng.integers(2**31, size=slots)[::order].copy())
    lengths, returns, playing = np.zeros(slots, np.int64), np.zeros(slots), np.ones(slots, np.bool_)
    largest_input = largest_reward = 0.0
    for _ in range(settings.env.max_steps or PROBE_LIMIT):
        frame = env.step(random_actions(frame.legal[::order], rng)[::order].copy())
        lengths += playing
        returns += np.where(playing, frame.reward, 0)
        digest.update(frame.obs[::order].tobytes() + frame.reward[::order].tobytes())
        largest_input = max(largest_input, float(abs(frame.obs).max()), float(abs(frame.state).max()))
        largest_reward = max(largest_reward, float(abs(frame.reward).max()))
        playing = ~(frame.terminated | frame.truncated)
        if not playing.any():
            break
    else:
        if settings.env.max_steps is None:
            raise endless()
    kept = np.flatnonzero(~frame.lost).tolist()
    outcomes = [env.outcome(slot) for slot in kept]
    return _Round(
        lengths[kept].tolist(),
        returns[kept].tolist(),
        outcomes,
        largest_input,
        largest_reward,
        digest.digest(),
    )


def _advice(settings: Settings, spec: TaskSpec, rounds: list[_Round], is_unrepeatable: bool) -> list[str]:
    largest_input = max(played.largest_input for played in rounds)
    largest_reward = max(played.largest_reward for played in rounds)
    is_raw = spec.observation.levels is None and not settings.env.normalize_observations
    advice = {
        "The same seeds and actions gave other episodes, so runs may not repeat. Draw all chance from the "
        "seed that reset() is given.": is_unrepeatable,
        f"Observations or states reach {largest_input:.3g}. Try env.normalize_observations=true.": (
            is_raw and largest_input > _LARGE_INPUT
        ),
        f"Rewards reach {largest_reward:.3g}. Try env.normalize_rewards=true.": (
            largest_reward * settings.learner.reward_scale > _LARGE_REWARD
            and not settings.env.normalize_rewards
        ),
        "Random play earned no reward. If training finds none either, try --explore population.": (
            largest_reward == 0 and settings.explore == "none"
        ),
    }
    return [message for message, applies in advice.items() if applies]

"""Makes, vets and closes the instances of one environment."""

from collections.abc import Mapping
from contextlib import ExitStack
from copy import deepcopy
from typing import Any

from demar_core.errors import TaskError
from demar_envs.zoo.arguments import check_arguments, explain_rejection, warn_of_near_misses
from demar_envs.zoo.loading import Factory
from demar_envs.zoo.user_code import describe_failure, user_code


class Instances:
    """Separate instances of a PettingZoo parallel environment, each made when first asked for."""

    def __init__(self, factory: Factory, args: Mapping[str, Any]) -> None:
        check_arguments(factory, args)
        self._factory = factory
        self._args = dict(args)
        self._envs: list[Any] = []

    def get(self, index: int) -> Any:
        while len(self._envs) <= index:
            self._envs.append(self._make())
        return self._envs[index]

    def close(self) -> None:
        """Close every instance, even if one of them fails to."""
        with user_code("The environment's close()"), ExitStack() as closing:
            while self._envs:
                if close := getattr(self._envs.pop(), "close", None):
                    closing.callback(close)

    def _make(self) -> Any:
        try:
            env = self._factory(**deepcopy(self._args))  # an instance may change a list or dict it is given
        except (Exception, SystemExit) as error:
            rejection = explain_rejection(self._factory, self._args, error)
            raise TaskError(rejection or describe_failure("Making the environment", error)) from error
        require_parallel(env, "The factory returned")
        if any(unwrapped(env) is unwrapped(other) for other in self._envs):
            raise TaskError(
                "The factory returned the same environment twice. Several episodes are played at once, "
                "so it must make a new one on each call."
            )
        if not self._envs:
            warn_of_near_misses(self._factory, unwrapped(env), self._args)
        return env


def unwrapped(env: Any) -> Any:
    return getattr(env, "unwrapped", env)


def require_parallel(env: Any, origin: str) -> None:
    """`origin` starts a refusal, as in "The factory returned"."""
    if hasattr(type(env), "agent_iter"):
        raise TaskError(
            f"{origin} a turn-based (AEC) environment, but only parallel ones can be trained. "
            "Use its parallel_env, or wrap it in pettingzoo.utils.aec_to_parallel."
        )
    if isinstance(env, type):
        raise TaskError(f"{origin} the class {env.__name__}. It must be an instance.")
    for name in ("possible_agents", "observation_space", "action_space", "reset", "step"):
        if not hasattr(env, name):
            raise TaskError(
                f"{origin} an object of type {type(env).__name__}, which has no `{name}`. "
                "It must be a PettingZoo ParallelEnv."
            )

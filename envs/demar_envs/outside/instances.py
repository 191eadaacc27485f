"""Makes and closes the instances of one environment."""

from collections.abc import Mapping
from contextlib import ExitStack, suppress
from copy import deepcopy
from typing import Any

from demar_core.errors import SimulatorCrash, TaskError
from demar_core.user_code import describe_failure
from demar_envs.outside.arguments import check_arguments, explain_rejection, wants_seed, warn_of_near_misses
from demar_envs.outside.crashes import user_code
from demar_envs.outside.loading import Factory


class Instances:
    def __init__(self, factory: Factory, args: Mapping[str, Any]) -> None:
        check_arguments(factory, args)
        self._factory = factory
        self._args = dict(args)
        self._envs: list[Any] = []

    def make(self, seed: int) -> Any:
        """A new instance. `seed` goes to a factory that would otherwise have none."""
        args = deepcopy(self._args)  # an instance may change a list or dict it is given
        if wants_seed(self._factory):
            args.setdefault("seed", seed)
        try:
            env = self._factory(**args)
        except TaskError:
            raise
        except (Exception, SystemExit) as error:
            if rejection := explain_rejection(self._factory, args, error):
                raise TaskError(rejection) from error
            raise SimulatorCrash(describe_failure("Making the environment", error)) from error
        if any(unwrapped(env) is unwrapped(other) for other in self._envs):
            raise TaskError(
                "The factory returned the same environment twice. Several episodes are played at once, "
                "so it must make a new one on each call."
            )
        if not self._envs:
            warn_of_near_misses(self._factory, unwrapped(env), self._args)
        if not isinstance(env, type):
            self._envs.append(env)
        return env

    def close(self) -> None:
        """Close every instance, even if one of them fails to."""
        with user_code("The environment's close()"), ExitStack() as closing:
            while self._envs:
                if close := getattr(self._envs.pop(), "close", None):
                    closing.enter_context(suppress(NotImplementedError))
                    closing.callback(close)


def unwrapped(env: Any) -> Any:
    return getattr(env, "unwrapped", env)

"""Catches misspelt `env.args`, also where a factory forwards or swallows its `**kwargs`."""

import dis
import inspect
import re
import sys
import traceback
import warnings
from collections.abc import Collection, Iterator
from difflib import get_close_matches
from types import FrameType, ModuleType
from typing import Any

from demar_core.errors import TaskError, unknown_name
from demar_envs.outside.loading import Factory

_UNEXPECTED_KEYWORD = re.compile(r"([\w.<>]+)\(\) got an unexpected keyword argument '(.+?)'")

# From 3.14 on, a signature would evaluate annotations, which may name what only type checkers import.
_UNEVALUATED: dict[str, Any] = {}
if sys.version_info >= (3, 14):
    from annotationlib import Format

    _UNEVALUATED["annotation_format"] = Format.STRING


def check_arguments(factory: Factory, names: Collection[str]) -> None:
    """Refuse arguments that the factory's own definition shows to have no effect."""
    for name in names:
        if not may_take(factory, name):
            raise TaskError(_unknown_argument(name, named_parameters(factory)))


def may_take(factory: Factory, name: str) -> bool:
    return name in named_parameters(factory) or _may_use_other_keywords(factory)


def wants_seed(factory: Factory) -> bool:
    """Whether it has a `seed` parameter without a number as its default."""
    seed = named_parameters(factory).get("seed")
    return seed is not None and (seed.default is None or seed.default is seed.empty)


def explain_rejection(factory: Factory, names: Collection[str], error: BaseException) -> str | None:
    """The message for a failed call, if an argument was missing or was forwarded to code that refused it."""
    if not isinstance(error, TypeError):
        return None
    for name, parameter in named_parameters(factory).items():
        if parameter.default is parameter.empty and name not in names and repr(name) in str(error):
            return f"The environment needs the argument '{name}'. Set env.args.{name}."
    match = _UNEXPECTED_KEYWORD.match(str(error))
    if not match or match[2] not in names:
        return None
    caller = [frame for frame, _ in traceback.walk_tb(error.__traceback__)][-1]
    callees = [f for f in _functions_in_reach(caller) if f.__qualname__ == match[1]]
    known = {name for function in (factory, *callees) for name in named_parameters(function)}
    return _unknown_argument(match[2], known - {match[2]})


def warn_of_near_misses(factory: Factory, env: Any, names: Collection[str]) -> None:
    """Code that reads `**kwargs` by hand cannot be held to a list, but a likely slip deserves a word."""
    known: set[str] = set()
    for function in map(_body, (factory, *type(env).__mro__)):
        if inspect.isfunction(function):
            known.update(named_parameters(function))
            known.update(word for word in function.__code__.co_consts if isinstance(word, str))
    for name in names:
        if name not in known and (nearest := get_close_matches(name, known, n=1, cutoff=0.75)):
            warnings.warn(f"env.args.{name} may be ignored. Did you mean '{nearest[0]}'?", stacklevel=1)


def _unknown_argument(name: str, known: Collection[str]) -> str:
    return unknown_name("environment argument", name, known)


def named_parameters(function: Factory) -> dict[str, inspect.Parameter]:
    try:
        parameters = inspect.signature(function, **_UNEVALUATED).parameters
    except (TypeError, ValueError):  # compiled code may have no signature
        return {}
    return {
        name: parameter
        for name, parameter in parameters.items()
        if name != "self" and parameter.kind in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY)
    }


def _body(factory: Any) -> Any:
    return factory.__init__ if inspect.isclass(factory) else factory


def _may_use_other_keywords(factory: Factory) -> bool:
    """False if the factory has no `**kwargs`, or has them and never looks at them."""
    function = _body(factory)
    if not inspect.isfunction(function):
        return True
    catch_all = inspect.getargs(function.__code__).varkw
    if catch_all is None:
        return False
    mentioned: set[Any] = set()
    for instruction in dis.get_instructions(function):
        # One instruction can load two variables.
        mentioned.update(instruction.argval if type(instruction.argval) is tuple else [instruction.argval])
    return not mentioned.isdisjoint({catch_all, "locals", "vars"})


def _functions_in_reach(frame: FrameType) -> Iterator[Any]:
    """Functions and constructors that a frame can name, directly, through a module or through `super()`."""
    values = [*frame.f_locals.values(), *frame.f_globals.values()]
    values += [item for value in values if isinstance(value, ModuleType) for item in vars(value).values()]
    values += [base for value in values if isinstance(value, type) for base in value.__mro__]
    values += type(frame.f_locals.get("self")).__mro__
    return filter(inspect.isfunction, map(_body, values))

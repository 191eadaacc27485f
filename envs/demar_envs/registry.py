"""Turns a task's name into an environment."""

from pathlib import Path

from demar_core.errors import TaskError, unknown_name
from demar_core.settings import EnvSettings
from demar_envs.builtin import BUILTIN_TASKS, open_builtin
from demar_envs.outside.local import LocalEnv
from demar_envs.outside.probing import probe
from demar_envs.outside.recipe import PREFIXES, Recipe, is_outside
from demar_envs.pictures import DrawnEnv
from demar_envs.workers.pool import WorkerPool

_FORMS = "`demar tasks` lists the names and forms."


def open_task(task: str, settings: EnvSettings, *, watched: bool = False) -> DrawnEnv:
    """Open a built-in task, or try out any other. The caller cuts episodes short at `settings.max_steps`.

    An environment that is to be `watched` is made in the mode that gives pictures.
    """
    if task in BUILTIN_TASKS:
        return open_builtin(task, settings.args)
    env = open_outside(Recipe(task, settings.args, watched=watched), settings)
    probe(env, settings.max_steps)
    if isinstance(env, WorkerPool):
        env.close()  # workers start again on demand: many callers want only the sizes, and no game running
    return env


def open_outside(recipe: Recipe, settings: EnvSettings) -> LocalEnv | WorkerPool:
    """Its `spec` is known after the first reset."""
    check_name(recipe.task)
    is_in_this_program = recipe.task.startswith("pettingzoo:__main__")  # which no other process can import
    return recipe.open() if is_in_this_program or not settings.workers else WorkerPool(recipe, settings)


def check_name(task: str) -> None:
    if task not in BUILTIN_TASKS and not is_outside(task):
        raise TaskError(_unknown_task(task))


def _unknown_task(task: str) -> str:
    if task.endswith(".py"):
        return f"Name the function or class that makes the environment, as in '{task}:make'."
    prefix, colon, target = task.partition(":")
    if colon and Path(f"{prefix}.py").is_file():
        return f"Unknown task '{task}'. Did you mean '{prefix}.py:{target}'?"
    if colon:
        return f"{unknown_name('task prefix', prefix, PREFIXES)} {_FORMS}"
    if "." in task and all(part.isidentifier() for part in task.split(".")):
        return f"Unknown task '{task}'. Did you mean 'pettingzoo:{task}'?"
    return f"{unknown_name('task', task, BUILTIN_TASKS)} {_FORMS}"

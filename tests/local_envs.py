"""Opens environments in the tests' own process, where their instances can be inspected."""

from demar_core.settings import EnvSettings
from demar_envs.outside.local import LocalEnv
from demar_envs.outside.probing import probe
from demar_envs.registry import open_task
from toy_envs import Scripted


def open_factory(factory, args=None, max_steps=None):
    env = LocalEnv(factory, args or {})
    probe(env, max_steps)
    return env


def open_scripted(*args, **kwargs):
    return open_factory(lambda: Scripted(*args, **kwargs))


def open_here(task, args, max_steps=None):
    return open_task(task, EnvSettings(args=args, max_steps=max_steps, workers=0))

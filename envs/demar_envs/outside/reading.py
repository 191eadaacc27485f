"""What a trained team must know of an environment that someone else steps, as plain data."""

from collections.abc import Mapping
from contextlib import closing
from dataclasses import asdict
from typing import Any

from demar_envs.outside.families import is_pymarl
from demar_envs.outside.instances import Instances
from demar_envs.outside.pymarl import read_spec
from demar_envs.outside.recipe import find_factory


def read_task(task: str, args: Mapping[str, Any]) -> dict[str, Any]:
    with closing(Instances(find_factory(task), args)) as instances:
        return read_instance(instances.make(seed=0))


def read_instance(env: Any) -> dict[str, Any]:
    """Its `spec` and, unless it is PyMARL's kind, its `agents`, `needs_masks` and `takes_lists`."""
    if is_pymarl(env):
        return {"spec": asdict(read_spec(env))}
    from demar_envs.zoo.reading import read_spaces  # which needs gymnasium

    return read_spaces(env)

"""Nested state as a safetensors file: arrays by their path, everything else as JSON beside them."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import safe_open
from safetensors.numpy import save

from demar_core.arrays import Array, State


def encode_state(state: State) -> bytes:
    arrays: dict[str, Array] = {}

    def without_arrays(value: Any, path: tuple[str, ...]) -> Any:
        if isinstance(value, dict):
            return {name: without_arrays(item, (*path, name)) for name, item in value.items()}
        if isinstance(value, np.ndarray):
            arrays["/".join(path)] = np.ascontiguousarray(value)
            return None
        return value

    values = json.dumps(without_arrays(state, ()))
    return save(arrays, metadata={"values": values})


def read_state(path: Path) -> State:
    with safe_open(path, framework="numpy") as file:
        state = json.loads(file.metadata()["values"])
        for key in file.keys():  # noqa: SIM118 (not a dict)
            *parents, name = key.split("/")
            branch = state
            for parent in parents:
                branch = branch[parent]
            branch[name] = file.get_tensor(key)
    return state

"""Nested state as safetensors: arrays by their path, and everything else as JSON in one more array."""

import json
from typing import Any

import numpy as np
from safetensors.numpy import load, save

from demar_core.arrays import Array, State

_VALUES = "json"


def encode_state(state: State) -> bytes:
    arrays: dict[str, Array] = {}

    def without_arrays(value: Any, path: tuple[str, ...]) -> Any:
        if isinstance(value, dict):
            return {name: without_arrays(item, (*path, name)) for name, item in value.items()}
        if isinstance(value, np.ndarray):
            arrays["/".join(path)] = np.ascontiguousarray(value)
            return None
        return value

    values = json.dumps(without_arrays(state, ("",))).encode()
    return save(arrays | {_VALUES: np.frombuffer(values, np.uint8)})


def decode_state(data: bytes) -> State:
    arrays = load(data)
    state = json.loads(arrays.pop(_VALUES).tobytes())
    for key, array in arrays.items():
        _, *parents, name = key.split("/")
        branch = state
        for parent in parents:
            branch = branch[parent]
        branch[name] = array
    return state

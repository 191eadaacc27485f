"""Runs workloads, and gives their figures as plain data."""

import platform
from collections.abc import Iterator
from importlib.metadata import version
from statistics import median
from typing import Any

import torch

from demar.bench.suite import WORKLOADS, Machine
from demar_core.errors import SettingsError, unknown_name
from demar_learner.devices import open_device
from demar_networks.threads import cpu_threads


def describe(machine: Machine) -> dict[str, Any]:
    device = open_device(machine.device, machine.fused)
    with cpu_threads(machine.threads):
        threads = torch.get_num_threads()
    return {
        "device": torch.cuda.get_device_name(device) if device.type == "cuda" else "cpu",
        "instructions": torch.backends.cpu.get_cpu_capability(),
        "threads": threads,
        "fused": machine.fused,
        "python": platform.python_version(),
        **{name: version(name) for name in ("demar", "torch", "numba")},
    }


def check_names(names: list[str]) -> None:
    for name in names:
        if name not in WORKLOADS:
            raise SettingsError(unknown_name("workload", name, WORKLOADS))


def measure(machine: Machine, name: str, rounds: int) -> Iterator[dict[str, Any]]:
    """A row per contender. `speed_up` is demar's speed over that contender's, round by round."""
    workload = WORKLOADS[name]
    with cpu_threads(machine.threads):
        contenders = workload.contenders(machine)
        turns = 1 + min(rounds, workload.most_rounds or rounds)  # the first warms up
        figures = [[time_round() for time_round in contenders.values()] for _ in range(turns)][1:]
    ours, *_ = columns = list(zip(*figures, strict=True))
    for label, values in zip(contenders, columns, strict=True):
        pairs = (
            zip(ours, values, strict=True) if workload.unit == "steps/s" else zip(values, ours, strict=True)
        )
        yield {
            "workload": name,
            "contender": label,
            "unit": workload.unit,
            "median": median(values),
            "rounds": list(values),
            "speed_up": None if values is ours else median(more / less for more, less in pairs),
        }

"""Before any entry starts: refuse what training would, compile kernels once, and size up the machine."""

import json
import math
from pathlib import Path

import numba
import numpy as np
import psutil
import torch

from demar.sweeps.entries import Entry
from demar.sweeps.file import located
from demar.sweeps.machine import Machine
from demar.trackers import check_trackers
from demar.training import open_environment
from demar_core.families import check_family
from demar_core.settings import Settings
from demar_core.task import TaskSpec
from demar_envs.builtin import BUILTIN_TASKS
from demar_learner.devices import open_device
from demar_learner.footprint import check_memory, host_memory, memory_needs, replay_bytes
from demar_networks.kernels import kernels_for

_CPU_QUOTA = Path("/sys/fs/cgroup/cpu.max")
_PROCESS_BYTES = 700e6  # the libraries, with room for weights and batches
_GPU_PROCESS_BYTES = 1e9  # its CUDA context and libraries
_GPU_SHARE = 0.7  # the rest is for what the allocator caches, and for other programs


def prepare(entries: list[Entry]) -> Machine:
    specs: dict[str, TaskSpec] = {}
    needs: dict[Path, float] = {}
    gpu_needs: dict[Path, float] = {}
    for home, entry in {entry.path.parent: entry for entry in entries}.items():
        settings = entry.settings
        with located(f"{entry.task}, {entry.label}"):
            check_trackers(settings)
            task = json.dumps([settings.task, settings.env.args, settings.env.max_steps, settings.env.python])
            spec = specs[task] = specs.get(task) or _tried_task(settings)
            check_family(spec, settings)
            device, needs[home] = open_device(settings.device, settings.fused), _PROCESS_BYTES
            needs[home] += replay_bytes(spec, settings)  # with a GPU, while a checkpoint is written
            if device.type == "cpu":
                check_memory(spec, settings, device)
            else:
                gpu_needs[home] = _GPU_PROCESS_BYTES + sum(memory_needs(spec, settings).values())
    kernels_for(torch.device("cpu"))
    memory = min(psutil.virtual_memory().available, host_memory())
    # Asking a GPU for its free memory would tie some up for the whole sweep.
    gpus = [
        torch.cuda.get_device_properties(index) for index in range(torch.cuda.device_count()) if gpu_needs
    ]
    return Machine(_cores(), memory, needs, [gpu.total_memory * _GPU_SHARE for gpu in gpus], gpu_needs)


def _tried_task(settings: Settings) -> TaskSpec:
    with open_environment(settings) as env:
        if settings.task in BUILTIN_TASKS:  # which compile at their first step
            env.step(env.reset(np.zeros(1, np.int64)).legal.argmax(-1))
        return env.spec


def _cores() -> int:
    """Those of this process's affinity mask, up to its container's quota."""
    quota, period = _CPU_QUOTA.read_text().split() if _CPU_QUOTA.exists() else ("max", "1")
    cores = numba.config.NUMBA_DEFAULT_NUM_THREADS
    return cores if quota == "max" else min(cores, math.ceil(int(quota) / int(period)))

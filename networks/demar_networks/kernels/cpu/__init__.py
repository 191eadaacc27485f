"""The kernels for CPUs: numba loops that keep their work in cache, with hand-written backward passes."""

from demar_networks.kernels.cpu.dense import linear
from demar_networks.kernels.cpu.mixing import mix
from demar_networks.kernels.cpu.recurrent import gru

__all__ = ["gru", "linear", "mix"]

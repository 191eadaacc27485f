"""The kernels for NVIDIA GPUs: Triton programs with hand-written backward passes.

None waits for the device or adds atomically, so they can be captured in a graph and repeat exactly.
"""

from demar_networks.kernels.gpu.dense import linear
from demar_networks.kernels.gpu.mixing import mix
from demar_networks.kernels.gpu.recurrent import gru

__all__ = ["gru", "linear", "mix"]

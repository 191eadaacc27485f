import os

# OpenMP's threads otherwise spin between tiny kernels, which slows tests badly on a busy machine.
os.environ.setdefault("OMP_WAIT_POLICY", "passive")

import torch

if not torch.cuda.is_available():
    os.environ["TRITON_INTERPRET"] = "1"  # runs the GPU's kernels on the CPU; read when they are defined

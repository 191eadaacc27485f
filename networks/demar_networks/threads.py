"""How many CPU threads the networks use."""

from collections.abc import Iterator
from contextlib import contextmanager

import numba
import torch

_MOST_BY_DEFAULT = 8  # the kernels cut their work into about this many tasks


@contextmanager
def cpu_threads(wanted: int | None) -> Iterator[None]:
    """Set PyTorch's and numba's thread counts, at most one per core, and put them back afterwards."""
    in_torch, in_numba = torch.get_num_threads(), numba.get_num_threads()
    count = min(wanted or min(in_torch, _MOST_BY_DEFAULT), numba.config.NUMBA_NUM_THREADS)
    numba.set_num_threads(count)
    torch.set_num_threads(count)
    try:
        yield
    finally:
        numba.set_num_threads(in_numba)
        torch.set_num_threads(in_torch)

"""Sets up a process that is ours alone. The Python API leaves its caller's process as it is."""

import atexit
import gc
import os


def set_up_process() -> None:
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")  # our errors name the cause; gRPC's log repeats it
    if "OMP_WAIT_POLICY" not in os.environ:
        # Idle threads spin a hundred times longer by default, and starve other runs on the same cores.
        os.environ.setdefault("GOMP_SPINCOUNT", "3000")
    atexit.register(gc.freeze)  # or the exit would search all of PyTorch and numba for garbage

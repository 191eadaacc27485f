import os

# OpenMP's threads otherwise spin between tiny kernels, which slows tests badly on a busy machine.
os.environ.setdefault("OMP_WAIT_POLICY", "passive")

import pytest
import torch

if not torch.cuda.is_available():
    os.environ["TRITON_INTERPRET"] = "1"  # runs the GPU's kernels on the CPU; read when they are defined


@pytest.fixture(scope="module")
def no_charts():
    """For modules that make many small runs and never look at their pages, whose charts would cost most."""
    from demar.report import drawing, page

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(page, "draw_chart", lambda *_: drawing.Drawing("", {}, False))
        yield

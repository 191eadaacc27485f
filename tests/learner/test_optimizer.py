import numpy as np
import pytest
import torch

from demar_learner.optimizer import Optimizer
from demar_networks.parameters import Layout

REFERENCES = {
    "adam": lambda row: torch.optim.Adam([row], lr=0.01),
    "rmsprop": lambda row: torch.optim.RMSprop([row], lr=0.01, alpha=0.99, eps=1e-5),
}


@pytest.mark.parametrize("kind", REFERENCES)
def test_each_member_is_clipped_and_stepped_as_by_torch_optim_and_only_when_active(kind):
    rng, layout = np.random.default_rng(0), Layout({"only": (4, 16)})
    weights = torch.from_numpy(layout.initial(4, 1, rng)[:, 0])
    optimizer = Optimizer(weights, kind, learning_rate=0.01, max_norm=2.0)
    layer = optimizer.trainable([(layout, 1)])[0]["only"]
    rows = [row.clone().requires_grad_() for row in weights]
    references = [REFERENCES[kind](row) for row in rows]
    # Gradients that are always clipped, sometimes clipped, and small enough for either epsilon to matter.
    sizes = np.float32([[30], [0.22], [1e-5], [1e-8]])
    steps = np.zeros(4, int)
    for _ in range(40):
        slopes = torch.from_numpy(sizes * rng.standard_normal(weights.shape, np.float32))
        active, before = rng.random(4) < 0.6, weights.clone()
        norms = optimizer.differentiate((torch.cat([part.flatten(1) for part in layer], 1) * slopes).sum())
        optimizer.step(norms, torch.from_numpy(optimizer.count_step(active)))
        steps += active
        for member in np.flatnonzero(active):
            rows[member].grad = slopes[member]
            torch.nn.utils.clip_grad_norm_(rows[member], 2.0)
            references[member].step()
        assert torch.equal(weights[~active], before[~active])
        torch.testing.assert_close(weights, torch.stack(rows).detach(), rtol=0, atol=2e-6)
    assert optimizer.steps.tolist() == steps.tolist()

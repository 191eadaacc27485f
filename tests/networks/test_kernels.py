"""The kernels against PyTorch's own layers, where the tests of the whole update do not reach."""

import numpy as np
import pytest
import torch

from demar_networks.kernels import Sequences, cpu, gpu, portable
from demar_networks.parameters import Layer, Layout
from learning import CPU, TRITON_DEVICE


@pytest.fixture(params=[cpu, portable, gpu], ids=["cpu", "portable", "gpu"])
def kernels(request):
    with TRITON_DEVICE if request.param is gpu else CPU:
        yield request.param


def normal(rng, *shape):
    return torch.as_tensor(rng.standard_normal(shape, np.float32))


def gru_layers(rng, width):
    layout = Layout({"input": (width, 3 * width), "state": (width, 3 * width)})
    return layout.layers(torch.as_tensor(layout.initial(1, 1, rng))).values()


@pytest.mark.parametrize("outputs", [1, 3, 4, 8, 15, 16, 17, 31, 32, 33, 49, 64, 70])
def test_linear_at_every_edge_of_a_tile(kernels, outputs):
    rng = np.random.default_rng(outputs)
    for rows in (1, 5, 6, 7, 8, 9, 49) if kernels is not gpu else (5,):
        x, weight, bias = (
            normal(rng, 2, 1, rows, 3),
            normal(rng, 2, 2, 3, outputs),
            normal(rng, 2, 2, outputs),
        )
        torch.testing.assert_close(kernels.linear(x, Layer(weight, bias)), x @ weight + bias[:, :, None])


def test_linear_with_weights_too_large_for_the_cache():
    rng = np.random.default_rng(0)
    given = [
        normal(rng, *shape).requires_grad_() for shape in ((1, 1, 7, 401), (1, 1, 401, 505), (1, 1, 505))
    ]
    ours, plain = (each.linear(given[0], Layer(*given[1:]), relu=True) for each in (cpu, portable))
    slope = normal(rng, *plain.shape)
    results = [(y, *torch.autograd.grad(y, given, slope)) for y in (ours, plain)]
    torch.testing.assert_close(*results, rtol=0, atol=2e-4)


@pytest.mark.parametrize(("scale", "tolerance"), [(1, 1e-5), (1000, 1e-3)], ids=["ordinary", "saturated"])
def test_gru_equals_gru_cell_from_a_given_memory_and_is_zero_between_sequences(kernels, scale, tolerance):
    rng, width, lanes = np.random.default_rng(0), 19, 2
    inputs, recurrent = gru_layers(rng, width)
    cell = torch.nn.GRUCell(width, width)
    cell.load_state_dict(
        {f"weight_{side}": layer.weight[0, 0].T for side, layer in (("ih", inputs), ("hh", recurrent))}
        | {"bias_ih": inputs.bias[0, 0], "bias_hh": recurrent.bias[0, 0]}
    )
    starts, lengths = [6, 1, 0], [5, 3, 0]
    x, initial, wanted = (
        scale * normal(rng, 12, lanes, width),
        normal(rng, 3, lanes, width),
        torch.zeros(12, lanes, width),
    )
    for start, length, hidden in zip(starts, lengths, initial, strict=True):
        for step in range(start, start + length):
            wanted[step] = hidden = cell(x[step], hidden)
    sequences = Sequences(torch.tensor([starts]), torch.tensor([lengths]), lanes, longest=5)
    hidden = kernels.gru(x.view(1, 1, -1, width), inputs, recurrent, sequences, initial.view(1, 1, -1, width))
    torch.testing.assert_close(hidden.reshape(wanted.shape), wanted, rtol=0, atol=tolerance)


def test_nan_passes_through_so_that_divergence_is_noticed(kernels):
    rng, nan = np.random.default_rng(0), torch.full((1, 1, 1, 4), torch.nan)
    inputs, recurrent = gru_layers(rng, 4)
    one_step = Sequences(torch.tensor([[0]]), torch.tensor([[1]]), 1, longest=1)
    assert kernels.linear(nan, inputs, relu=True).isnan().all()
    assert kernels.gru(nan, inputs, recurrent, one_step).isnan().all()
    assert kernels.mix(nan[0], *(normal(rng, 1, 1, 1, size) for size in (8, 2, 2, 1)))[0].isnan().all()

"""The universal policy decoupling transformer (Hu et al., 2021)."""

from functools import partial

import torch
from torch import Tensor
from torch.nn import functional

from demar_core.settings import Settings
from demar_core.task import TaskSpec
from demar_networks.entity.scanning import scan
from demar_networks.entity.step_layers import affine, attended, grouped, normalized
from demar_networks.entity.units import EntityAgent, on_units, units_in
from demar_networks.inputs import Inputs
from demar_networks.kernels import Kernels, Sequences
from demar_networks.parameters import Layer, Layers, Layout, composed

_BLOCKS, _HEADS, _WIDENING = ("first", "second"), 3, 4


class Updet(EntityAgent):
    """Two transformer blocks over the tokens of the memory, the agent, its enemies and its allies."""

    def __init__(self, spec: TaskSpec, settings: Settings, kernels: Kernels, device: torch.device) -> None:
        super().__init__(spec, settings, kernels, device)
        self._hidden = hidden = settings.learner.hidden // 2
        own_features = len(self._moves.features + self._own.features)
        self._features = max(own_features, *(len(block.features) for block in self._others.values()))
        shapes = {"embedding": (self._features, hidden)}
        for block in _BLOCKS:
            shapes |= {
                f"{block}_projections": (hidden, 3 * _HEADS * hidden),  # queries, keys, values; bias unused
                f"{block}_merge": (_HEADS * hidden, hidden),
                f"{block}_attention_norm": (1, hidden),
                f"{block}_widen": (hidden, _WIDENING * hidden),
                f"{block}_narrow": (_WIDENING * hidden, hidden),
                f"{block}_output_norm": (1, hidden),
            }
        shapes |= {"output": (hidden, hidden), "head": (hidden, self._own_actions)}
        self.layout = Layout(shapes, norms=tuple(name for name in shapes if name.endswith("_norm")))
        tokens, self._read = 2 + sum(block.count for block in self._others.values()), 2 + self._target_count
        self.activations = (tokens + self._read) * (16 * hidden + 2 * _HEADS * tokens)

    def prepare(self, layers: Layers) -> Layers:
        """A head is as wide as a token, so tokens can be their own keys and values, at half the work."""
        hidden, looped = self._hidden, {name: layers[name] for name in layers if name.startswith(_BLOCKS)}
        for block in _BLOCKS:
            projections, merge = looped.pop(f"{block}_projections").weight, layers[f"{block}_merge"]
            queries, keys, values = projections.unflatten(3, (3, _HEADS, hidden)).transpose(2, 4).unbind(3)
            asking = (queries @ keys.mT * hidden**-0.5).transpose(2, 3).flatten(3)
            merging = values @ merge.weight.unflatten(2, (_HEADS, hidden))
            looped[f"{block}_ask"] = Layer(asking, torch.zeros_like(asking[:, :, 0]))
            looped[f"{block}_merge"] = Layer(merging.flatten(2, 3), merge.bias)
        return {name: grouped(layer) for name, layer in looped.items()} | {
            "output": grouped(layers["output"]),
            "embedding": layers["embedding"],
            "head": composed(layers["output"], layers["head"]),
        }

    def __call__(
        self, layers: Layers, inputs: Inputs, sequences: Sequences, memory: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        embed, step = partial(self._embed, layers), partial(self._step, layers)
        tokens, memory = scan(embed, step, Inputs(inputs.dense, None), sequences, memory, self._hidden)
        heads = self._kernels.linear(tokens.unflatten(3, (-1, self._hidden)).flatten(2, 3), layers["head"])
        own, targets = heads.unflatten(2, (-1, 1 + self._target_count)).split([1, self._target_count], 3)
        return self._q_values(torch.cat([own.flatten(3), targets.mean(4)], 3), inputs.dense), memory

    def _embed(self, layers: Layers, inputs: Inputs) -> Tensor:
        """[M, K, n, units, H]"""
        units = [self._self_features(inputs.dense)[:, :, None]]
        units += [units_in(block, inputs.dense) for block in self._others.values()]
        padded = torch.cat([functional.pad(each, (0, self._features - each.shape[3])) for each in units], 2)
        return on_units(self._kernels, padded, layers["embedding"])

    def _step(self, layers: Layers, units: Tensor, memory: Tensor) -> tuple[Tensor, Tensor]:
        """The last block works only on the tokens that are read: the memory's, the agent's, the targets'."""
        tokens = torch.cat([memory[:, :, None], units], 2)
        tokens = _block(layers, _BLOCKS[0], tokens, tokens)
        tokens = _block(layers, _BLOCKS[1], tokens[:, :, : self._read], tokens)
        memory, read = tokens.flatten(2).split([self._hidden, (self._read - 1) * self._hidden], 2)
        return read, affine(memory, layers["output"])


def _block(layers: Layers, name: str, askers: Tensor, tokens: Tensor) -> Tensor:
    """What becomes of the `askers`, which are some of the `tokens` [G, n, tokens, H]."""
    (groups, _, count, hidden), x, tokens = askers.shape, askers.flatten(1, 2), tokens.flatten(0, 1)
    found = attended(affine(x, layers[f"{name}_ask"]).view(-1, count * _HEADS, hidden), tokens, tokens)
    x = x + affine(found.view(groups, -1, _HEADS * hidden), layers[f"{name}_merge"])
    x = normalized(x, layers[f"{name}_attention_norm"])
    x = x + affine(affine(x, layers[f"{name}_widen"]).relu_(), layers[f"{name}_narrow"])
    return normalized(x, layers[f"{name}_output_norm"]).view(askers.shape)

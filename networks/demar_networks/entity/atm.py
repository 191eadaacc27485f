"""The agent transformer memory (Yang et al., 2022)."""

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
from demar_networks.parameters import Layer, Layers, Layout

_SLOTS, _HEADS = 3, 4


class Atm(EntityAgent):
    """One transformer block over a token for each own action, enemy, ally and slot of the memory."""

    def __init__(self, spec: TaskSpec, settings: Settings, kernels: Kernels, device: torch.device) -> None:
        super().__init__(spec, settings, kernels, device)
        self._hidden = hidden = settings.learner.hidden
        self._tokens = tokens = self._own_actions + sum(each.count for each in self._others.values()) + _SLOTS
        own_inputs = len(self._moves.features + self._own.features) + self.width - self.encoder.size
        self.layout = Layout(
            {
                "self": (own_inputs + self._own_actions - 1, hidden),
                **{name: (len(block.features), hidden) for name, block in self._others.items()},
                "memory": (hidden + _SLOTS, hidden),
                "projections": (hidden, 3 * hidden),
                "projections_norm": (1, tokens * 3 * hidden),
                "attention_norm": (1, tokens * hidden),
                "feed": (hidden, hidden),
                "output_norm": (1, tokens * hidden),
                "remember": (hidden, hidden),
                "head": (hidden, 1),
            },
            norms=("projections_norm", "attention_norm", "output_norm"),
        )
        self.activations = tokens * (16 * hidden + 2 * _HEADS * tokens)
        self._first_memory = torch.eye(_SLOTS, hidden, device=device).flatten()

    def prepare(self, layers: Layers) -> Layers:
        """The one-hot of an action or of a slot's age becomes a bias for each token. Action 0 has none."""
        (own, own_bias), (slot, slot_bias) = layers["self"], layers["memory"]
        own, actions = own.split([own.shape[2] - self._own_actions + 1, self._own_actions - 1], 2)
        slot, ages = slot.split([self._hidden, _SLOTS], 2)
        return {name: layer if name in self._others else grouped(layer) for name, layer in layers.items()} | {
            "self": Layer(own, own_bias),
            "actions": Layer(functional.pad(actions, (0, 0, 1, 0))[:, :, None], own_bias),
            "memory": grouped(Layer(slot, ages + slot_bias[:, :, None])),
        }

    def __call__(
        self, layers: Layers, inputs: Inputs, sequences: Sequences, memory: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        """The memory holds the slots, the newest first, less what they hold at the start."""
        embed, step = partial(self._embed, layers), partial(self._step, layers)
        values, memory = scan(embed, step, inputs, sequences, memory, _SLOTS * self._hidden)
        return self._q_values(values[..., : self._own_actions + self._target_count], inputs.dense), memory

    def _embed(self, layers: Layers, inputs: Inputs) -> Tensor:
        """[M, K, n, tokens, H] of the own actions, the enemies and the allies."""
        kernels, (dense, hot) = self._kernels, inputs
        own = torch.cat([self._self_features(dense), dense[..., self.encoder.size :]], 2)[:, None]
        actions = kernels.linear(own, layers["self"], hot=hot)[:, :, :, None] + layers["actions"].weight
        others = (
            on_units(kernels, units_in(block, dense), layers[name]) for name, block in self._others.items()
        )
        return torch.cat([actions, *others], 3)

    def _step(self, layers: Layers, units: Tensor, memory: Tensor) -> tuple[Tensor, Tensor]:
        """Every token's value, and the next memory. Each norm spans all the tokens."""
        groups, hidden, memory = memory.shape[0], self._hidden, memory + self._first_memory
        slots = torch.bmm(memory.reshape(groups, -1, hidden), layers["memory"].weight)
        slots = slots.view(groups, -1, _SLOTS, hidden) + layers["memory"].bias
        x = torch.cat([units, slots], 2).flatten(1, 2)
        projected = normalized(affine(x, layers["projections"]), layers["projections_norm"])
        x = normalized(x + self._attention(projected).view_as(x), layers["attention_norm"])
        x = normalized(x + affine(x, layers["feed"]).relu_(), layers["output_norm"])
        own = x.view(groups, -1, self._tokens, hidden)[:, :, : self._own_actions].mean(2)
        memory = torch.cat([affine(own, layers["remember"]).tanh_(), memory[..., :-hidden]], 2)
        return affine(x, layers["head"]).view(groups, -1, self._tokens), memory - self._first_memory

    def _attention(self, projected: Tensor) -> Tensor:
        """[G * n, tokens, heads, H / heads] from each head's query, key and value [G, n * tokens, 3 H]."""
        tokens, size = self._tokens, self._hidden // _HEADS
        by_head = projected.view(-1, tokens, _HEADS, 3, size).permute(3, 0, 2, 1, 4).flatten(1, 2)
        queries, keys, values = by_head.unbind()
        found = attended(queries * size**-0.5, keys, values)
        return found.view(-1, _HEADS, tokens, size).transpose(1, 2).contiguous()

"""A user's agent network, which is written for one step of one agent, behind `AgentNetwork`'s interface."""

from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor

from demar_core.arrays import Array
from demar_core.errors import PartError
from demar_core.settings import Settings
from demar_core.task import TaskSpec
from demar_networks.audit import Outputs
from demar_networks.building import sizes_of
from demar_networks.inputs import Encoder, Inputs
from demar_networks.kernels import Sequences
from demar_networks.parameters import Layers
from demar_networks.part import Part


def as_vectors(encoder: Encoder, values: Tensor) -> Tensor:
    """`values` [..., size] encoded, with the one-hots written out after the real numbers."""
    dense, hot = encoder(values)
    if hot is None:
        return dense
    return torch.cat([dense, dense.new_zeros((*hot.shape[:-1], encoder.hot_size)).scatter(-1, hot, 1.0)], -1)


class OwnAgentNetwork:
    def __init__(self, spec: TaskSpec, settings: Settings, device: torch.device) -> None:
        self.encoder = Encoder(spec.observation, settings.env.normalize_observations, device)
        sizes = sizes_of(spec, settings)
        self.part = Part(settings.learner.parts()["agent"], sizes, settings.seed, device)
        self.part.may_be_random = False  # actors, evaluations and exported policies must agree
        self.layout, self.width = self.part.layout, sizes.inputs
        self.lanes, self.activations = spec.agents, self.layout.outputs
        self._memory_size = getattr(self.part.module, "memory_size", 0)
        if not self.layout.size:
            raise PartError(f"{self.part.setting}: An agent network must be an nn.Module with parameters.")
        if type(self._memory_size) is not int or self._memory_size < 0:
            raise PartError(
                f"{self.part.setting}: memory_size={self._memory_size!r} should be a whole number."
            )
        self.recurrent = self._memory_size > 0
        self._spec, self._identities = spec, torch.eye(spec.agents, device=device)
        self._actions = torch.arange(spec.actions * settings.learner.last_action, device=device)

    def inputs(self, obs: Tensor, last_actions: Tensor) -> Inputs:
        """A row per agent, from `obs` [M, R, V, O] and `last_actions` [M, R, N], which start as -1."""
        columns = [as_vectors(self.encoder, obs).expand(-1, -1, self._spec.agents, -1)]
        if len(self._actions):
            columns.append((last_actions[..., None] == self._actions).float())
        columns.append(self._identities.expand(*obs.shape[:2], -1, -1))
        return Inputs(torch.cat(columns, 3).flatten(1, 2), None)

    def prepare(self, layers: Layers) -> Layers:
        return layers

    def __call__(
        self, layers: Layers, inputs: Inputs, sequences: Sequences, memory: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        """Q-values [M, K, R, N, A] and the memory [M, K, R * V, ·], where a view holds all its agents'.

        `memory` may be given only for sequences of one step.
        """
        spec, copies = self._spec, self.layout.copies(layers)
        if sequences.longest == 1:
            members = [
                [
                    self.part.run(copy, self._step, rows, None if memory is None else memory[member, place])
                    for place, copy in enumerate(copies[member])
                ]
                for member, rows in enumerate(inputs.dense.unbind())
            ]
        else:
            starts, lengths = sequences.starts.cpu().numpy(), sequences.lengths.cpu().numpy()
            members = list(map(self._unroll, copies, inputs.dense, starts, lengths))
        q, memory = (
            torch.stack([torch.stack([copy[i] for copy in member]) for member in members]) for i in (0, 1)
        )
        q = q.unflatten(2, (-1, spec.agents))
        width = self._memory_size * spec.agents // spec.views
        return q, memory.view(*q.shape[:2], q.shape[2] * spec.views, width)

    def _unroll(
        self, copies: tuple[Tensor, ...], rows: Tensor, starts: Array, lengths: Array
    ) -> list[Outputs]:
        """Each copy's outputs for one member's `rows` [R * N, I]. Rows of no sequence give zeros."""
        blanks = [rows.new_zeros((len(rows), width)) for width in (self._spec.actions, self._memory_size)]
        if not lengths.any():
            return [tuple(blanks)] * len(copies)
        steps, agents = np.arange(lengths.max())[:, None], self._spec.agents
        is_running = steps < lengths
        in_time_order = (starts + steps)[is_running][:, None] * agents + np.arange(agents)
        order = torch.as_tensor(in_time_order.ravel(), device=rows.device)
        scan = partial(self._scan, (agents * is_running.sum(1)).tolist()) if self.recurrent else self._step
        ordered = rows.index_select(0, order)
        results = [self.part.run_finite(copy, scan, ordered) for copy in copies]
        if self.part.on_trial:
            self._check_independence(copies[0], ordered)
        return [
            tuple(blank.index_copy(0, order, output) for blank, output in zip(blanks, outputs, strict=True))
            for outputs in results
        ]

    def _check_independence(self, copy: Tensor, rows: Tensor) -> None:
        """Otherwise the network would act differently from how it is trained."""
        team = slice(-self._spec.agents, None)
        among_others, alone = (self.part.run(copy, self._step, part)[0] for part in (rows, rows[team]))
        if not among_others[team].allclose(alone, rtol=1e-3, atol=1e-4):
            raise self.part.fault(
                "lets its rows affect each other, though they come from other steps and episodes. "
                "Use a recurrent cell in place of nn.GRU or nn.LSTM, and batch_first=True for attention."
            )

    def _scan(self, rows_by_step: list[int], rows: Tensor) -> Outputs:
        """The longest sequences come first, so those that go on are the first rows of the step before."""
        steps: list[Outputs] = []
        for step in rows.split(rows_by_step):
            steps.append(self._step(step, steps[-1][1][: len(step)] if steps else None))
        return tuple(map(torch.cat, zip(*steps, strict=True)))

    def _step(self, rows: Tensor, memory: Tensor | None = None) -> Outputs:
        part, count = self.part, rows.shape[0]
        memory = (
            rows.new_zeros((count, self._memory_size))
            if memory is None
            else memory.reshape(count, self._memory_size)
        )
        result: Any = part.module(rows, memory) if self.recurrent else (part.module(rows), memory)
        if not (isinstance(result, tuple) and len(result) == 2):
            raise part.fault(
                "should return two values, the Q-values and the memory, since it has memory_size."
            )
        return (
            part.checked(result[0], "Q-values", B=count, A=self._spec.actions),
            part.checked(result[1], "a memory", B=count, memory_size=self._memory_size),
        )

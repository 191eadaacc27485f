"""The rows of a batch as built-in parts read them, all at once, and as users' parts do, member by member."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial

import torch
from torch import Tensor

from demar_learner.batch import Batch
from demar_learner.part_inputs import Situation, Steps
from demar_networks.inputs import Encoder, Inputs
from demar_networks.own_agent import as_vectors


@dataclass(frozen=True)
class View:
    """T rows of one member."""

    member: int
    rows: Tensor
    """[T]"""
    situation: Situation

    def take(self, values: Tensor, axis: int = 0) -> Tensor:
        """These rows of `values` [M, ...], whose rows lie along a member's `axis`."""
        return values[self.member].index_select(axis, self.rows)


@dataclass(frozen=True)
class Scene:
    """Where a mixer is applied."""

    state: Inputs
    """Of all [M, R] rows."""
    make_views: Callable[[], list[View]]
    redraw: Callable[[], "Scene"] | None = None
    """Only where each forward pass has noise of its own."""

    def again(self) -> "Scene":
        """The same rows, as a further forward pass reads them."""
        return self.redraw() if self.redraw else self

    @cached_property
    def views(self) -> list[View]:
        """The rows that matter, of each member that has any. Made only if a user's part asks."""
        return self.make_views()

    def only(self, view: View) -> "Scene":
        """A scene of one member that has just the rows of `view`."""
        dense, hot = self.state
        state = Inputs(view.take(dense)[None], None if hot is None else view.take(hot)[None])
        whole = replace(view, member=0, rows=torch.arange(len(view.rows), device=dense.device))
        return Scene(state, lambda: [whole])

    def by_member(self, values: list[Tensor]) -> Tensor:
        """[M, ...] from each view's `values`, with zeros for a member that has no rows."""
        known = {view.member: value for view, value in zip(self.views, values, strict=True)}
        blank = torch.zeros_like(values[0])
        return torch.stack([known.get(member, blank) for member in range(len(self.state.dense))])

    def spread(self, values: list[Tensor]) -> Tensor:
        """[M, ..., R] from each view's `values` [..., T], with zeros on other rows."""
        blank = values[0].new_zeros((*values[0].shape[:-1], self.state.dense.shape[1]))
        pairs = zip(self.views, values, strict=True)
        return self.by_member([blank.index_copy(-1, view.rows, value) for view, value in pairs])


def scenes(batch: Batch, obs: Encoder, state: Encoder) -> tuple[Scene, Scene]:
    """The situations before and after each step."""

    def view(member: int, rows: Tensor) -> View:
        raw_state, raw_obs, legal = (
            batch[name][member].index_select(0, rows) for name in ("state", "obs", "legal")
        )
        per_agent = as_vectors(obs, raw_obs).expand(-1, legal.shape[1], -1)
        return View(member, rows, Situation(as_vectors(state, raw_state), raw_state, per_agent, legal))

    def views(ahead: int) -> list[View]:
        steps = [is_step.nonzero()[:, 0] for is_step in batch.is_step]
        return [view(member, rows + ahead) for member, rows in enumerate(steps) if len(rows)]

    encoded = state(batch["state"])
    return Scene(encoded, partial(views, 0)), Scene(encoded, partial(views, 1))


def steps_of(batch: Batch, before: View, after: View) -> Steps:
    return Steps(
        **vars(before.situation),
        actions=before.take(batch["actions"]).long(),
        rewards=before.take(batch["rewards"]),
        terminal=before.take(batch["terminal"]),
        last=~after.take(batch.is_step),
        next=after.situation,
    )

"""What a parcel must pass before it is stored. The learner's kernels index by these values unchecked."""

from math import isfinite

import numpy as np

from demar_core.arrays import Array
from demar_core.task import TaskSpec
from demar_proto.episode_codec import MAX_PACKED_BYTES, BadEpisodes, unpack


def validate(packed: bytes, spec: TaskSpec, members: int) -> int:
    """The number of episodes in a parcel that fits the run."""
    if len(packed) > MAX_PACKED_BYTES:
        raise BadEpisodes(f"episodes has {len(packed):,} bytes, and the limit is {MAX_PACKED_BYTES:,}")
    contents, columns = unpack(packed, spec)
    steps = []
    for item in contents.episodes:
        steps.append(item.steps)
        if item.steps < 1:
            raise BadEpisodes("steps is 0")
        if not 0 <= item.member < members:
            raise BadEpisodes(f"member is {item.member}, and population.size is {members}")
        if not all(map(isfinite, item.outcome.values())):
            raise BadEpisodes("outcome has a value that is not finite")
    _check_values("obs", columns.obs, spec.observation.levels)
    _check_values("state", columns.state, spec.state.levels)
    _check_values("rewards", columns.rewards, None)
    _check_values("actions", columns.actions, spec.actions)
    _check_legal(columns.legal, columns.actions, steps)
    return len(steps)


def _check_values(name: str, values: Array, levels: tuple[int, ...] | int | None) -> None:
    if levels is None:
        if not np.isfinite(values).all():
            raise BadEpisodes(f"{name} has a value that is not finite")
    elif (outside := values.view(np.uint16) >= levels).any():  # a negative value reads as a large one
        count = np.broadcast_to(levels, values.shape)[outside][0]
        raise BadEpisodes(f"{name} has the value {values[outside][0]}, outside 0 to {count - 1}")


def _check_legal(legal: Array, actions: Array, steps: list[int]) -> None:
    """`legal` [rows, N, A] has one more row for each episode than `actions` [steps, N]."""
    if legal.view(np.uint8).max() > 1:
        raise BadEpisodes("legal has a value that is neither 0 nor 1")
    rows = np.arange(len(actions)) + np.arange(len(steps)).repeat(steps)
    chosen = legal[rows[:, None], np.arange(actions.shape[1]), actions]
    # A legal choice proves that its row has one, which leaves only the episodes' last rows.
    last_rows = np.cumsum(steps) + np.arange(len(steps))
    if not (chosen.all() and legal[last_rows].any(-1).all()):
        is_possible = legal.any(-1).all()
        raise BadEpisodes(
            "actions has one that is not legal" if is_possible else "legal leaves an agent no action"
        )

"""A grid task as a `VectorEnv`."""

from demar_core.arrays import Array
from demar_core.task import Features, Frame, TaskSpec
from demar_envs.grid.drawing import draw_grid
from demar_envs.grid.layouts import Layout
from demar_envs.grid.rules import ACTIONS, AGENTS, step_slots


class GridEnv:
    """Deterministic, with a fixed start: seeds only give the number of slots."""

    def __init__(self, layout: Layout, max_steps: int) -> None:
        features = Features(len(layout.levels), layout.levels)
        self.spec = TaskSpec(
            agents=AGENTS,
            actions=ACTIONS,
            observation=features,
            state=features,
            episode_steps=max_steps,
            shared_view=True,
            discrete_states=True,
            board=len(layout.goal),
        )
        self._layout = layout
        self._frame = Frame.blank(self.spec, 0)
        self._steps = 0

    def reset(self, seeds: Array) -> Frame:
        frame = self._frame = Frame.blank(self.spec, len(seeds))
        frame.state[:] = frame.obs[:, 0] = self._layout.start
        self._steps = 0
        return frame

    def step(self, actions: Array) -> Frame:
        frame, layout = self._frame, self._layout
        self._steps += 1
        step_slots(
            frame.state,
            actions,
            layout.locks,
            layout.switches,
            layout.goal,
            layout.has_box,
            self._steps >= self.spec.episode_steps,
            frame.reward,
            frame.terminated,
            frame.truncated,
        )
        frame.obs[:, 0] = frame.state
        return frame

    def outcome(self, slot: int) -> dict[str, float]:
        return {"success": float(self._frame.terminated[slot])}

    def picture(self, slot: int) -> Array:
        return draw_grid(self._layout, self._frame.state[slot])

    def close(self) -> None:
        """There is nothing to release."""

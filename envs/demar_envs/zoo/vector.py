"""Presents instances of a PettingZoo environment as one vector environment."""

from demar_core.arrays import Array
from demar_core.task import Frame
from demar_envs.zoo.episode import Episode
from demar_envs.zoo.instances import Instances
from demar_envs.zoo.layout import Layout
from demar_envs.zoo.picture import take_picture


class ZooEnv:
    """A `VectorEnv` that steps one instance per slot, one after another, in this process."""

    def __init__(self, instances: Instances, layout: Layout, episode_steps: int) -> None:
        self.spec = layout.spec(episode_steps)
        self._instances = instances
        self._layout = layout
        self._frame = Frame.blank(self.spec, 0)
        self._episodes: list[Episode] = []

    def reset(self, seeds: Array) -> Frame:
        self._frame = Frame.blank(self.spec, len(seeds))
        self._episodes = [
            Episode(self._instances.get(slot), self._layout, self._frame, slot, int(seed))
            for slot, seed in enumerate(seeds)
        ]
        return self._frame

    def step(self, actions: Array) -> Frame:
        for episode, joint_action in zip(self._episodes, actions.tolist(), strict=True):
            if not episode.over:
                episode.step(joint_action)
        return self._frame

    def outcome(self, slot: int) -> dict[str, float]:
        return self._episodes[slot].outcome()

    def picture(self, slot: int) -> Array:
        return take_picture(self._instances.get(slot))

    def close(self) -> None:
        self._instances.close()

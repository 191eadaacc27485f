"""A battle as a `VectorEnv`. Records and sizes as in `world`."""

import numpy as np

from demar_core.arrays import Array
from demar_core.task import Features, Frame, TaskSpec
from demar_envs.battle.args import BattleArgs
from demar_envs.battle.drawing import draw_battle
from demar_envs.battle.layout import entity_layout
from demar_envs.battle.maps import Map, starts
from demar_envs.battle.rules import fight
from demar_envs.battle.scoring import WIN_RETURN, full_points, score
from demar_envs.battle.senses import sense
from demar_envs.battle.world import bodies_of, spawn


class BattleEnv:
    """`entities` says where each unit sits in observations and states."""

    units: Array
    """[E, U] UNIT."""

    def __init__(self, battle: Map, args: BattleArgs) -> None:
        self.entities = entity_layout(battle.allies, battle.enemies)
        self.spec = TaskSpec(
            agents=len(battle.allies),
            actions=len(self.entities.actions),
            observation=Features(self.entities.observation_size),
            state=Features(self.entities.state_size),
            episode_steps=args.max_steps or battle.max_steps,
            entities=self.entities,
        )
        self._map, self._args, self._starts = battle, args, starts(battle)
        self._bodies = bodies_of(battle, self.entities)
        self._bounds = tuple(map(float, battle.arena.low + battle.arena.high))
        self._full_points = full_points(self._bodies[self.spec.agents :])

    def reset(self, seeds: Array) -> Frame:
        slots = len(seeds)
        self.units, self._dice = spawn(self._map, self._bodies, self._starts, self._args.shift, seeds)
        self._points = np.full(slots, self._full_points)
        self._frame = Frame.blank(self.spec, slots)
        self._steps = 0
        return self._show(np.full((slots, self.spec.agents), -1), np.ones(slots, np.bool_))

    def step(self, actions: Array) -> Frame:
        frame, actions = self._frame, np.ascontiguousarray(actions, np.int64)  # any other would compile anew
        playing = ~(frame.terminated | frame.truncated)
        fight(self.units, self._bodies, self._bounds, actions, frame.legal, playing, self._dice)
        score(
            self.units,
            self.spec.agents,
            playing,
            self._args.sparse,
            WIN_RETURN / self._full_points,
            self._points,
            frame.reward,
            frame.terminated,
        )
        self._steps += 1
        if self._steps == self.spec.episode_steps:
            frame.truncated[:] = ~frame.terminated
        return self._show(actions, playing)

    def outcome(self, slot: int) -> dict[str, float]:
        dead, allies = (self.units["health"][slot] == 0).tolist(), self.spec.agents
        return {
            "success": float(all(dead[allies:])),
            "dead_allies": float(sum(dead[:allies])),
            "dead_enemies": float(sum(dead[allies:])),
        }

    def picture(self, slot: int) -> Array:
        return draw_battle(self._map, self._bodies, self.units[slot])

    def close(self) -> None:
        """There is nothing to release."""

    def _show(self, actions: Array, playing: Array) -> Frame:
        frame = self._frame
        sense(self.units, self._bodies, self._bounds, actions, playing, frame.obs, frame.state, frame.legal)
        return frame

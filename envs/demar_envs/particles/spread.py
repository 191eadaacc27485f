"""mpe2's `simple_spread_v4`: N agents cover N landmarks and avoid each other."""

from demar_core.arrays import Array
from demar_core.compiled import compiled
from demar_envs.particles.args import SpreadArgs
from demar_envs.particles.drawing import GOAL
from demar_envs.particles.env import ParticleEnv
from demar_envs.particles.physics import body, distance_to_nearest, touching
from demar_envs.particles.senses import write_self_and_surroundings
from demar_envs.pictures import TEAM, Colour


class SpreadEnv(ParticleEnv):
    mpe2_rules = True

    def __init__(self, args: SpreadArgs) -> None:
        bodies = [body(0.15, solid=True, force=5.0)] * args.N + [body(0.05, solid=False)] * args.N
        super().__init__(bodies, [6 * args.N] * args.N, range(args.N), args.max_cycles)
        self._local_ratio = args.local_ratio

    def _moves(self, actions: Array) -> Array:
        return actions

    def _observe(self, state: Array) -> None:
        _observe(self.world.position, self.world.velocity, state)

    def _pay(self, rewards: Array) -> None:
        _pay(self._bodies, self.world.position, self._local_ratio, rewards)

    def _colours(self, slot: int) -> list[Colour]:
        return [TEAM] * self.spec.agents + [GOAL] * self.spec.agents


@compiled()
def _observe(position: Array, velocity: Array, state: Array) -> None:
    slots, agents, _ = velocity.shape
    for slot in range(slots):
        at = 0
        for agent in range(agents):
            at = write_self_and_surroundings(state[slot], at, position[slot], velocity[slot], agent)
            at += 2 * (agents - 1)  # the others' messages, always zero


@compiled()
def _pay(bodies: Array, position: Array, local_ratio: float, rewards: Array) -> None:
    slots, agents = rewards.shape
    for slot in range(slots):
        uncovered = 0.0
        for landmark in range(agents, len(bodies)):
            uncovered += distance_to_nearest(position[slot], landmark, 0, agents)
        for agent in range(agents):
            collisions = 0
            for other in range(agents):
                collisions += other != agent and touching(bodies, position[slot], agent, other)
            rewards[slot, agent] = -(1 - local_ratio) * uncovered - local_ratio * collisions

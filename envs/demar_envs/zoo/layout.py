"""Reads an environment's spaces, and refuses those that cannot be trained."""

from collections.abc import Hashable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from gymnasium import spaces
from pettingzoo import AECEnv, ParallelEnv

from demar_core.errors import TaskError
from demar_core.task import Features, TaskSpec
from demar_envs.zoo.flattening import IMAGE_SIDE, Flattener, space_of
from demar_envs.zoo.instances import unwrapped
from demar_envs.zoo.user_code import user_code
from demar_envs.zoo.values import BadValue

MASK_KEY = "action_mask"
MAX_VALUES = 100_000
"""The most values in a flat observation or state, and the most actions."""


@dataclass(frozen=True)
class AgentLayout:
    row: int
    actions: int
    first_action: int
    observation: Flattener
    observes_dict: bool


@dataclass(frozen=True)
class Layout:
    """How an environment's dictionaries map to the arrays of a frame."""

    agents: Mapping[Hashable, AgentLayout]
    state: Flattener | None
    """None where the state is the joined observations."""

    @property
    def state_parts(self) -> list[Flattener]:
        return [self.state] if self.state else [agent.observation for agent in self.agents.values()]

    def spec(self, episode_steps: int) -> TaskSpec:
        # Networks need an input even where the agents see nothing but their masks.
        return TaskSpec(
            agents=len(self.agents),
            actions=max(agent.actions for agent in self.agents.values()),
            observation=Features(max(1, *(agent.observation.size for agent in self.agents.values()))),
            state=Features(max(1, sum(part.size for part in self.state_parts))),
            episode_steps=episode_steps,
            discrete_states=all(part.discrete for part in self.state_parts),
        )


def read_layout(env: Any) -> Layout:
    """Resets `env`, since state() need not work before that."""
    with user_code("Reading possible_agents"):
        names = list(env.possible_agents)
        distinct = set(names)
    if not names or len(distinct) < len(names):
        raise TaskError(f"possible_agents must name each agent once, but it is {names}.")
    agents = {name: _agent_layout(env, name, row) for row, name in enumerate(names)}
    layout = Layout(agents, _state_flattener(env))
    subject = "The state" if layout.state else "The state, which joins all observations,"
    _limit_size(subject, sum(part.size for part in layout.state_parts), "Give it a smaller state().")
    return layout


def _agent_layout(env: Any, name: Hashable, row: int) -> AgentLayout:
    with user_code(f"Reading the spaces of agent {name!r}"):
        actions, space = env.action_space(name), env.observation_space(name)
    if not isinstance(actions, spaces.Discrete):
        raise TaskError(
            f"Agent {name!r} has the action space {actions}, but Q-learning needs gymnasium's Discrete. "
            + _action_remedy(env, actions)
        )
    _limit_size(f"The action space of agent {name!r}", int(actions.n), "Offer fewer actions.")

    subject = f"The observation of agent {name!r}"
    if isinstance(space, spaces.Dict):
        space = spaces.Dict([(key, part) for key, part in space.spaces.items() if key != MASK_KEY])
    observation = Flattener(space, subject)
    if observation.image_shape:
        raise TaskError(
            f"{subject} holds an image: its shape {observation.image_shape} has two axes of {IMAGE_SIDE} or "
            "more. There is no image encoder. Observe a vector of features or a smaller grid instead."
        )
    _limit_size(subject, observation.size, "Observe less, or give large Discrete parts as numbers in a Box.")
    return AgentLayout(row, int(actions.n), int(actions.start), observation, isinstance(space, spaces.Dict))


def _action_remedy(env: Any, actions: Any) -> str:
    if not (isinstance(actions, spaces.Box) and actions.dtype is not None and actions.dtype.kind == "f"):
        return "Wrap the environment so that one Discrete action stands for each combination."
    for switch in ("continuous_actions", "continuous"):
        if getattr(unwrapped(env), switch, None) is True:
            return f"Set env.args.{switch}=false."
    return "Replace the continuous actions with a fixed set, or use the environment's discrete mode."


def _state_flattener(env: Any) -> Flattener | None:
    state = None
    with user_code("The environment's reset()"):
        env.reset(seed=0)
    # Some environments keep data in `state`, and their wrappers still try to call it.
    # PettingZoo's own placeholder raises AttributeError where the environment has no `metadata`.
    own = getattr(unwrapped(env), "state", None)
    is_method = callable(own) and getattr(own, "__func__", None) not in (ParallelEnv.state, AECEnv.state)
    absence = [NotImplementedError] if is_method else [NotImplementedError, TypeError, AttributeError]
    with user_code("The environment's state()"), suppress(*absence):
        state = env.state()
    if state is None:
        return None
    declared = getattr(env, "state_space", None)
    try:
        flattener = Flattener(
            declared if isinstance(declared, spaces.Space) else space_of(state), "The state"
        )
    except BadValue as fault:
        raise TaskError(f"The state after reset {fault}. Return an array, or declare state_space.") from None
    return None if flattener.image_shape else flattener


def _limit_size(subject: str, size: int, remedy: str) -> None:
    if size > MAX_VALUES:
        raise TaskError(f"{subject} has {size:,} values; the limit is {MAX_VALUES:,}. {remedy}")

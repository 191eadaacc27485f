"""Reads an environment's spaces, and refuses those that cannot be trained."""

from collections.abc import Hashable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral
from typing import Any

from gymnasium import spaces

from demar_core.errors import TaskError
from demar_core.task import Features, TaskSpec
from demar_envs.outside.crashes import user_code
from demar_envs.outside.instances import unwrapped
from demar_envs.outside.simulator import UNKNOWN_LENGTH
from demar_envs.outside.values import BadValue, limit_size
from demar_envs.zoo.flattening import IMAGE_SIDE, Flattener, space_of

MASK_KEY = "action_mask"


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
    time_limit: int

    @property
    def state_parts(self) -> list[Flattener]:
        return [self.state] if self.state else [agent.observation for agent in self.agents.values()]

    @cached_property
    def spec(self) -> TaskSpec:
        # Networks need an input even where the agents see nothing but their masks.
        return TaskSpec(
            agents=len(self.agents),
            actions=max(agent.actions for agent in self.agents.values()),
            observation=Features(max(1, *(agent.observation.size for agent in self.agents.values()))),
            state=Features(max(1, sum(part.size for part in self.state_parts))),
            episode_steps=self.time_limit,
            discrete_states=all(part.discrete for part in self.state_parts),
        )


def read_agents(env: Any, origin: str) -> dict[Hashable, AgentLayout]:
    """`origin` starts a refusal, as in "The factory returned"."""
    _require_parallel(env, origin)
    with user_code("Reading possible_agents"):
        names = list(env.possible_agents)
        distinct = set(names)
    if not names or len(distinct) < len(names):
        raise TaskError(f"possible_agents must name each agent once, but it is {names}.")
    return {name: _agent_layout(env, name, row) for row, name in enumerate(names)}


def read_layout(env: Any, agents: Mapping[Hashable, AgentLayout]) -> Layout:
    """`env` must have been reset, since state() need not work before that."""
    limit = getattr(env, "max_cycles", None) or getattr(unwrapped(env), "max_cycles", None)
    layout = Layout(
        agents, _state_flattener(env), int(limit) if isinstance(limit, Integral) else UNKNOWN_LENGTH
    )
    subject = "The state" if layout.state else "The state, which joins all observations,"
    limit_size(subject, sum(part.size for part in layout.state_parts), "Give it a smaller state().")
    return layout


def _require_parallel(env: Any, origin: str) -> None:
    if hasattr(type(env), "agent_iter"):
        raise TaskError(
            f"{origin} a turn-based (AEC) environment, but only parallel ones can be trained. "
            "Use its parallel_env, or wrap it in pettingzoo.utils.aec_to_parallel."
        )
    if isinstance(env, type):
        raise TaskError(f"{origin} the class {env.__name__}. It must be an instance.")
    for name in ("possible_agents", "observation_space", "action_space", "reset", "step"):
        if not hasattr(env, name):
            raise TaskError(
                f"{origin} an object of type {type(env).__name__}, which has no `{name}`. It must be a "
                "PettingZoo ParallelEnv, a multi-agent Gymnasium Env or a PyMARL MultiAgentEnv."
            )


def _agent_layout(env: Any, name: Hashable, row: int) -> AgentLayout:
    with user_code(f"Reading the spaces of agent {name!r}"):
        actions, space = env.action_space(name), env.observation_space(name)
    if not isinstance(actions, spaces.Discrete):
        raise TaskError(
            f"Agent {name!r} has the action space {actions}, but Q-learning needs gymnasium's Discrete. "
            + _action_remedy(env, actions)
        )
    limit_size(f"The action space of agent {name!r}", int(actions.n), "Offer fewer actions.")

    subject = f"The observation of agent {name!r}"
    if isinstance(space, spaces.Dict):
        space = spaces.Dict([(key, part) for key, part in space.spaces.items() if key != MASK_KEY])
    observation = Flattener(space, subject)
    if observation.image_shape:
        raise TaskError(
            f"{subject} holds an image: its shape {observation.image_shape} has two axes of {IMAGE_SIDE} or "
            "more. There is no image encoder. Observe a vector of features or a smaller grid instead."
        )
    limit_size(subject, observation.size, "Observe less, or give large Discrete parts as numbers in a Box.")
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
    # Some environments keep data in `state`, and their wrappers still try to call it.
    # PettingZoo's own placeholder raises AttributeError where the environment has no `metadata`.
    own = getattr(unwrapped(env), "state", None)
    is_method = callable(own) and getattr(own, "__module__", None) != "pettingzoo.utils.env"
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

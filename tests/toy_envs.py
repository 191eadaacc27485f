"""Small PettingZoo parallel environments. Each opens as the task `tests/toy_envs.py:NAME`."""

from pathlib import Path
from uuid import uuid4

import numpy as np
from gymnasium import spaces
from pettingzoo import ParallelEnv

PAIR, COIN = spaces.Box(0, np.inf, (2,)), spaces.Discrete(2)


class Toy(ParallelEnv):
    """Like many that users write, it has no `metadata`, which PettingZoo's own `state` reads."""

    def observation_space(self, agent):
        return self.observation_spaces[agent]

    def action_space(self, agent):
        return self.action_spaces[agent]


class Awkward(Toy):
    """Each agent sees a cue and earns 1 for the action with that index. Nothing else about it is regular.

    - `scout` has a Dict observation that holds its mask, and 4 actions, of which one wrong one is masked.
    - `porter` has a Discrete observation and 3 actions that start at 1. Its mask is in its info.
    - `guest` has a Box observation and 2 actions, and terminates after step 2.

    An episode terminates after 6 steps, so the best return is 6; random play earns 23/9 on average.
    It is a success if no agent ever missed its cue.
    """

    STEPS, GUEST_STEPS = 6, 2

    def __init__(self):
        self.possible_agents = ["scout", "porter", "guest"]
        self.action_spaces = {
            "scout": spaces.Discrete(4),
            "porter": spaces.Discrete(3, start=1),
            "guest": spaces.Discrete(2),
        }
        scout_view = {
            "action_mask": spaces.MultiBinary(4),
            "clock": spaces.Box(0, 1, (1,)),
            "cue": spaces.Discrete(4),
        }
        self.observation_spaces = {
            "scout": spaces.Dict(scout_view),
            "porter": spaces.Discrete(3),
            "guest": spaces.Box(-1, 1, (1,)),
        }

    def reset(self, seed=None, options=None):
        self.rng = np.random.default_rng(seed)
        self.agents = list(self.possible_agents)
        self.steps = self.misses = 0
        return self._deal()

    def step(self, actions):
        if set(actions) != set(self.agents):
            raise ValueError(f"got actions for {list(actions)}, but {self.agents} are in play")
        rewards = {}
        for agent, action in actions.items():
            index = action - self.action_spaces[agent].start
            if type(action) is not int or index not in np.flatnonzero(self.masks[agent]):
                raise ValueError(f"illegal action {action!r} for {agent}")
            rewards[agent] = float(index == self.cues[agent])
        self.steps += 1
        self.misses += list(rewards.values()).count(0)
        observations, infos = self._deal()
        ended = {a: self.steps == (self.GUEST_STEPS if a == "guest" else self.STEPS) for a in self.agents}
        self.agents = [agent for agent in self.agents if not ended[agent]]
        if not self.agents:
            for info in infos.values():
                info.update(success=self.misses == 0, misses=self.misses)
        return observations, rewards, ended, dict.fromkeys(ended, False), infos

    def _deal(self):
        self.cues = {agent: int(self.rng.integers(space.n)) for agent, space in self.action_spaces.items()}
        self.masks = {agent: np.ones(space.n, np.int8) for agent, space in self.action_spaces.items()}
        for agent in ("scout", "porter"):
            mask = self.masks[agent]
            mask[(self.cues[agent] + self.rng.integers(1, len(mask))) % len(mask)] = 0
        clock = np.float32([self.steps / self.STEPS])
        views = {
            "scout": {"action_mask": self.masks["scout"], "clock": clock, "cue": self.cues["scout"]},
            "porter": self.cues["porter"],
            "guest": np.float32([2 * self.cues["guest"] - 1]),
        }
        infos = {agent: {} for agent in self.agents}
        infos["porter"]["action_mask"] = self.masks["porter"]
        return {agent: views[agent] for agent in self.agents}, infos


class Steady(Toy):
    """Two agents watch a clock and earn 1 for action 1. Truncates after `length` steps, or never if None."""

    def __init__(self, length=5):
        self.length = length
        self.possible_agents = ["a", "b"]
        self.action_spaces = dict.fromkeys(self.possible_agents, COIN)
        self.observation_spaces = dict.fromkeys(self.possible_agents, PAIR)

    def reset(self, seed=None, options=None):
        self.agents = list(self.possible_agents)
        self.steps = 0
        return self._observe(), {agent: {} for agent in self.agents}

    def step(self, actions):
        self.steps += 1
        acted, observations, over = self.agents, self._observe(), self.steps == self.length
        if over:
            self.agents = []
        rewards = {agent: float(actions[agent]) for agent in acted}
        infos = {agent: {} for agent in acted}
        return observations, rewards, dict.fromkeys(acted, False), dict.fromkeys(acted, over), infos

    def _observe(self):
        return {agent: np.float32([1, self.steps]) for agent in self.agents}


class Faulty(Steady):
    """Agent `b` gets a NaN `field` ("observation" or "reward") once this instance has made `after` steps."""

    def __init__(self, field="observation", after=100):
        super().__init__()
        self.position = ["observation", "reward"].index(field)
        self.steps_left = after

    def step(self, actions):
        result = super().step(actions)
        self.steps_left -= 1
        if self.steps_left <= 0:
            result[self.position]["b"] *= np.nan
        return result


class Paying(Steady):
    """Each action earns its entry of `pay`, or `most` if that is less."""

    def __init__(self, pay, most):
        super().__init__()
        self.pay, self.most = pay, most

    def step(self, actions):
        result = super().step(actions)
        result[1].update(
            {agent: min(self.pay.get(action, 0), self.most) for agent, action in actions.items()}
        )
        return result


class Marking(Steady):
    """Keeps a file in `folder` until it is closed."""

    def __init__(self, folder):
        super().__init__()
        self.mark = Path(folder) / uuid4().hex
        self.mark.touch()

    def close(self):
        self.mark.unlink()


class Scripted(Toy):
    """Agents `a` and `b` follow a script: one entry for the reset, then one per step.

    An entry overrides any of `agents`, `state` and the dictionaries that a step returns.
    """

    def __init__(
        self,
        script=({}, {"agents": []}),
        observation=(1, 1),
        observation_space=PAIR,
        action_space=COIN,
        state=None,
        state_space=None,
    ):
        self.possible_agents = ["a", "b"]
        self.observation_spaces = dict.fromkeys("ab", observation_space)
        self.action_spaces = dict.fromkeys("ab", action_space)
        self.state_space = state_space
        usual = {
            "observations": dict.fromkeys("ab", observation),
            "rewards": dict.fromkeys("ab", 0),
            "terminations": {},
            "truncations": {},
            "infos": {},
            "agents": self.possible_agents,
            "state": state,
        }
        self.script = [usual | entry for entry in script]

    def reset(self, seed=None, options=None):
        self.received = []
        return self._play("observations", "infos")

    def step(self, actions):
        self.received.append(actions)
        return self._play("observations", "rewards", "terminations", "truncations", "infos")

    def state(self):
        return self.script[len(self.received)]["state"]

    def _play(self, *fields):
        entry = self.script[len(self.received)]
        self.agents = entry["agents"]
        return tuple(entry[field] for field in fields)


awkward, steady, faulty = Awkward, Steady, Faulty

"""Environments in PyMARL's style. They need only NumPy, and open as `tests/array_envs.py:NAME`."""

import os
import random
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np


class Guess:
    """Each of two agents sees a cue, and the team earns 1 for each that repeats it. Action 2 is masked."""

    def __init__(self, episode_limit=4, ending="limit", **kwargs):
        self.episode_limit, self.ending = episode_limit, ending

    def get_env_info(self):
        sizes = {"n_agents": 2, "n_actions": 3, "obs_shape": 2, "state_shape": (2, 2)}
        return sizes | {"episode_limit": self.episode_limit}

    def reset(self):
        self.steps = 0
        self.deal()
        return self.get_obs(), self.get_state()

    def deal(self):
        self.cues = [random.randrange(2), np.random.randint(2)]  # noqa: NPY002

    def step(self, actions):
        reward = int((actions.to("cpu").numpy() == self.cues).sum())
        self.steps += 1
        self.deal()
        if self.steps < self.episode_limit or self.ending == "never":
            return reward, False, {}
        return (
            reward,
            True,
            {"battle_won": reward == 2, "episode_limit": self.ending == "limit", "last": reward},
        )

    def get_obs(self):
        return [np.eye(2)[cue] for cue in self.cues]

    def get_state(self):
        return np.eye(2)[self.cues]

    def get_avail_actions(self):
        return [[1, 1, 0]] * 2

    def seed(self):
        raise NotImplementedError

    def close(self):
        raise NotImplementedError


class Broken(Guess):
    """From its second step on, each of the `faults` replaces the result of the method that it names."""

    def __init__(self, **faults):
        super().__init__()
        for name, value in faults.items():
            setattr(self, name, self.failing(getattr(self, name), value))

    def failing(self, method, value):
        def call(*args):
            usual = method(*args)
            return eval(value) if getattr(self, "steps", 0) >= 2 else usual

        return call


class Unreliable(Guess):
    """Fails in the given way at the second step or a reset, if it can take a ticket from `folder`.

    It keeps a child in a session of its own, like a game, and logs both process numbers and each reset.
    """

    def __init__(self, folder, how="raise", where="step"):
        super().__init__()
        self.folder, self.how, self.where = Path(folder), how, where
        self.game = subprocess.Popen(["sleep", "600"], start_new_session=True)
        self.log("processes", os.getpid(), self.game.pid)

    def log(self, name, *values):
        with (self.folder / name).open("a") as file:
            print(*values, file=file)

    def reset(self, seed):
        self.log("resets", seed)
        if self.where == "reset":
            self.fail()
        super().reset()

    def step(self, actions):
        if self.where == "step" and self.steps == 1:
            self.fail()
        return super().step(actions)

    def fail(self):
        for ticket in self.folder.glob("ticket*"):
            try:
                ticket.unlink()
            except FileNotFoundError:
                continue
            ways = {
                "raise": lambda: 1 / 0,
                "exit": lambda: os._exit(3),
                "kill": lambda: os.kill(os.getpid(), signal.SIGKILL),
                "hang": lambda: time.sleep(600),
                "freeze": lambda: os.kill(os.getpid(), signal.SIGSTOP),
            }
            ways[self.how]()


class Drawn(Guess):
    """Each instance draws its own pay."""

    def __init__(self):
        super().__init__()
        self.pay = random.random()

    def step(self, actions):
        return self.pay, *super().step(actions)[1:]


class Meeting(Guess):
    """A step returns only once `count` instances are inside theirs."""

    def __init__(self, folder, count):
        super().__init__(episode_limit=1)
        self.folder, self.count = Path(folder), count

    def step(self, actions):
        (self.folder / str(os.getpid())).touch()
        while len(list(self.folder.iterdir())) < self.count:
            time.sleep(0.01)
        return super().step(actions)


class Telling(Guess):
    """Reports which libraries its interpreter has loaded, and prints."""

    def step(self, actions):
        print("chatter")
        reward, done, _ = super().step(actions)
        libraries = {"pydantic", "gymnasium", "torch", "PIL"} & set(sys.modules)
        return reward, done, {"libraries": len(libraries), "own_python": "bare" in sys.prefix}

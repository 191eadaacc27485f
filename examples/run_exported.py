"""Plays a model from `demar export` with onnxruntime, and no PyTorch.

    python examples/run_exported.py runs/spread/policy.onnx
    python examples/run_exported.py runs/mine/policy.onnx my_env.py:make

`ExportedPolicy` needs only NumPy and onnxruntime: copy it into your own program. Only the demonstration
below it uses demar, to open a built-in task.
"""

import argparse
import json
import math
import sys
from importlib import import_module, util
from pathlib import Path

import numpy as np
import onnxruntime


class ExportedPolicy:
    """One team that plays one episode at a time through PettingZoo's dictionaries."""

    def __init__(self, path):
        self.session = onnxruntime.InferenceSession(path, providers=["CPUExecutionProvider"])
        self.about = json.loads(self.session.get_modelmeta().custom_metadata_map["demar"])
        self.shapes = {value.name: (1, *value.shape[1:]) for value in self.session.get_inputs()}
        self.reset()

    def reset(self):
        """Start an episode."""
        self.carried = {}
        if "last_actions" in self.shapes:
            self.carried["last_actions"] = np.full(self.shapes["last_actions"], -1, np.int64)
        if "memory" in self.shapes:
            self.carried["memory"] = np.zeros(self.shapes["memory"], np.float32)

    def act(self, observations, infos):
        """An action for each agent in `observations`. The others are out of play."""
        views = np.zeros(self.shapes["observations"], np.float32)
        mask = np.zeros(self.shapes["action_mask"], bool)
        mask[:, :, 0] = True
        playing = {
            row: agent for row, agent in enumerate(self.about["agents"]) if agent["name"] in observations
        }
        for row, agent in playing.items():
            observation, info = observations[agent["name"]], infos.get(agent["name"])
            flatten(observation, agent["observation"], views[0, 0 if self.about["shared_view"] else row])
            mask[0, row, : agent["actions"]] = legal_actions(observation, info)

        actions, _, *memory = self.session.run(
            None, {"observations": views, "action_mask": mask} | self.carried
        )
        if "last_actions" in self.carried:
            self.carried["last_actions"] = actions
        if memory:
            self.carried["memory"] = memory[0]
        return {agent["name"]: agent["first_action"] + int(actions[0, row]) for row, agent in playing.items()}


def flatten(observation, parts, out):
    for part in parts:
        value = observation
        if isinstance(value, dict) and not part["keys"]:  # the space describes this entry alone
            value = value["observation"]
        for key in part["keys"]:
            value = value[key]
        if "one_hot" in part:
            out[part["one_hot"] + np.ravel(value).astype(np.int64)] = 1
        else:
            out[part["start"] : part["start"] + part["size"]] = np.ravel(value)


def legal_actions(observation, info):
    for holder in observation, info:
        if isinstance(holder, dict) and holder.get("action_mask") is not None:
            return np.asarray(holder["action_mask"]) > 0
    return True


def open_env(about, factory):
    """Code is run only if the command line names it, never because a model does."""
    if factory is None:
        return import_module("demar").make_env(about["task"], **about["env_args"])
    source, _, name = factory.removeprefix("pettingzoo:").partition(":")
    module = import_file(Path(source).resolve()) if source.endswith(".py") else import_module(source)
    return getattr(module, name or "parallel_env")(**about["env_args"])


def import_file(path):
    """As in training, the file may import its neighbours."""
    sys.path.append(str(path.parent))
    spec = util.spec_from_file_location("own_env", path, submodule_search_locations=[str(path.parent)])
    module = sys.modules[spec.name] = util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def main():
    parser = argparse.ArgumentParser(description="Play one episode with an exported policy.")
    parser.add_argument("model", help="A file from demar export.")
    parser.add_argument(
        "factory", nargs="?", help="The task as it was given to demar train, unless it is built in."
    )
    arguments = parser.parse_args()
    policy = ExportedPolicy(arguments.model)
    if ":" in policy.about["task"] and not arguments.factory:
        parser.error(f"{policy.about['task']} is not a built-in task, so name its factory.")

    env = open_env(policy.about, arguments.factory)
    observations, infos = env.reset(seed=0)
    steps, total = 0, 0.0
    while env.agents and steps < (policy.about.get("max_steps") or math.inf):
        actions = policy.act({agent: observations[agent] for agent in env.agents}, infos)
        observations, rewards, _, _, infos = env.step(actions)
        steps, total = steps + 1, total + np.mean([rewards[agent] for agent in actions])
    print(f"Return {total:.4f} in {steps} steps")


if __name__ == "__main__":
    main()

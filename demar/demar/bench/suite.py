"""The workloads. Their contenders take turns, so that a change in the machine's load meets them all."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from demar.bench.runs import seconds_to_first_update, sweep_rate, training_rate
from demar.bench.updates import our_update, stepwise_update
from demar.resolve import resolve
from demar_core.settings import Settings
from demar_core.task import Features, TaskSpec
from demar_envs.builtin import open_builtin

Contenders = dict[str, Callable[[], float]]
"""What measures one round, by label. Each is compared with `demar`."""

# With the one-hots of last action and identity, their agents have 21 and 213 inputs, as JaxMARL's do.
PARTICLE = TaskSpec(3, 5, Features(13), Features(54), 25)
BATTLE = TaskSpec(8, 13, Features(192), Features(192), 63)
_SPREAD, _ADVERSARY, _GRID, _BATTLE = "mpe/simple_spread", "mpe/simple_adversary", "grid/pass", "battle/3s5z"
_QMIX = {"method": "qmix", "learner.td_lambda": 0.0, "learner.optimizer": "adam"}


@dataclass(frozen=True)
class Machine:
    device: str
    fused: bool
    threads: int | None = None

    def settings(self, task: str, changes: dict[str, Any]) -> Settings:
        return resolve(task, None, vars(self) | changes)

    def steps(self, on_a_cpu: int) -> int:
        return on_a_cpu if self.device == "cpu" else 4 * on_a_cpu


@dataclass(frozen=True)
class Workload:
    title: str
    unit: str
    contenders: Callable[[Machine], Contenders]
    most_rounds: int | None = None
    """For those whose every round is a long run."""


def _qmix_update(spec: TaskSpec, machine: Machine) -> Contenders:
    settings = machine.settings(_SPREAD, _QMIX)
    return {"demar": our_update(spec, settings), "step by step": stepwise_update(spec, settings)}


def _training(updates_per_episode: float, steps: int, machine: Machine) -> Contenders:
    changes = _QMIX | {"learner.updates_per_episode": updates_per_episode, "steps": machine.steps(steps)}
    return {"demar": partial(training_rate, machine.settings(_SPREAD, changes))}


def _seeds(machine: Machine) -> Contenders:
    steps = 8_000 if machine.device == "cpu" else 400_000
    settings = vars(machine) | _QMIX | {"steps": steps, "evaluation.every": steps}
    return {"demar": partial(sweep_rate, _SPREAD, 10, settings)}


def _large_replay(machine: Machine) -> Contenders:
    usual = machine.settings(_SPREAD, _QMIX)
    episodes = usual.replay.capacity
    large = machine.settings(_SPREAD, _QMIX | {"replay.capacity": 10 * episodes})
    return {
        "demar": our_update(PARTICLE, large, episodes=10 * episodes),
        "usual replay": our_update(PARTICLE, usual, episodes=episodes),
    }


def _ensembles(machine: Machine) -> Contenders:
    spec, settings = (
        open_builtin(_ADVERSARY, {}).spec,
        machine.settings(_ADVERSARY, {"learner.optimizer": "adam"}),
    )
    return {
        "demar": our_update(spec, settings),
        "step by step": stepwise_update(spec, settings),
        "QMIX": our_update(spec, machine.settings(_ADVERSARY, _QMIX)),
    }


def _members(machine: Machine) -> Contenders:
    spec = open_builtin(_GRID, {}).spec
    together, alone = (machine.settings(_GRID, {"population.size": size}) for size in (4, 1))
    return {"demar": our_update(spec, together), "one, four times": our_update(spec, alone, ticks=4)}


def _bonuses(machine: Machine) -> Contenders:
    changes = _QMIX | {"population.size": 4}
    explorers, plain = (
        machine.settings(_SPREAD, changes | {"explore": name}) for name in ("population", "none")
    )
    return {"demar": our_update(BATTLE, explorers), "no bonuses": our_update(BATTLE, plain)}


def _cluster(machine: Machine) -> Contenders:
    settings = machine.settings(_BATTLE, {"method": "qmix", "steps": machine.steps(24_000)})
    return {"demar": partial(training_rate, settings, actors=2), "embedded": partial(training_rate, settings)}


def _start(machine: Machine) -> Contenders:
    return {"demar": partial(seconds_to_first_update, _SPREAD, machine.device, machine.fused)}


WORKLOADS = {
    "particle": Workload("QMIX update, 3 agents, 25 steps", "ms", partial(_qmix_update, PARTICLE)),
    "battle": Workload("QMIX update, 8 agents, 63 steps", "ms", partial(_qmix_update, BATTLE)),
    "training": Workload("simple_spread, 1 update per episode", "steps/s", partial(_training, 1, 6_400)),
    "light-training": Workload("simple_spread, 1 update per 8", "steps/s", partial(_training, 1 / 8, 32_000)),
    "seeds": Workload("A sweep of ten seeds of `training`", "steps/s", _seeds, most_rounds=1),
    "large-replay": Workload("Particle update from ten times the replay", "ms", _large_replay),
    "ensembles": Workload("DEMAR update, K = H = 10", "ms", _ensembles),
    "members": Workload("Update of four members on grid/pass", "ms", _members),
    "bonuses": Workload("Update of four explorers, 8 agents", "ms", _bonuses),
    "cluster": Workload("battle/3s5z with two actors", "steps/s", _cluster, most_rounds=3),
    "start": Workload("Command to first update", "s", _start, most_rounds=3),
}

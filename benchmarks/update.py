"""Times the learner's update, sampling included, against a step-by-step loop in the same process.

The contenders take turns in short rounds, so that a change in the machine's load meets them all.
"""

import argparse
from collections.abc import Callable
from time import perf_counter

import numpy as np
import torch
from stepwise import StepwiseLearner

from demar_core.episode import Episode
from demar_core.settings import Settings
from demar_core.task import Features, TaskSpec
from demar_learner.devices import open_device
from demar_learner.learner import Learner
from demar_networks.threads import cpu_threads

EPISODES = 256
"""In replay, over all members."""
ROUND_SECONDS = 0.3

Tick = Callable[[], None]


def workload(agents: int, inputs: int, state: int, actions: int, steps: int) -> TaskSpec:
    """`inputs` is the agent network's input size, with the one-hots of last action and identity."""
    return TaskSpec(agents, actions, Features(inputs - actions - agents), Features(state), steps)


def qmix(members: int = 1, explore: str = "none", **changes: float) -> Settings:
    learner = {"agent": "gru", "hidden": 64, "batch_size": 32, "td_lambda": 0.0, "optimizer": "adam"}
    learner |= {"mixers": 1, "mixer_subset": 1, "regularizer": 0.0} | changes
    sections = {"learner": learner, "population": {"size": members}, "replay": {"capacity": EPISODES}}
    return Settings.model_validate({"task": "benchmark", "explore": explore} | sections)


WORKLOADS = {"particle": workload(3, 21, 54, 5, 25), "battle": workload(8, 213, 192, 13, 63)}

_DEMAR = {"mixers": 10, "mixer_subset": 4, "regularizer": 0.05}
VARIANTS = {
    "DEMAR, H=10 N_H=4 K=1": qmix(**_DEMAR),
    "DEMAR, H=10 N_H=4 K=10 N_K=4": qmix(**_DEMAR, agent_nets=10, agent_subset=4),
    "QMIX, 4 members": qmix(members=4),
    "QMIX, 4 members with bonuses": qmix(members=4, explore="population"),
}


def random_episodes(spec: TaskSpec, count: int, members: int = 1) -> list[Episode]:
    """Full-length episodes of noise, which the members play in turn."""
    rng, steps = np.random.default_rng(0), spec.episode_steps
    episodes = []
    for number in range(count):
        actions = rng.integers(spec.actions, size=(steps + 1, spec.agents), dtype=np.int16)
        legal = rng.random((steps + 1, spec.agents, spec.actions)) < 0.7
        episodes.append(
            Episode(
                member=number % members,
                obs=rng.standard_normal((steps + 1, spec.agents, spec.observation.size), np.float32),
                state=rng.standard_normal((steps + 1, spec.state.size), np.float32),
                legal=legal | (actions[..., None] == np.arange(spec.actions)),
                actions=actions[:-1],
                rewards=rng.standard_normal(steps, np.float32),
                terminated=number % 3 == 0,
                outcome={},
            )
        )
    return episodes


def our_tick(spec: TaskSpec, settings: Settings, device: torch.device, fused: bool = True) -> Tick:
    learner = Learner(spec, settings.model_copy(update={"fused": fused}), device)
    learner.ingest(random_episodes(spec, EPISODES, settings.population.size))
    return learner.tick


def time_round(tick: Tick, device: torch.device) -> float:
    """Mean milliseconds per tick. The first tick, which meets a rival's data in the caches, is left out."""

    def clock() -> float:
        if device.type == "cuda":
            torch.cuda.synchronize(device)
        return perf_counter()

    tick()
    start, ticks = clock(), 0
    while perf_counter() - start < ROUND_SECONDS:
        tick()
        ticks += 1
    return 1000 * (clock() - start) / ticks


def race(ticks: list[Tick], rounds: int, device: torch.device) -> np.ndarray:
    """[contenders, rounds] milliseconds, after one round of warming up."""
    return np.array([[time_round(tick, device) for tick in ticks] for _ in range(1 + rounds)])[1:].T


def show(label: str, values: np.ndarray, unit: str) -> None:
    print(f"  {label:<32}{np.median(values):9.2f} {unit:<3} ({values.min():.2f} to {values.max():.2f})")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--threads", type=int, help="CPU threads for both sides (default: as in training)")
    parser.add_argument("--rounds", type=int, default=9, help="timed rounds per row (default: 9)")
    parser.add_argument("--device", default="cpu", help="cpu, cuda or cuda:N")
    parser.add_argument("--no-fused", dest="fused", action="store_false", help="as the setting fused=false")
    parser.add_argument("--workload", choices=WORKLOADS, help="only this one")
    parser.add_argument("--qmix-only", action="store_true", help="skip the ensembles and populations")
    args = parser.parse_args()
    device = open_device(args.device, args.fused)

    with cpu_threads(args.threads):
        print(f"PyTorch {torch.__version__}, device {device}, threads {torch.get_num_threads()}")
        print(f"Median and range of {args.rounds} rounds. A tick updates every member once.")
        for name in [args.workload] if args.workload else WORKLOADS:
            spec = WORKLOADS[name]
            baseline = StepwiseLearner(spec, qmix().learner, random_episodes(spec, EPISODES), device)
            stepwise, ours = race(
                [baseline.tick, our_tick(spec, qmix(), device, args.fused)], args.rounds, device
            )
            print(f"\n{name}")
            show("QMIX, step by step", stepwise, "ms")
            show("QMIX", ours, "ms")
            show("speed-up", stepwise / ours, "x")
            for label, settings in () if args.qmix_only else VARIANTS.items():
                show(
                    label, race([our_tick(spec, settings, device, args.fused)], args.rounds, device)[0], "ms"
                )


if __name__ == "__main__":
    main()

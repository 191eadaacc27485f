"""Times demar away from the sizes that it was tuned on. Each part prints a table.

python benchmarks/wide.py sizes|methods|interfaces|commands|long-run
"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import psutil

import demar
from demar.bench.updates import our_update, stepwise_update
from demar.resolve import resolve
from demar_coordinator.run_folder import RunFolder
from demar_core.task import Features, TaskSpec
from demar_envs.builtin import open_builtin
from demar_networks.threads import cpu_threads

QMIX = {"method": "qmix", "learner.td_lambda": 0}
SIZES = [  # agents, hidden, batch, steps
    (2, 512, 8, 10),
    (3, 512, 32, 25),
    (3, 300, 32, 25),
    (27, 100, 8, 40),
    (5, 50, 256, 10),
    (2, 32, 8, 1000),
]
METHODS = ["demar", "demar-auto", "vdn", "iql", "td3", "wcu", "s-qmix", "sm2", "sub-avg"]
FAMILIES = {  # with the steps of a run
    "mpe/simple_world": 8_000,
    "grid/secret_room": 48_000,
    "battle/8m_vs_9m": 8_000,
    "pettingzoo:mpe2.simple_spread_v4": 6_400,
    "gym:lbforaging:Foraging-8x8-2p-2f-v3": 16_000,
}


def ratios(theirs, ours, rounds=3):
    """The median and range of their time over ours, the two taking turns."""
    figures = [theirs() / ours() for _ in range(1 + rounds)][1:]
    return f"{median(figures):.2f} ({min(figures):.2f} to {max(figures):.2f})"


def sizes():
    for agents, hidden, batch, steps in SIZES:
        spec = TaskSpec(agents, 5 + agents, Features(10 + 6 * agents), Features(18 * agents), steps)
        settings = resolve("any", None, QMIX | {"learner": {"hidden": hidden, "batch_size": batch}})
        speed = ratios(stepwise_update(spec, settings), our_update(spec, settings))
        yield f"{agents}, {hidden}, {batch}, {steps}", speed


def methods():
    """Each method's update over QMIX's."""
    for task in ("mpe/simple_tag", "battle/5m_vs_6m"):
        spec = open_builtin(task, {}).spec
        qmix = our_update(spec, resolve(task, None, {"method": "qmix"}))
        for method in METHODS:
            yield task, method, ratios(our_update(spec, resolve(task, None, {"method": method})), qmix)


def command(*words):
    started = time.perf_counter()
    subprocess.run([sys.executable, "-m", "demar", *map(str, words)], check=True, capture_output=True)
    return time.perf_counter() - started


def rate(rows):
    return f"{(rows[-1]['step'] - rows[0]['step']) / (rows[-1]['seconds'] - rows[0]['seconds']):,.0f}"


def interfaces():
    """Steps a second after the first quarter: Python, the command, and the command with two actors."""
    for task, steps in FAMILIES.items():
        settings = {"steps": steps, "evaluation.every": steps // 4, "evaluation.episodes": 1}
        words = [f"{key}={json.dumps(value)}" for key, value in settings.items()]
        with tempfile.TemporaryDirectory() as home:
            rates = [rate(demar.train(task, out=Path(home, "python"), progress=False, **settings).metrics)]
            for name, options in (("command", []), ("cluster", ["--actors=2"])):
                command("train", task, "--out", Path(home, name), *words, *options)
                rates.append(rate(RunFolder(Path(home, name)).read_metrics()))
        yield task, *rates


def commands():
    """Seconds for a whole command, on a small run and on one with 27 agents and a width of 300."""
    large = ["battle/custom", "env.args.allies=27m", "env.args.enemies=30m"]
    for task in (["mpe/simple_spread"], [*large, "learner.hidden=300", "replay.capacity=100"]):
        with tempfile.TemporaryDirectory() as home:
            run = Path(home, "run")
            command("train", *task, "--out", run, "steps=100", "evaluation.episodes=1")
            calls = [["check", *task], ["evaluate", run], ["render", run], ["export", run]]
            calls.append(["report", run, "--out", Path(home, "report")])
            yield task[0], *(f"{words[0]} {command(*words):.1f}" for words in calls)


def long_run(steps=500_000):
    """Steps a second and resident MB in each tenth of a run that fills its replay ten times."""
    settings = [
        "learner.updates_per_episode=0.125",
        "replay.capacity=2000",
        f"evaluation.every={steps // 10}",
    ]
    with tempfile.TemporaryDirectory() as home:
        words = ["train", "mpe/simple_spread", "--out", home, f"steps={steps}", *settings]
        pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
        with psutil.Popen([sys.executable, "-m", "demar", *words], **pipes) as run:
            megabytes = [run.memory_info().rss >> 20 for line in run.stderr if line.startswith("step ")]
        rows = RunFolder(Path(home)).read_metrics()
    for tenth in range(1, len(rows)):
        yield tenth + 1, rate(rows[tenth - 1 : tenth + 1]), megabytes[tenth]


if __name__ == "__main__":
    parts = {
        part.__name__.replace("_", "-"): part for part in (sizes, methods, interfaces, commands, long_run)
    }
    with cpu_threads(None):
        for name in sys.argv[1:] or parts:
            for cells in parts[name]():
                print("|", " | ".join(map(str, cells)), "|", flush=True)

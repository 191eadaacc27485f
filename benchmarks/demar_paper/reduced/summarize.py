"""Adds the sweeps' ended runs to results.csv, a row each, and prints its tables.

python benchmarks/demar_paper/reduced/summarize.py [SWEEP_FOLDER ...]
"""

import csv
import sys
from collections import defaultdict
from pathlib import Path
from statistics import median

import numpy as np

from demar.intervals import mean_estimate
from demar.report.runs import read_runs

RESULTS = Path(__file__).with_name("results.csv")
FINAL_STEPS = 100_000
MEANS = ("return", "success", "q_tot", "q_estimate", "q_true", "sensitivity")
COLUMNS = ("task", "label", "seed", "device", "status", "out_of_range", *MEANS)


def row_of(run):
    """Means over the run's last steps, and whether its Q ever left the range of the rewards."""
    is_final = run.steps > run.last_step - FINAL_STEPS
    means = {name: f"{np.nanmean(run.metrics[name][is_final]):.4g}" for name in MEANS if name in run.metrics}
    left = run.status == "diverged" or np.nanmax(run.metrics["q_out_of_range"]) > 0
    device = run.settings.device.partition(":")[0]
    return (
        run.entry.model_dump() | {"device": device, "status": run.status, "out_of_range": int(left)} | means
    )


def update(folders):
    with RESULTS.open(newline="") as file:
        stored = list(csv.DictReader(file))
    new = [row_of(run) for run in read_runs(folders) if run.status in ("finished", "diverged")]
    by_run = {(row["task"], row["label"], int(row["seed"])): row for row in stored + new}
    rows = [by_run[key] for key in sorted(by_run)]
    with RESULTS.open("w", newline="") as file:
        writer = csv.DictWriter(file, COLUMNS, lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)
    return rows


def cells(runs):
    """The return's mean and 95% interval, and the medians of the rest."""
    mean, low, high = mean_estimate([float(run["return"]) for run in runs])
    interval = "" if low is None else f" ({low:.1f} to {high:.1f})"
    left = sum(int(run["out_of_range"]) for run in runs)
    columns = ([float(run[name]) for run in runs if run.get(name)] for name in MEANS[3:])
    medians = [f"{float(f'{median(values):.3g}'):,g}" if values else "" for values in columns]
    return [f"{mean:.1f}{interval}", f"{left} of {len(runs)}", *medians]


def main():
    groups = defaultdict(list)
    for row in update(map(Path, sys.argv[1:])):
        groups[row["task"], row["label"]].append(row)
    print(
        "| Task | Method | Return | Q out of range | Estimated Q | True Q | dQ_tot/dQ_i |\n"
        + "|---" * 7
        + "|"
    )
    for (task, label), runs in groups.items():
        print("|", " | ".join([f"`{task}`", label, *cells(runs)]), "|")


if __name__ == "__main__":
    main()

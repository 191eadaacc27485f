"""Run folders with chosen metrics, written without training, and a reader for their pages."""

import json
from html.parser import HTMLParser

import numpy as np

from demar.resolve import resolve
from demar_coordinator.run_folder import RunFolder


def write_run(path, rows, task="toy", label=None, failure=None, heat=None, **settings):
    """`failure` is an error and its step. A `label` makes it a sweep's entry."""
    folder, settings = RunFolder(path), resolve(task, None, settings)
    path.mkdir(parents=True)
    if label is not None:
        write_entry(path, label, task, settings.seed)
    folder.describe(settings)
    folder.checkpoint.save({"coordinator": {"heat": heat, "history": rows}}, {})
    folder.write_metrics(rows)
    if failure:
        folder.record_failure(*failure)
    return path


def write_entry(path, label, task, seed):
    path.mkdir(parents=True, exist_ok=True)
    (path / "entry.json").write_text(json.dumps({"label": label, "task": task, "seed": seed}))
    return path


def rows_of(returns, every=100, late=3, **columns):
    """Each evaluation comes `late` steps after it falls due."""
    columns = {"return": returns} | columns
    steps = every * np.arange(1, len(returns) + 1) + late
    return [
        {"step": int(step)} | {name: values[index] for name, values in columns.items()}
        for index, step in enumerate(steps)
    ]


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.addresses, self.images, self._pieces = set(), [], [], []
        self.feed(path.read_text(encoding="utf-8"))
        self.text, self.words = "".join(self._pieces), " ".join(" ".join(self._pieces).split())

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.addresses += [value for name, value in attrs if name in ("src", "href")]
        self.images += [value.removesuffix(" over steps") for name, value in attrs if name == "alt"]

    def handle_data(self, data):
        self._pieces.append(data)

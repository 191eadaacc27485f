"""Reports: one self-contained page about a run, made from its folder alone, and comparisons of many."""

from demar_coordinator.files import write_atomically
from demar_coordinator.run_folder import RunFolder


def write_report(folder: RunFolder) -> None:
    from demar.report.page import render_page  # matplotlib is slow to load

    write_atomically(folder.report, render_page(folder).encode(errors="replace"))

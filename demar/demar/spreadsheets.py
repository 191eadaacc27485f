"""Cells that are safe to open in a spreadsheet."""

from collections.abc import Iterable
from typing import Any

_FORMULA_STARTS = ("=", "+", "-", "@")


def as_text(cells: Iterable[Any]) -> list[Any]:
    """An apostrophe keeps a spreadsheet from running text as a formula."""
    return [
        f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(_FORMULA_STARTS) else cell
        for cell in cells
    ]

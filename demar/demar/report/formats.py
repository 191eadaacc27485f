"""Numbers and names as short text."""

import json
from collections.abc import Iterable
from math import isnan
from typing import Any

_SHARES = ("success", "selection")


def figure(value: float | None, name: str = "") -> str:
    """The value of the metric `name`."""
    if value is None:
        return "none"
    if name in _SHARES:
        return f"{value:.0%}"
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e7 or isinstance(value, int) else f"{value:.4g}"


def interval(low: float | None, high: float | None, name: str = "") -> str:
    return "" if low is None or isnan(low) else f"[{figure(low, name)} to {figure(high, name)}]"


def setting(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def distinct(names: Iterable[str]) -> list[str]:
    """Numbers the names that repeat an earlier one, case aside."""
    taken: dict[str, str] = {}
    for name in names:
        unique, number = name, 1
        while unique.lower() in taken:
            unique = f"{name}-{(number := number + 1)}"
        taken[unique.lower()] = unique
    return list(taken.values())


def tick_label(tick: float, _position: float) -> str:
    """Plain text, where matplotlib's own labels would go through its slow formula parser."""
    for unit, suffix in ((1e3, "k"), (1e6, "M")):
        if unit <= abs(tick) < 1000 * unit:
            return f"{tick / unit:g}{suffix}"
    return f"{tick:g}".replace("e+0", "e").replace("e+", "e").replace("e-0", "e-")

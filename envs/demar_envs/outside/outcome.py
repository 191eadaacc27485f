"""Reduces the `infos` of an episode's last step to numbers."""

import math
from collections import defaultdict
from collections.abc import Container, Hashable, Mapping
from contextlib import suppress
from statistics import fmean
from typing import Any

from demar_envs.outside.values import BadValue, numeric_array


def summarise_infos(infos: Mapping[Any, Any], agents: Container[Hashable]) -> dict[str, float]:
    """Average each finite scalar over those who report it. One report of `success` is enough."""
    reports = [info for key, info in infos.items() if key in agents and isinstance(info, Mapping)]
    reports.append({key: value for key, value in infos.items() if key not in agents})
    numbers = defaultdict(list)
    for report in reports:
        for key, value in report.items():
            with suppress(BadValue):
                if math.isfinite(number := float(numeric_array(value, ()))):
                    numbers[str(key)].append(number)
    return {key: float(any(seen)) if key == "success" else fmean(seen) for key, seen in numbers.items()}

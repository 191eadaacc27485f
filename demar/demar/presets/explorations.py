"""The presets of the exploration methods."""

from demar.presets.base import Preset

_SHARED_SUCCESSES: Preset = {"replay.success_share": 0.25}
_UNIFORM: Preset = {"population.uniform_share": 1.0}

EXPLORATIONS: dict[str, Preset] = {
    "population": _SHARED_SUCCESSES | {"population.size": 4},
    **dict.fromkeys(("count", "rnd", "same", "eiti", "emc", "cds", "cmae"), _SHARED_SUCCESSES),
    # The weight is that of the count baseline in CMAE's code.
    "raw-count": {"population.count_weight": 0.05, "population.centre": False, "population.fade": False},
    "dvd": _SHARED_SUCCESSES | _UNIFORM | {"population.size": 5},
    "erl": _SHARED_SUCCESSES | _UNIFORM | {"population.size": 11},  # one learns, and ten evolve
}

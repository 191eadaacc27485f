"""The presets of the exploration methods."""

from demar.presets.base import Preset

EXPLORATIONS: dict[str, Preset] = {
    "population": {"population.size": 4, "replay.success_share": 0.25},
    "count": {"replay.success_share": 0.25},
}

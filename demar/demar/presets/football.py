"""The preset of the football tasks."""

from demar.presets.base import Preset

FOOTBALL: Preset = {"explore": "population"}

"""Exploration bonuses, and the statistics of collected steps that they are computed from."""

from demar_learner.exploration.exploration import Exploration
from demar_learner.exploration.workshop import Workshop

__all__ = ["Exploration", "Workshop"]

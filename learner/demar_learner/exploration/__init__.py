"""Exploration bonuses, and the statistics of collected steps that they are computed from."""

from demar_learner.exploration.bonus import Exploration

__all__ = ["Exploration"]

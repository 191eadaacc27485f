"""Count tables. They have a folder of their own, so that other edits do not recompile their kernels."""

from demar_learner.exploration.counting.tally import Tally

__all__ = ["Tally"]

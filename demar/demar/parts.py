"""The types that your own agent network, mixer, target rule, loss term or bonus works with."""

from demar_core.errors import PartError
from demar_learner.part_inputs import Choice, Mix, Outlook, Situation, Steps, Update
from demar_networks.agents import greedy
from demar_networks.building import Sizes

__all__ = ["Choice", "Mix", "Outlook", "PartError", "Situation", "Sizes", "Steps", "Update", "greedy"]

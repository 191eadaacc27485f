"""What presets are made of."""

from typing import Any

Preset = dict[str, Any]


def ensembles(mixers: tuple[int, int], agent_nets: tuple[int, int], regularizer: float) -> Preset:
    """DEMAR's five numbers; each pair is an ensemble and its subset."""
    return {
        "learner.mixers": mixers[0],
        "learner.mixer_subset": mixers[1],
        "learner.agent_nets": agent_nets[0],
        "learner.agent_subset": agent_nets[1],
        "learner.regularizer": regularizer,
    }

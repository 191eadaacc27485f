"""The networks and parts that a run's settings call for."""

from typing import NamedTuple

import torch

from demar_core.settings import LearnerSettings, Settings
from demar_core.task import TaskSpec
from demar_learner.mixers import Mixer
from demar_learner.mixers.linear import LinearMixer, QattenMixer
from demar_learner.mixers.own import OwnMixer
from demar_learner.mixers.plain import NoMixer, VdnMixer
from demar_learner.mixers.qmix import QmixMixer
from demar_networks.agents import AgentNetwork
from demar_networks.building import sizes_of
from demar_networks.inputs import Encoder
from demar_networks.kernels import Kernels
from demar_networks.parameters import AnyLayout
from demar_networks.part import Part


class Composition(NamedTuple):
    agent: AgentNetwork
    state_encoder: Encoder
    mixer: Mixer
    parts: dict[str, Part]
    """The user's own, by the name of their setting."""
    ensembles: dict[str, tuple[AnyLayout, int]]
    """What a member's row holds: K agent networks, H mixers, then one of each other part."""


def compose(spec: TaskSpec, settings: Settings, kernels: Kernels, device: torch.device) -> Composition:
    learner, sizes = settings.learner, sizes_of(spec, settings)
    agent = AgentNetwork(spec, settings, kernels, device)
    parts = {
        name: agent.own.part if name == "agent" and agent.own else Part(part, sizes, settings.seed, device)
        for name, part in learner.parts().items()
    }
    mixer = _mixer(spec, sizes.state, learner, kernels, parts)
    ensembles = {"agent": (agent.layout, learner.agent_nets), "mixer": (mixer.layout, learner.mixers)}
    ensembles |= {name: (part.layout, 1) for name, part in parts.items() if name not in ensembles}
    encoder = Encoder(spec.state, settings.env.normalize_observations, device)
    return Composition(agent, encoder, mixer, parts, ensembles)


def _mixer(
    spec: TaskSpec, state_inputs: int, learner: LearnerSettings, kernels: Kernels, parts: dict[str, Part]
) -> Mixer:
    match learner.mixer:
        case "qmix":
            return QmixMixer(spec.agents, state_inputs, learner, kernels)
        case "qatten":
            return QattenMixer(spec, state_inputs, learner, kernels)
        case "linear":
            return LinearMixer(spec.agents, state_inputs, learner, kernels)
        case "vdn":
            return VdnMixer()
        case "none":
            return NoMixer()
    return OwnMixer(parts["mixer"], needs_norms=learner.regularizer > 0)

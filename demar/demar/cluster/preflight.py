"""A learner for a cluster, or the reason why these settings cannot run as one."""

from demar_core.errors import SettingsError
from demar_core.settings import Settings
from demar_core.task import TaskSpec
from demar_learner.devices import open_device
from demar_learner.footprint import check_memory
from demar_learner.learner import Learner
from demar_proto.access import MAX_MESSAGE_BYTES

_LARGEST_WEIGHTS = MAX_MESSAGE_BYTES // 2 - (1 << 20)  # orders may hold the newest and an evaluation's


def cluster_learner(spec: TaskSpec, settings: Settings) -> Learner:
    device = open_device(settings.device, settings.fused)
    check_memory(spec, settings, device)
    learner = Learner(spec, settings, device)
    if (size := sum(values.nbytes for values in vars(learner.weights()).values())) > _LARGEST_WEIGHTS:
        raise SettingsError(
            f"The agent networks take {size >> 20} MiB; a cluster's limit is {_LARGEST_WEIGHTS >> 20} MiB. "
            "Lower learner.hidden, learner.agent_nets or population.size, or train embedded."
        )
    return learner

"""Every member's agent networks and mixers, their target copies, and the update of them all."""

import numpy as np
import torch
from torch import Tensor

from demar_core.arrays import Array, State
from demar_core.errors import DivergedError
from demar_core.settings import Settings
from demar_core.task import TaskSpec
from demar_learner.batch import Batch, step_mean
from demar_learner.losses import demar_loss
from demar_learner.mixers import Mixer, QmixMixer, VdnMixer
from demar_learner.optimizer import Optimizer
from demar_learner.sampling import draw_subsets
from demar_learner.targets import double_q_values, lambda_returns, max_min_values
from demar_networks.agents import AgentNetwork
from demar_networks.inputs import Encoder
from demar_networks.kernels import Kernels
from demar_networks.parameters import split


def value_networks(
    spec: TaskSpec, settings: Settings, kernels: Kernels, device: torch.device
) -> tuple[AgentNetwork, Encoder, Mixer]:
    """The agent network, the state's encoder and the mixer that the settings call for."""
    encoder = Encoder(spec.state, settings.env.normalize_observations, device)
    mixer: Mixer = VdnMixer()
    if settings.learner.mixer == "qmix":
        mixer = QmixMixer(spec.agents, encoder.size + encoder.hot_size, settings.learner, kernels)
    return AgentNetwork(spec, settings, kernels, device), encoder, mixer


class Values:
    """A member's parameters are one row: its K agent networks, then its H mixers."""

    def __init__(
        self,
        spec: TaskSpec,
        settings: Settings,
        kernels: Kernels,
        device: torch.device,
        rng: np.random.Generator,
    ) -> None:
        self._settings = learner = settings.learner
        self._rng, self._device, members = rng, device, settings.population.size
        self.agent, self.state_encoder, self.mixer = value_networks(spec, settings, kernels, device)
        self.ensembles = ((self.agent.layout, learner.agent_nets), (self.mixer.layout, learner.mixers))

        initial = [
            layout.initial(members, copies, rng).reshape(members, -1) for layout, copies in self.ensembles
        ]
        self.weights = torch.tensor(np.concatenate(initial, 1), device=device)
        self.target = self.weights.clone()
        self.optimizer = Optimizer(
            self.weights, learner.optimizer, learner.learning_rate, learner.max_grad_norm
        )
        self.agent_layers, self.mixer_layers = self.optimizer.trainable(self.ensembles)
        self._targets = split(self.target, self.ensembles)
        self._members = torch.arange(members, device=device)[:, None]

    def loss(
        self, batch: Batch, rewards: Tensor, agent_subset: Array, mixer_subset: Array
    ) -> tuple[Tensor, Tensor]:
        """Each member's loss and mean Q_tot, [M]. The subsets are [M, N_K] and [M, N_H]."""
        settings = self._settings
        inputs = self.agent.inputs(batch["obs"], batch.last_actions)
        state = self.state_encoder(batch["state"])
        q = self.agent(self.agent_layers, inputs, batch.sequences)[0].mean(1)
        taken = q.gather(3, batch["actions"].clamp(min=0).long()[..., None])[..., 0]
        q_tot, weight_norms = self.mixer(self.mixer_layers, taken, state)

        with torch.no_grad():
            agents, mixers = (
                layout.layers(ensemble[self._members, torch.as_tensor(subset, device=self._device)])
                for (layout, _), ensemble, subset in zip(
                    self.ensembles, self._targets, (agent_subset, mixer_subset), strict=True
                )
            )
            q_target = self.agent(agents, inputs, batch.sequences)[0]
            if settings.double_q:
                best = double_q_values(q, q_target, batch["legal"])
            else:
                best = max_min_values(q_target, batch["legal"])
            values = self.mixer(mixers, best, state)[0].amin(1)
            longest = int(batch.sequences.lengths.max())
            targets = lambda_returns(
                rewards, values, batch["terminal"], batch.is_step, settings.gamma, settings.td_lambda, longest
            )
            mean_q_tot = step_mean(q_tot.mean(1), batch.is_step)
        return demar_loss(q_tot, targets, weight_norms, batch.is_step, settings.regularizer), mean_q_tot

    def update(self, batch: Batch, rewards: Tensor, active: Array) -> tuple[Array, Array]:
        """One optimiser step for each `active` [M] member. Returns the losses and mean Q_tot, [M]."""
        settings, members = self._settings, len(active)
        loss, q_tot = self.loss(
            batch,
            rewards,
            draw_subsets(members, settings.agent_nets, settings.agent_subset, self._rng),
            draw_subsets(members, settings.mixers, settings.mixer_subset, self._rng),
        )
        norms = self.optimizer.differentiate(loss.sum())
        figures = torch.stack([loss.detach(), q_tot, norms]).cpu().numpy()
        if not np.isfinite(figures).all():
            raise DivergedError("The loss or its gradient is not finite.")
        self.optimizer.step(figures[2], active)
        for member in np.flatnonzero(active & (self.optimizer.steps % settings.target_period == 0)):
            self.target[member] = self.weights[member]
        return figures[0], figures[1]

    def state(self) -> State:
        return {"online": self.optimizer.state(), "target": self.target.cpu().numpy()}

    def restore(self, state: State) -> None:
        self.optimizer.restore(state["online"])
        self.target.copy_(torch.from_numpy(state["target"]))

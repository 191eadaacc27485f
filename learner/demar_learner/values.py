"""Every member's agent networks and mixers, their target copies, and the update of them all."""

from contextlib import nullcontext

import numpy as np
import torch
from torch import Tensor

from demar_core.arrays import Array, State
from demar_core.errors import DivergedError, PartError, RunFolderError
from demar_core.settings import Settings
from demar_core.task import TaskSpec
from demar_core.user_code import failing_as
from demar_learner.batch import Batch, step_mean
from demar_learner.composition import compose
from demar_learner.launching import Given
from demar_learner.losses import blended, demar_loss
from demar_learner.optimizer import Optimizer
from demar_learner.own_bonus import OwnBonus
from demar_learner.own_terms import Forward, outlooks, rule_values, term_losses
from demar_learner.part_inputs import Outlook
from demar_learner.past_mixers import PastMixers
from demar_learner.readings import Readings, RedrawnReadings, SensorReadings, draw_noise_keys
from demar_learner.sampling import draw_subsets
from demar_learner.steering import Steering
from demar_learner.target_rules import RULES, Prospect
from demar_learner.targets import lambda_returns, target_choice
from demar_networks.agents import ensemble_mean
from demar_networks.kernels import Kernels
from demar_networks.noise import noise_for
from demar_networks.parameters import split


def checked(figures: Tensor) -> Array:
    """What `Values.update` gave, or sums of it, on the host."""
    values = figures.cpu().numpy()
    if not np.isfinite(values).all():
        raise DivergedError("The loss or its gradient is not finite.")
    return values


class Values:
    """A member's parameters are one row: its K agent networks, its H mixers, then a user's other parts."""

    def __init__(
        self,
        spec: TaskSpec,
        settings: Settings,
        kernels: Kernels,
        device: torch.device,
        rng: np.random.Generator,
    ) -> None:
        self._settings = learner = settings.learner
        self._rng, members = rng, settings.population.size
        self.agent, self.state_encoder, self.mixer, self.parts, ensembles = compose(
            spec, settings, kernels, device
        )
        self.ensembles = tuple(ensembles.values())

        initial = [
            layout.initial(members, copies, rng).reshape(members, -1) for layout, copies in self.ensembles
        ]
        self.weights = torch.tensor(np.concatenate(initial, 1), device=device)
        self.target = self.weights.clone()
        self.optimizer = Optimizer(
            self.weights, learner.optimizer, learner.learning_rate, learner.max_grad_norm
        )
        self._layers = dict(zip(ensembles, self.optimizer.trainable(self.ensembles), strict=True))
        self.agent_layers, self.mixer_layers = self._layers["agent"], self._layers["mixer"]
        self._targets = split(self.target, self.ensembles)
        keeps_past = learner.target_rule == "sub-avg"
        self.past = PastMixers(self._targets[1], learner.past_mixers) if keeps_past else None
        self.steering = Steering(learner, members) if learner.adaptive else None
        self._members = torch.arange(members, device=device)[:, None]
        self.noise = noise_for(spec, settings, device)
        encoders = self.agent.encoder, self.state_encoder
        bonus = self.parts.get("bonus")
        self.bonus = OwnBonus(bonus, self._layers["bonus"], *encoders) if bonus else None

    def readings(self, batch: Batch, noise_keys: Tensor | None) -> Readings:
        if self.noise is None:
            return Readings(batch, self.agent, self.state_encoder)
        if noise_keys is None:
            return SensorReadings(batch, self.agent, self.state_encoder, self.noise)
        return RedrawnReadings(batch, self.agent, self.state_encoder, self.noise, noise_keys)

    def loss(
        self,
        batch: Batch,
        rewards: Tensor,
        agent_subset: Tensor,
        mixer_subset: Tensor,
        noise_keys: Tensor | None = None,
        regularizer: Tensor | None = None,
    ) -> tuple[Tensor, Tensor]:
        """Each member's loss and mean Q_tot, [M]. The subsets are [M, N_K] and [M, N_H]."""
        settings = self._settings
        readings = self.readings(batch, noise_keys)
        before, after = readings.before, readings.after
        q = ensemble_mean(self.agent(self.agent_layers, readings.online_inputs, batch.sequences)[0])
        q_tot, weight_norms = self.mixer(self.mixer_layers, q, batch["actions"].clamp(min=0).long(), before)

        with torch.no_grad():
            values, ahead = self._next_values(batch, readings, q, agent_subset, mixer_subset)
            targets = lambda_returns(
                rewards[:, None],
                values,
                batch["terminal"][:, None],
                batch.is_step[:, None],
                settings.gamma,
                settings.td_lambda,
                batch.sequences.longest,
            )
            mean_q_tot = step_mean(ensemble_mean(q_tot), batch.is_step)

        estimates = blended(q_tot, settings.wcu_weight)
        penalty = settings.regularizer if regularizer is None else regularizer
        loss = demar_loss(estimates, targets, weight_norms, batch.is_step, settings.td_weight, penalty)
        if settings.loss_term:
            forward = Forward(
                self.mixer, self.mixer_layers, settings.gamma, rewards, q, q_tot, targets[:, 0], ahead
            )
            term, layers = self.parts["loss_term"], self._layers["loss_term"]
            loss = loss + term_losses(term, layers, batch, before, after, forward)
        if self.bonus and self.bonus.learns:
            loss = loss + self.bonus.loss(batch, *readings.clean_scenes)
        return loss, mean_q_tot

    def _next_values(
        self, batch: Batch, readings: Readings, q: Tensor, agent_subset: Tensor, mixer_subset: Tensor
    ) -> tuple[Tensor, list[Outlook]]:
        """The target value of each row, [M, 1, R] or each agent's [M, N, R]; and what users' parts see."""
        settings, after, legal = self._settings, readings.after, batch["legal"]
        agents, mixers = (
            layout.layers(ensemble[self._members, subset])
            for (layout, _), ensemble, subset in zip(
                self.ensembles, self._targets, (agent_subset, mixer_subset), strict=False
            )
        )
        q_target = self.agent(agents, readings.target_inputs, batch.sequences)[0]
        ahead, own_rule = [], self.parts.get("target_rule")
        if own_rule or settings.loss_term:
            ahead = outlooks(self.mixer, self.mixer_layers, mixers, q, q_target, after)
        if own_rule:
            return rule_values(own_rule, self._layers["target_rule"], after, ahead)[:, None], ahead

        least, actions = target_choice(q, q_target, legal, settings.double_q)
        past = self.past.copies[self._members, mixer_subset].transpose(1, 2) if self.past else None
        prospect = Prospect(after, legal, q, least, actions, self.mixer, self.mixer_layers, mixers, past)
        values = RULES[settings.target_rule](prospect, settings)
        is_final = settings.mixer == "none" or values.shape[1] == 1
        return values if is_final else values.amin(1, keepdim=True), ahead

    def plan(self, active: Array) -> Given:
        """The host's half of one optimiser step for each `active` [M] member: what `update` takes."""
        settings, members = self._settings, len(active)
        rates = self.optimizer.count_step(active)
        is_due = active & (self.optimizer.steps % settings.target_period == 0)
        mixer_subset = self.steering.mixer_subsets if self.steering else settings.mixer_subset
        plan: Given = {
            "agent_subset": draw_subsets(members, settings.agent_nets, settings.agent_subset, self._rng),
            "mixer_subset": draw_subsets(members, settings.mixers, mixer_subset, self._rng),
            "rates": rates,
            "target_rate": is_due.astype(np.float32)[:, None],
        }
        if self.noise and self.noise.redraws:
            plan["noise_keys"] = draw_noise_keys(members, self._rng)
        if self.steering:
            plan["regularizer"] = self.steering.regularizers.astype(np.float32)[:, None, None]
        if self.past:
            plan["past_rates"] = self.past.plan(is_due, self.optimizer.steps // settings.target_period)
        return plan

    def update(
        self,
        batch: Batch,
        rewards: Tensor,
        *,
        agent_subset: Tensor,
        mixer_subset: Tensor,
        rates: Tensor,
        target_rate: Tensor,
        noise_keys: Tensor | None = None,
        regularizer: Tensor | None = None,
        past_rates: Tensor | None = None,
        penalty: Tensor | None = None,
        check: bool = True,
    ) -> Tensor:
        """[3, M] losses, mean Q_tot and gradient norms. Without `check`, the caller must see to them.

        A `penalty` is minimised too, in units of the members' mean loss.
        """
        loss, q_tot = self.loss(batch, rewards, agent_subset, mixer_subset, noise_keys, regularizer)
        total = loss.sum() if penalty is None else loss.sum() + penalty * loss.detach().mean()
        own = " and ".join(str(part.setting) for part in self.parts.values())
        with failing_as(PartError, f"Differentiating {own}") if own else nullcontext():
            norms = self.optimizer.differentiate(total)
        figures = torch.stack([loss.detach(), q_tot, norms])
        if check:
            checked(figures)
        self.optimizer.step(norms, rates)
        self.target.lerp_(self.weights, target_rate)  # exact, since the rate is 0 or 1
        if self.past and past_rates is not None:
            self.past.keep(past_rates)
        return figures

    def _part_shapes(self) -> State:
        return {name: str(part.layout.shapes) for name, part in self.parts.items()}

    def state(self) -> State:
        state = {"online": self.optimizer.state(), "target": self.target.cpu().numpy()}
        if self.past:
            state["past_mixers"] = self.past.copies.cpu().numpy()
        if self.steering:
            state["steering"] = self.steering.state()
        return state | {"parts": self._part_shapes()} if self.parts else state

    def restore(self, state: State) -> None:
        for name, shapes in self._part_shapes().items():
            if shapes != state.get("parts", {}).get(name):
                raise RunFolderError(
                    f"The parameters or buffers of {self.parts[name].setting} have changed since the run "
                    "was saved. Put the code back as it was, or choose another --out."
                )
        self.optimizer.restore(state["online"])
        self.target.copy_(torch.from_numpy(state["target"]))
        if self.past:
            self.past.restore(state["past_mixers"])
        if self.steering:
            self.steering.restore(state["steering"])

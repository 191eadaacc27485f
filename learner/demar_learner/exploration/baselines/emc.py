"""The curiosity of EMC (Zheng et al., 2021): how badly each agent's Q-values can be predicted."""

import numpy as np
import torch
from torch import Tensor

from demar_core.arrays import Array, State
from demar_core.episode import Episode
from demar_core.settings import EnvSettings, LearnerSettings
from demar_learner.batch import Batch, step_mean, successor
from demar_learner.exploration.source import Source
from demar_learner.exploration.workshop import Workshop
from demar_learner.launching import Given
from demar_learner.optimizer import Optimizer
from demar_learner.values import Values

_SOFT_RATE, _TARGET_SCALE = 0.005, 10.0
_KEPT = ("hidden", "dueling", "last_action", "gamma", "td_lambda", "optimizer", "learning_rate")


def prediction_error(predicted: Tensor, q: Tensor) -> Tensor:
    """[M, R] the mean over agents of the distance between `predicted` and 10 `q`, both [M, R, N, A]."""
    return (predicted - _TARGET_SCALE * q).square().sum(3).add(1e-12).sqrt().mean(2)


class Curiosity(Source):
    """A VDN team learns from task rewards alone, and a predictor follows that team's soft target."""

    def __init__(self, shop: Workshop) -> None:
        learner, team = shop.settings.learner, shop.values.agent
        plain = LearnerSettings(
            agent="gru" if team.recurrent else "mlp",
            mixer="vdn",
            mixers=1,
            mixer_subset=1,
            regularizer=0,
            **{name: getattr(learner, name) for name in _KEPT},
        )
        env = EnvSettings(normalize_observations=shop.settings.env.normalize_observations)
        settings = shop.settings.model_copy(update={"learner": plain, "env": env})
        self._vdn = vdn = Values(shop.spec, settings, shop.kernels, shop.device, shop.rng)
        vdn.agent.encoder.shift, vdn.agent.encoder.scale = team.encoder.shift, team.encoder.scale

        layout = vdn.agent.layout
        weights = torch.tensor(layout.initial(len(vdn.weights), 1, shop.rng)[:, 0], device=shop.device)
        self._optimizer = Optimizer(weights, plain.optimizer, plain.learning_rate, plain.max_grad_norm)
        (self._predictor,) = self._optimizer.trainable([(layout, 1)])
        self._soft_target = layout.layers(vdn.target[:, None])

    def record(self, episode: Episode, columns: dict[str, Array]) -> dict[str, Array]:
        return {}

    def _errors(self, batch: Batch) -> Tensor:
        """[M, R] after each step."""
        agent = self._vdn.agent
        inputs = agent.inputs(batch["obs"], batch.last_actions)
        with torch.no_grad():
            q = agent(self._soft_target, inputs, batch.sequences)[0][:, 0]
        return successor(prediction_error(agent(self._predictor, inputs, batch.sequences)[0][:, 0], q))

    @torch.no_grad()
    def bonus(self, batch: Batch) -> Tensor:
        return self._errors(batch)

    def plan(self, active: Array) -> Given:
        soft = {"target_rate": (_SOFT_RATE * active).astype(np.float32)[:, None]}
        return self._vdn.plan(active) | soft | {"predictor_rates": self._optimizer.count_step(active)}

    def update(self, batch: Batch, task_rewards: Tensor, given: dict[str, Tensor]) -> None:
        rates, loss = given.pop("predictor_rates"), step_mean(self._errors(batch), batch.is_step).sum()
        self._optimizer.step(self._optimizer.differentiate(loss), rates)
        self._vdn.update(batch, task_rewards, check=False, **given)  # a fault shows in the next bonus

    def state(self) -> State:
        return {"vdn": self._vdn.state(), "predictor": self._optimizer.state()}

    def restore(self, state: State) -> None:
        self._vdn.restore(state["vdn"])
        self._optimizer.restore(state["predictor"])

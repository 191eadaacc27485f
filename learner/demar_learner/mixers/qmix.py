"""QMIX's mixer (Rashid et al., 2018): a monotonic two-layer network whose weights come from the state."""

from torch import Tensor

from demar_core.settings import LearnerSettings
from demar_learner.mixers import chosen, gains
from demar_learner.scenes import Scene
from demar_networks.kernels import Kernels
from demar_networks.parameters import Layers, Layout

_ELU_FLOOR = -30.0  # ELU is -1 from here down, and exponentials that underflow are slow


class QmixMixer:
    def __init__(self, agents: int, state_inputs: int, settings: LearnerSettings, kernels: Kernels) -> None:
        width, hyper = settings.mixer_width, settings.hypernet_width
        self._kernels, self._hidden_sizes = kernels, [hyper, hyper, width]
        self.layout = Layout(
            {
                "hidden": (state_inputs, sum(self._hidden_sizes)),  # of w1, w2 and b2, as one product
                "w1": (hyper, agents * width),
                "b1": (state_inputs, width),
                "w2": (hyper, width),
                "b2": (width, 1),
            }
        )

    def __call__(self, layers: Layers, q: Tensor, actions: Tensor, scene: Scene) -> tuple[Tensor, Tensor]:
        return self._kernels.mix(chosen(q, actions), *self._generate(layers, scene))

    def deviations(self, layers: Layers, q: Tensor, actions: Tensor, scene: Scene) -> Tensor:
        """The weights are generated once, and a deviation changes one term of each unit's input."""
        # Rows go last, so that every operation runs along them.
        w1, b1, w2, b2 = (generated.mT.contiguous() for generated in self._generate(layers, scene))
        w1, w2 = w1.abs_().unflatten(2, (q.shape[2], -1)), w2.abs_()
        kept = (chosen(q, actions).mT.contiguous()[:, None, :, None] * w1).sum(2).add_(b1)
        gain = gains(q, actions)
        total = (b2 - w2.sum(2, keepdim=True))[:, :, None].repeat(1, 1, *q.shape[2:], 1)
        starts, weights = (values.movedim(2, 0)[:, :, :, None, None] for values in (kept, w2))
        slopes = w1.movedim(3, 0)[..., None, :]
        if q.device.type != "cpu":
            return total.add_(_elu_plus_one(starts.addcmul(slopes, gain)).mul_(weights).sum(0))
        for start, slope, weight in zip(starts, slopes, weights, strict=True):  # each unit fits the cache
            total.addcmul_(_elu_plus_one(start.addcmul(slope, gain)), weight)
        return total

    def _generate(self, layers: Layers, scene: Scene) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """w1, b1, w2 and b2, each [M, H, R, ·] and still signed."""
        linear, dense, hot = self._kernels.linear, scene.state.dense[:, None], scene.state.hot
        hidden = linear(dense, layers["hidden"], relu=True, hot=hot)
        for_w1, for_w2, for_b2 = hidden.split_with_sizes(self._hidden_sizes, 3)
        return (
            linear(for_w1, layers["w1"]),
            linear(dense, layers["b1"], hot=hot),
            linear(for_w2, layers["w2"]),
            linear(for_b2, layers["b2"]),
        )


def _elu_plus_one(x: Tensor) -> Tensor:
    """Uses `x` up. On a CPU this is twice as fast as PyTorch's ELU."""
    return x.clamp(_ELU_FLOOR, 0).exp_().add_(x.relu_())

"""The settings of a whole run, and its smaller sections."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from demar_core.parsing import Real, Section, Whole
from demar_core.settings.exploration import Explore, PopulationSettings
from demar_core.settings.learner import LearnerSettings
from demar_core.settings.values import Arguments, Count, Positive, Share, Weight


class EnvSettings(Section):
    args: Arguments = Field(default={})
    """Arguments of the environment, each given as `env.args.NAME`."""
    max_steps: Count | None = None
    """Cut episodes short after this many steps."""
    timeout_is_terminal: bool = False
    """Treat an episode that is cut short as ended, where otherwise its last value bootstraps."""
    reward_free: bool = False
    """Train on bonuses alone. Returns and successes are still reported."""
    discrete_states: bool | None = None
    """Whether states repeat exactly, so that visits can be counted. Unset, the spaces decide."""
    normalize_observations: bool = False
    """Standardise real-valued observations and states by their running mean and deviation."""
    normalize_rewards: bool = False
    """Divide rewards by their running root mean square."""
    noise: Literal["none", "uniform", "gaussian"] = "none"
    """The DEMAR paper's [noise](methods.md#noise) on each feature of observations and states."""
    noise_scale: Positive = 0.02
    """Uniform noise lies between 0 and this. For Gaussian noise, it is both the mean and the deviation."""
    noise_form: Literal["sensor", "redrawn", "accumulated"] = "sensor"
    """Whether noise is drawn once, drawn in each forward pass, or also adds up on the state."""
    workers: Annotated[Whole, Field(ge=0, le=4096)] = 16
    """The most processes in which an actor runs a simulator that is not built in. 0 uses the actor's own."""
    deadline: Annotated[Real, Field(gt=0, le=86_400)] = 60.0
    """Seconds that such a simulator may take to start, reset or step before it is replaced."""
    python: str | None = None
    """The interpreter of those processes. Unset, it is demar's own."""

    @property
    def task_weight(self) -> float:
        """What the task's own rewards count for in training."""
        return 0.0 if self.reward_free else 1.0

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.python and not self.workers:
            raise ValueError("env.python needs processes of its own, but env.workers=0")
        for name in ("noise_scale", "noise_form"):
            if self.noise == "none" and getattr(self, name) != EnvSettings.model_fields[name].default:
                raise ValueError(f"env.{name} has no effect unless env.noise is uniform or gaussian")
        return self


class ActorSettings(Section):
    envs: Annotated[Count, Field(le=4096)] = 8
    """Episodes played side by side."""
    epsilon_start: Share = 1.0
    """Each agent's chance of a random action at the start."""
    epsilon_end: Share = 0.05
    """That chance from `epsilon_steps` on."""
    epsilon_steps: Count = 50_000
    """Steps over which epsilon falls linearly."""


class ReplaySettings(Section):
    capacity: Count = 5000
    """Recent episodes that each member keeps."""
    warmup: Count = 32
    """Episodes that a member collects before its first update."""
    successes: Count = 64
    """Recent successful episodes of any member that are kept for all."""
    success_share: Share = 0.0
    """Share of each batch drawn from those successes. Most exploration methods make it 0.25."""
    max_lag: Count = 256
    """Episodes that a cluster's actors may be ahead of the learner, counting those in play."""
    max_bytes: Annotated[Whole, Field(ge=1 << 20)] = 1 << 30
    """Bytes of episodes that a cluster keeps in Redis. At half of this, the learner saves a checkpoint."""
    redis_url: str | None = Field(default=None, exclude=True, repr=False)
    """The Redis that `--actors` uses instead of starting one. Never stored: it may hold a password."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.warmup > self.capacity:
            raise ValueError(
                f"replay.warmup={self.warmup} is above replay.capacity={self.capacity}, "
                "so training would never start"
            )
        return self


class EvaluationSettings(Section):
    every: Count = 10_000
    """Steps between evaluations."""
    episodes: Count = 32
    """Greedy episodes that each member plays in one."""
    stop_after: Count | None = None
    """End the run early, once every evaluation episode has succeeded for this many steps."""


class CheckpointSettings(Section):
    every_seconds: Weight = 30.0
    """Seconds between checkpoints."""
    snapshots: Annotated[Whole, Field(ge=0)] = 10
    """Evenly spaced evaluations whose weights are kept, beside those of the best one."""


class TrackingSettings(Section):
    tensorboard: bool = False
    """Also write metrics for TensorBoard, to `tensorboard/` in the run folder."""
    wandb: str | None = None
    """Also send settings and metrics to this Weights & Biases project."""


class Settings(Section):
    task: str
    """What to train on."""
    method: Literal[
        "demar", "demar-auto", "qmix", "vdn", "iql", "td3", "wcu", "s-qmix", "sm2", "sub-avg", "pymarl2"
    ] = "demar"
    """The [value method](methods.md)."""
    explore: Explore = "none"
    """The [exploration method](exploration.md)."""
    steps: Count = 500_000
    """Environment steps to collect, over all members. The last round of episodes is played out."""
    seed: Annotated[Whole, Field(ge=0, lt=2**63)] = 0
    """Decides everything random."""
    device: str = "cpu"
    """Where the learner runs: `cpu`, `cuda` or `cuda:N`."""
    fused: bool = False
    """On a GPU, use [Triton kernels in CUDA graphs](gpu.md) in place of ordinary PyTorch."""
    threads: Count | None = None
    """CPU threads. Unset, it is PyTorch's choice, up to 8."""
    env: EnvSettings = EnvSettings()
    actor: ActorSettings = ActorSettings()
    population: PopulationSettings = PopulationSettings()
    learner: LearnerSettings = LearnerSettings()
    replay: ReplaySettings = ReplaySettings()
    evaluation: EvaluationSettings = EvaluationSettings()
    checkpoint: CheckpointSettings = CheckpointSettings()
    tracking: TrackingSettings = TrackingSettings()

    @model_validator(mode="after")
    def _check(self) -> Self:
        self.population.check_for(self.explore)
        if self.explore == "erl" and ("agent" in self.learner.parts() or not self.learner.share_agents):
            raise ValueError("--explore erl crosses the layers of a built-in network that all agents share.")
        return self

    def of_trained_members(self) -> Self:
        """As the learner's updates see them. Under `erl`, one member learns from the episodes of all."""
        if self.explore != "erl":
            return self
        return self.model_copy(update={"population": self.population.model_copy(update={"size": 1})})

    def experiment(self) -> dict[str, Any]:
        """The settings that may not change on resume, by dotted key."""
        return dotted(self.plain(exclude=MAY_CHANGE_ON_RESUME))


MAY_CHANGE_ON_RESUME: dict[str, Any] = {
    **dict.fromkeys(("steps", "device", "fused", "threads", "evaluation", "checkpoint", "tracking"), True),
    "env": {"workers", "deadline", "python"},
    "replay": {"max_lag", "max_bytes"},
}


def dotted(values: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    """Nested settings as one level of dotted keys."""
    flat: dict[str, Any] = {}
    for name, value in values.items():
        flat |= dotted(value, f"{prefix}{name}.") if isinstance(value, dict) else {f"{prefix}{name}": value}
    return flat

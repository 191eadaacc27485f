"""Every setting of a run, typed. Defaults here suit an unknown task; presets adjust them per task."""

import json
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from demar_core.parsing import Real, Section, Whole
from demar_core.parts import PartSetting, names_a_part, part_or


def _refuse_nan(constant: str) -> None:
    if constant == "NaN":  # it would differ from itself on resume
        raise ValueError("should hold no NaN. Use null for a missing value")


def _can_be_stored(args: dict[str, Any]) -> dict[str, Any]:
    try:
        text = json.dumps(args)
    except (TypeError, ValueError):
        raise ValueError("should hold only numbers, text, booleans, lists and dicts") from None
    json.loads(text, parse_constant=_refuse_nan)
    return args


Count = Annotated[Whole, Field(ge=1)]
Width = Annotated[Whole, Field(ge=1, le=4096)]
Copies = Annotated[Whole, Field(ge=1, le=128)]
Share = Annotated[Real, Field(ge=0, le=1)]
Positive = Annotated[Real, Field(gt=0)]
Weight = Annotated[Real, Field(ge=0)]
Arguments = Annotated[dict[str, Any], AfterValidator(_can_be_stored)]
OwnPart = Annotated[str, part_or()]

PARTS = ("agent", "mixer", "target_rule", "loss_term", "bonus")
"""The learner's settings that can name a user's code."""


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


class PopulationSettings(Section):
    size: Copies = 1
    """Teams trained side by side (M). `--explore population` makes it 4."""
    state_weight: Weight = 0.001
    """Weight of the member-aware state bonus (w1)."""
    policy_weight: Weight = 0.0003
    """Weight of the bonus for actions that past policies seldom took (w2)."""
    count_weight: Weight = 0.003
    """Weight of the bonus of `--explore count`."""
    fade: bool = False
    """Scale a member's bonuses by its recent share of failed episodes, so that they end once it succeeds."""
    history: Count = 10
    """Recent episodes by which a member is judged (L)."""
    temperature: Positive = 1.0
    """Softmax temperature of member selection."""
    uniform_share: Share = 0.2
    """Share of the selection probability that is spread evenly."""


class LearnerSettings(Section):
    agent: Annotated[str, part_or("gru", "mlp")] = "gru"
    """The agent network: `gru`, the feed-forward `mlp`, or your own as `FILE.py:NAME`."""
    agent_args: Arguments = Field(default={})
    """Arguments of your own agent network, each given as `learner.agent_args.NAME`."""
    hidden: Width = 64
    """Width of a built-in agent network."""
    dueling: bool = False
    """Split a built-in network's Q-values into a state value and advantages."""
    last_action: bool = True
    """Give each agent its previous action as an input."""
    agent_nets: Copies = 1
    """Agent networks per member (K)."""
    agent_subset: Copies = 1
    """Target agent networks drawn for each update's minimum (N_K)."""
    mixer: Annotated[str, part_or("qmix", "qatten", "linear", "vdn", "none")] = "qmix"
    """Makes the team's value: `qmix`, `qatten`, `linear`, `vdn`, `none`, or your own as `FILE.py:NAME`."""
    mixer_args: Arguments = Field(default={})
    """Arguments of your own mixer."""
    mixer_width: Width = 32
    """Width of the QMIX mixing layer, of Qatten's keys, and of the network that generates a mixer's bias."""
    hypernet_width: Width = 64
    """Width of the networks that generate a mixer's weights."""
    attention_heads: Copies = 4
    """Heads of the Qatten mixer."""
    mixers: Copies = 3
    """Mixers per member (H)."""
    mixer_subset: Copies = 2
    """Target mixers drawn for each update's minimum (N_H)."""
    regularizer: Weight = 0.002
    """Weight of the L1 penalty on the generated mixing weights (alpha)."""
    gamma: Share = 0.99
    """Discount per step."""
    td_lambda: Share = 0.6
    """The lambda of TD(lambda) targets; 0 gives one-step targets."""
    double_q: bool = True
    """Choose next actions with the online networks; otherwise with the target networks' minimum."""
    target_rule: Annotated[str, part_or("softmax", "mellowmax", "sub-avg")] | None = None
    """Replaces the greedy value of the next state: `softmax`, `mellowmax`, `sub-avg`, or `FILE.py:NAME`."""
    target_rule_args: Arguments = Field(default={})
    """Arguments of your own target rule."""
    softmax_beta: Weight = 5.0
    """Inverse temperature of the `softmax` rule (S-QMIX)."""
    mellowmax_alpha: Weight = 1.0
    """Inverse temperature with which the `mellowmax` rule (SM2) weighs actions."""
    mellowmax_omega: Positive = 0.5
    """That rule's other parameter. The larger it is, the nearer the result is to the maximum."""
    past_mixers: Copies = 3
    """Latest copies of each target mixer that the `sub-avg` rule averages over (J)."""
    wcu_weight: Annotated[Real, Field(gt=0, le=1)] = 1.0
    """A mixer's share in its own TD error (w). The rest is the other mixers' mean, as in WCU."""
    loss_term: OwnPart | None = None
    """Your own term, which is added to the loss, as `FILE.py:NAME`."""
    loss_term_args: Arguments = Field(default={})
    """Its arguments."""
    td_weight: Weight = 1.0
    """Weight of the squared TD error. At 0, `loss_term` replaces it."""
    bonus: OwnPart | None = None
    """Your own bonus, which is added to those of `--explore`, as `FILE.py:NAME`."""
    bonus_args: Arguments = Field(default={})
    """Its arguments."""
    reward_scale: Positive = 1.0
    """Multiplies rewards and bonuses in training. Reported values stay in the task's units."""
    optimizer: Literal["adam", "rmsprop"] = "adam"
    """The optimiser."""
    learning_rate: Positive = 1e-3
    """Its step size."""
    max_grad_norm: Positive = 10.0
    """Each member's gradient is clipped to this norm."""
    batch_size: Annotated[Count, Field(le=65_536)] = 32
    """Episodes, or windows of them, in one member's update."""
    window: Count = 32
    """The most steps that a feed-forward agent takes from each sampled episode."""
    updates_per_episode: Positive = 1.0
    """Updates, over all members, for each collected episode."""
    target_period: Count = 200
    """A member's updates between copies to its target networks."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        for subset, ensemble in (("agent_subset", "agent_nets"), ("mixer_subset", "mixers")):
            if getattr(self, subset) > getattr(self, ensemble):
                raise ValueError(
                    f"learner.{subset}={getattr(self, subset)} is larger than its ensemble, "
                    f"learner.{ensemble}={getattr(self, ensemble)}"
                )
        self._check_mixer()
        for name in PARTS:
            if getattr(self, f"{name}_args") and name not in self.parts():
                raise ValueError(f"learner.{name}_args has no effect unless learner.{name} is FILE.py:NAME")
        if not (self.td_weight or self.loss_term):
            raise ValueError("learner.td_weight=0 leaves nothing to learn without a learner.loss_term")
        return self

    def _check_mixer(self) -> None:
        method = {"vdn": "vdn", "none": "iql"}.get(self.mixer)
        if method and (self.mixers > 1 or self.regularizer > 0):
            raise ValueError(
                f"learner.mixer={self.mixer} has no weights to copy or regularise: use --method {method}, "
                "or set learner.mixers=1 learner.mixer_subset=1 learner.regularizer=0"
            )
        if method and self.target_rule == "sub-avg":
            raise ValueError(
                f"learner.target_rule=sub-avg averages over a mixer's past weights, and "
                f"learner.mixer={self.mixer} has none"
            )
        if self.mixer == "none" and (self.loss_term or self.target_rule not in (None, "mellowmax")):
            name = "loss_term" if self.loss_term else "target_rule"
            raise ValueError(
                f"learner.{name}={getattr(self, name)} needs the team's value, and learner.mixer=none "
                "(--method iql) has none. Choose a mixer, such as vdn"
            )
        if self.wcu_weight < 1 and self.mixers < 2:
            raise ValueError(f"learner.wcu_weight={self.wcu_weight} needs learner.mixers of 2 or more")

    def parts(self) -> dict[str, PartSetting]:
        """The user's own parts, by the name of their setting."""
        return {
            name: PartSetting(f"learner.{name}", getattr(self, name), getattr(self, f"{name}_args"))
            for name in PARTS
            if names_a_part(getattr(self, name) or "")
        }


class ReplaySettings(Section):
    capacity: Count = 5000
    """Recent episodes that each member keeps."""
    warmup: Count = 32
    """Episodes that a member collects before its first update."""
    successes: Count = 64
    """Recent successful episodes of any member that are kept for all."""
    success_share: Share = 0.0
    """Share of each batch drawn from those successes. `--explore population` and `count` make it 0.25."""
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
    method: Literal["demar", "qmix", "vdn", "iql", "td3", "wcu", "s-qmix", "sm2", "sub-avg", "pymarl2"] = (
        "demar"
    )
    """The [value method](methods.md)."""
    explore: Literal["population", "count", "none"] = "none"
    """The exploration method."""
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

"""The settings under `learner.`."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from demar_core.parsing import Real, Section
from demar_core.parts import PartSetting, names_a_part, part_or
from demar_core.settings.values import Arguments, Copies, Count, Positive, Share, Weight, Width

OwnPart = Annotated[str, part_or()]

PARTS = ("agent", "mixer", "target_rule", "loss_term", "bonus")
"""The learner's settings that can name a user's code."""

ENTITY_AGENTS = ("asn", "updet", "atm")
"""The agent networks that read an observation unit by unit."""


class LearnerSettings(Section):
    agent: Annotated[str, part_or("gru", "mlp", *ENTITY_AGENTS)] = "gru"
    """The [agent network](agents.md): `gru`, `mlp`, `asn`, `updet`, `atm`, or your own as `FILE.py:NAME`."""
    agent_args: Arguments = Field(default={})
    """Arguments of your own agent network, each given as `learner.agent_args.NAME`."""
    share_agents: bool = True
    """Agents share their network. Otherwise each has a `gru` or `mlp` of its own."""
    hidden: Width = 64
    """Width of a built-in agent network. `asn` and `updet` are half as wide."""
    dueling: bool = False
    """Split the Q-values of `gru` or `mlp` into a state value and advantages."""
    last_action: bool = True
    """Give each agent its previous action as an input. `updet` never reads it."""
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
    adaptive: bool = False
    """Let the run [steer](methods.md#demar-auto) `regularizer` and `mixer_subset`, from the values given."""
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
        self._check_agent()
        self._check_mixer()
        for name in PARTS:
            if getattr(self, f"{name}_args") and name not in self.parts():
                raise ValueError(f"learner.{name}_args has no effect unless learner.{name} is FILE.py:NAME")
        if not (self.td_weight or self.loss_term):
            raise ValueError("learner.td_weight=0 leaves nothing to learn without a learner.loss_term")
        return self

    def _check_agent(self) -> None:
        if not self.share_agents and self.agent not in ("gru", "mlp"):
            raise ValueError(
                f"learner.share_agents=false needs learner.agent=gru or mlp. All agents share {self.agent}"
            )
        if self.agent in ENTITY_AGENTS and self.hidden % 4:
            raise ValueError(
                f"learner.hidden={self.hidden} should be a multiple of 4 for learner.agent={self.agent}"
            )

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

    @property
    def reads_last_action(self) -> bool:
        return self.last_action and self.agent != "updet"

    def parts(self) -> dict[str, PartSetting]:
        """The user's own parts, by the name of their setting."""
        return {
            name: PartSetting(f"learner.{name}", getattr(self, name), getattr(self, f"{name}_args"))
            for name in PARTS
            if names_a_part(getattr(self, name) or "")
        }

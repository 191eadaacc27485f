"""The settings of the exploration methods."""

from demar_core.parsing import Section
from demar_core.settings.values import Copies, Count, Positive, Share, Weight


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

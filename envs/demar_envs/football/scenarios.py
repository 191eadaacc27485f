"""Where everyone starts. The pitch spans x from -1 to 1 and y from -0.42 to 0.42, and we attack x = 1."""

from typing import NamedTuple


class Player(NamedTuple):
    """Each side gives places as it sees them, with its own goal at x = -1."""

    role: str
    x: float
    y: float


class Scenario(NamedTuple):
    ball: tuple[float, float]
    helpers: tuple[Player, ...]
    """Our players that the engine runs. Nobody observes them."""
    agents: tuple[Player, ...]
    opponents: tuple[Player, ...]
    seen: tuple[int, ...]
    """The opponents in observations and states."""


_KEEPER = Player("GK", -1.0, 0.0)
_COUNTERATTACK_BALL = (0.26, -0.11)
_COUNTERATTACKERS = (
    Player("CM", 0.5, -0.3161),
    Player("LM", 0.25, -0.1),
    Player("RM", 0.25, 0.1),
    Player("CF", 0.35, 0.316102),
)

SCENARIOS = {
    "academy_3_vs_1_with_keeper": Scenario(
        ball=(0.62, 0.0),
        helpers=(_KEEPER,),
        agents=(Player("CM", 0.6, 0.0), Player("CM", 0.7, 0.2), Player("CM", 0.7, -0.2)),
        opponents=(_KEEPER, Player("CB", -0.75, 0.0)),
        seen=(0, 1),
    ),
    "academy_counterattack_easy": Scenario(
        ball=_COUNTERATTACK_BALL,
        helpers=(
            _KEEPER,
            Player("LB", -0.672, -0.19576),
            Player("CB", -0.75, -0.06356),
            Player("CB", -0.75, 0.063559),
            Player("RB", -0.672, 0.19576),
            Player("CM", -0.434, -0.10568),
            Player("CM", -0.434, 0.10568),
        ),
        agents=_COUNTERATTACKERS,
        opponents=(
            _KEEPER,
            Player("LB", 0.128, -0.19576),
            Player("CB", 0.4, -0.06356),
            Player("CB", -0.4, 0.063559),
            Player("RB", 0.128, -0.19576),
            Player("CM", 0.365, -0.10568),
            Player("CM", 0.282, 0.0),
            Player("CM", 0.365, 0.10568),
            Player("LM", 0.54, -0.3161),
            Player("RM", 0.51, 0.0),
            Player("CF", 0.54, 0.316102),
        ),
        seen=(0, 3),  # the two between the ball and the goal
    ),
    # As in CDS (Li et al., 2021), without the players whom the engine's own scenario leaves behind the ball.
    "academy_counterattack_hard": Scenario(
        ball=_COUNTERATTACK_BALL,
        helpers=(_KEEPER,),
        agents=_COUNTERATTACKERS,
        opponents=(_KEEPER, Player("CB", -0.4, -0.06356), Player("CB", -0.4, 0.063559)),
        seen=(0, 1, 2),
    ),
}

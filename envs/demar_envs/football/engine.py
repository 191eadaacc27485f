"""Drives gfootball's compiled engine.

Its Gym layer is left out: that copies every player's details several times a step, keeps a trace for videos,
and takes its seeds from the global `random`.
"""

import importlib
import sys
from collections.abc import Iterable, Sequence
from types import ModuleType
from typing import Any

import numpy as np

from demar_core.arrays import Array
from demar_core.errors import TaskError
from demar_envs.football.features import Scene
from demar_envs.football.scenarios import Player, Scenario

ACTIONS = (
    "idle",
    *("left", "top_left", "top", "top_right", "right", "bottom_right", "bottom", "bottom_left"),
    *("long_pass", "high_pass", "short_pass", "shot"),
    *("sprint", "release_direction", "release_sprint", "sliding", "dribble", "release_dribble"),
)
"""gfootball's default set, in its order."""

_NOBODY = -1

_idle_games: list[Any] = []
"""A game is slow to load and never frees its memory, so closed ones are used again."""


def _load_library() -> ModuleType:
    try:
        return importlib.import_module("gfootball_engine")
    except ImportError as error:
        fault = "has no gfootball" if error.name == "gfootball_engine" else f"cannot load gfootball ({error})"
        raise TaskError(
            f"{sys.executable} {fault}. Run `make football` in demar's repository, "
            "then add env.python=.venv-football/bin/python. See docs/football.md."
        ) from error


class Engine:
    """One match at a time, never rendered."""

    def __init__(self, scenario: Scenario) -> None:
        self._library = _load_library()
        self._scenario = scenario
        self._actions = [getattr(self._library.e_BackendAction, name) for name in ACTIONS]
        self._info: Any = None
        self._possessors: set[int] = set()
        self._before_whistle = True
        if _idle_games:
            self._game = _idle_games.pop()
        else:
            self._game = self._library.GameEnv()
            self._game.start_game()

    def kick_off(self, seed: int) -> None:
        """`seed` is below 2**32."""
        self._game.reset(self._configuration(seed), False)
        self._advance_to_play()
        self._possessors.clear()
        self._before_whistle = True

    def play(self, actions: Sequence[int]) -> None:
        for slot, action in enumerate(actions):
            self._game.perform_action(self._actions[action], True, slot)
        if self._before_whistle:  # the engine shows the start one tick early, and is then out of play again
            self._advance_to_play()
            self._before_whistle = False
        else:
            self._advance()
        self._possessors.add(self._info.ball_owned_team)

    @property
    def scored(self) -> bool:
        return self._info.left_goals > 0

    @property
    def stopped(self) -> bool:
        """After a goal or a foul, or with the ball out."""
        return not self._info.is_in_play

    @property
    def turnover(self) -> bool:
        """Whether the ball has gone from one side to the other. It starts with neither."""
        return len(self._possessors - {_NOBODY}) > 1

    def scene(self) -> Scene:
        info, scenario = self._info, self._scenario
        ours, theirs, first = info.left_team, info.right_team, len(scenario.helpers)
        ball = (info.ball_position, info.ball_direction)
        return Scene(
            _rows(ours[first + agent] for agent in range(len(scenario.agents))),
            _rows(theirs[opponent] for opponent in scenario.seen),
            np.array([vector[axis] for vector in ball for axis in range(3)]),
        )

    def teams(self) -> tuple[Array, Array]:
        """[players, 4] for each side, with the players that a scene leaves out."""
        return _rows(self._info.left_team), _rows(self._info.right_team)

    def controlled_players(self) -> list[int]:
        """The player of our side that each agent's action moves."""
        controllers = self._info.left_controllers
        return [controllers[slot].controlled_player for slot in range(len(self._scenario.agents))]

    def close(self) -> None:
        if self._game is not None:
            _idle_games.append(self._game)
            self._game = None

    def _advance(self) -> None:
        self._game.step()
        self._info = self._game.get_info()  # at once: it describes whichever game in the process ran last

    def _advance_to_play(self) -> None:
        self._advance()
        while self.stopped:
            self._advance()

    def _configuration(self, seed: int) -> Any:
        """Made for each match, because the engine rescales the ball's place in it."""
        scenario, config = self._scenario, self._library.ScenarioConfig.make()
        config.game_engine_random_seed = seed
        config.reverse_team_processing = bool(seed % 2)
        config.offsides = False
        config.left_agents = len(scenario.agents)
        config.ball_position[0], config.ball_position[1] = scenario.ball
        # With a controllable player to spare, the engine would pass the agents from one player to another.
        config.left_team.extend(self._entry(player, controllable=False) for player in scenario.helpers)
        config.left_team.extend(self._entry(player) for player in scenario.agents)
        config.right_team.extend(self._entry(player) for player in scenario.opponents)
        return config

    def _entry(self, player: Player, controllable: bool = True) -> Any:
        role, lazy = getattr(self._library.e_PlayerRole, f"e_PlayerRole_{player.role}"), False
        return self._library.FormationEntry(player.x, player.y, role, lazy, controllable)


def _rows(players: Iterable[Any]) -> Array:
    vectors = [(player.position, player.direction) for player in players]
    return np.array([(place[0], place[1], movement[0], movement[1]) for place, movement in vectors])

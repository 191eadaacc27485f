"""One game of StarCraft II, behind PyMARL's environment methods and without SMAC's surprises."""

from collections.abc import Callable, Sequence
from copy import deepcopy
from typing import Any

import numpy as np

from demar_core.errors import TaskError
from demar_core.user_code import failing_as
from demar_envs.starcraft.chance import seeded_globals, share_generator
from demar_envs.starcraft.installation import check_game
from demar_envs.starcraft.layout import entity_layout


class Battle:
    """The game starts at the first reset."""

    def __init__(self, constructor: Callable[..., Any], arguments: dict[str, Any], sparse: bool) -> None:
        with failing_as(TaskError, "Making the StarCraft II environment from env.args"):
            self._env = constructor(**arguments)
            self._distributions = list(getattr(self._env, "env_key_to_distribution_map", {}).values())
            for distribution in deepcopy(self._distributions):
                distribution.generate()  # a trial, since a faulty one would look like a crash at every reset
        self._game = getattr(self._env, "env", self._env)  # SMACv2's wrapper passes reads on, but no writes
        self._sparse = sparse
        self._launched = False
        self._rng = np.random.default_rng(arguments["seed"])
        self.entities = entity_layout(self._game)

    def get_env_info(self) -> dict[str, Any]:
        return self._env.get_env_info()

    def reset(self, seed: int | None = None) -> None:
        """`seed` decides SMACv2's teams and starts. The game's own chance is seeded once, at its launch."""
        if not self._launched:
            check_game(self._game.map_name, self._game.game_version)
        if seed is not None:
            self._rng = np.random.default_rng(seed)
        share_generator(self._distributions, self._rng)
        with seeded_globals(self._rng):
            self._env.reset()  # its result is None after SMACv2 has retried a spawn
        self._raise_if_relaunched()
        self._launched = True
        # Until an episode has ended, SMAC launches another game at every reset.
        self._game._episode_count = max(1, self._game._episode_count)
        self._game.max_reward = self._return_of_a_win()

    def step(self, actions: Sequence[int]) -> tuple[float, bool, dict[str, Any]]:
        reward, done, info = self._env.step(actions)
        self._raise_if_relaunched()
        return float(info["battle_won"] if self._sparse else reward), done, info

    def get_obs(self) -> Any:
        with seeded_globals(self._rng):  # under `prob_obs_enemy`, chance decides who sees an enemy
            return self._env.get_obs()

    def get_state(self) -> Any:
        return self._env.get_state()

    def get_avail_actions(self) -> Any:
        return self._env.get_avail_actions()

    def close(self) -> None:
        self._env.close()

    def _raise_if_relaunched(self) -> None:
        """SMAC hides a crash: a step looks like an ending, and a reset shows the last episode's units."""
        if self._game.force_restarts:
            raise ConnectionError("StarCraft II crashed or closed its connection")

    def _return_of_a_win(self) -> float:
        """The divisor of rewards. SMACv2 keeps the first episode's, which differs from game to game."""
        game = self._game
        enemies = game.enemies.values()
        return game.reward_win + sum(game.reward_death_value + e.health_max + e.shield_max for e in enemies)

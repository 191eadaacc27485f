"""Stands in for smac, smacv2 and pysc2, with the habits of theirs that an adapter has to undo.

All agents can always attack all enemies, for 50 damage. Enemies never fight back, but an agent that walks
north dies. Observations and states have the real sizes, and show only the draws of the last reset.
"""

import os
import random
import sys
from pathlib import Path
from types import ModuleType, SimpleNamespace

import numpy as np

STOP, NORTH, FIRST_ATTACK = 1, 2, 6
TOUGHNESS = {"marine": 45, "stalker": 160, "zealot": 150, "colossus": 350}
"""Health and shield together. Other kinds have 100."""
MAPS = {
    # allies, enemies, time limit, the Protoss sides, bits for the kind, the type of map
    "3m": (3, ["marine"] * 3, 60, (0, 0), 0, "marines"),
    "2s3z": (5, ["stalker"] * 2 + ["zealot"] * 3, 120, (1, 1), 2, "stalkers_and_zealots"),
    "6h_vs_8z": (6, ["zealot"] * 8, 150, (0, 1), 0, "hydralisks"),
    "home_made": (2, ["marine"] * 2, 9, (0, 0), 2, "home_made"),
}


class Game:
    """`StarCraft2Env`. A test sets `crashes` to make the next step or reset meet a dead game."""

    def __init__(
        self,
        map_name="8m",
        seed=None,
        difficulty="7",
        game_version=None,
        step_mul=8,
        continuing_episode=False,
        heuristic_ai=False,
        reward_sparse=False,
        reward_scale=True,
        reward_win=200,
        reward_death_value=10,
        obs_all_health=True,
        obs_pathing_grid=False,
        obs_own_pos=False,
        use_unit_ranges=False,
        capability_config={},  # noqa: B006
    ):
        vars(self).update({name: value for name, value in locals().items() if name != "self"})
        if capability_config:
            race, teams = map_name.removeprefix("10gen_"), capability_config["team_gen"]
            shields = (int(race == "protoss"),) * 2
            params = (teams["n_units"], [None] * teams["n_enemies"], 200, shields, 3, f"{race}_gen")
        else:
            params = MAPS[map_name]
        self.n_agents, self.team, self.episode_limit, shields, self.unit_type_bits, self.map_type = params
        self.n_enemies, (self.shield_bits_ally, self.shield_bits_enemy) = len(self.team), shields
        self.max_reward = reward_win + reward_death_value * self.n_enemies
        self._episode_count = self.force_restarts = self.launches = self.running = 0
        self.crashes, self.draws = False, [0.0]

    def get_env_info(self):
        allies, enemies, actions = self.n_agents, self.n_enemies, FIRST_ATTACK + self.n_enemies
        ally, enemy = (self.unit_type_bits + bit for bit in (self.shield_bits_ally, self.shield_bits_enemy))
        obs = 4 + enemies * (5 + enemy) + (allies - 1) * (5 + ally) + 1 + ally + 2 * self.obs_own_pos
        obs += 8 * self.obs_pathing_grid
        if not self.obs_all_health:
            obs -= enemies * (1 + self.shield_bits_enemy) + (allies - 1) * (1 + self.shield_bits_ally)
        state = allies * (4 + ally + actions + ("attack" in self.capability_config)) + enemies * (3 + enemy)
        sizes = {"n_agents": allies, "n_actions": actions, "obs_shape": obs, "state_shape": state}
        return sizes | {"episode_limit": self.episode_limit}

    def reset(self):
        if self._episode_count == 0:
            self._launch()
        if self._relaunched():
            return self.get_obs(), self.get_state()  # of the episode before
        self.steps, self.alive = 0, [True] * self.n_agents
        self.health = [TOUGHNESS.get(kind, 100) for kind in self.team]
        self.enemies = {
            index: SimpleNamespace(health_max=health - 5, shield_max=5)
            for index, health in enumerate(self.health)
        }
        if self._episode_count == 0:
            self.max_reward += sum(self.health)
        return self.get_obs(), self.get_state()

    def step(self, actions):
        assert all(legal[action] for legal, action in zip(self.get_avail_actions(), actions, strict=True))
        if self._relaunched():
            return 0, True, {}
        self.steps += 1
        health, dead = sum(self.health), self.health.count(0)
        for agent, action in enumerate(actions):
            self.alive[agent] &= action != NORTH
            if action >= FIRST_ATTACK:
                self.health[action - FIRST_ATTACK] = max(0, self.health[action - FIRST_ATTACK] - 50)
        won, lost = not any(self.health), not any(self.alive)
        info = {
            "battle_won": won,
            "dead_allies": self.alive.count(False),
            "dead_enemies": self.health.count(0),
        }
        reward = health - sum(self.health) + self.reward_death_value * (info["dead_enemies"] - dead)
        reward = won - lost if self.reward_sparse else reward + self.reward_win * won
        timed_out = not (won or lost) and self.steps >= self.episode_limit
        if timed_out and self.continuing_episode:
            info["episode_limit"] = True
        done = won or lost or timed_out
        self._episode_count += done
        return reward * 20 / self.max_reward if self.reward_scale else reward, done, info

    def get_obs(self):
        sighting = random.random() + np.random.rand()  # noqa: NPY002
        return [np.full(self.get_env_info()["obs_shape"], sighting, np.float32)] * self.n_agents

    def get_state(self):
        return np.resize(np.float32(self.draws), self.get_env_info()["state_shape"])

    def get_avail_actions(self):
        targets = [int(health > 0) for health in self.health]
        return [[0, 1, 1, 1, 1, 1, *targets] if up else [1] + [0] * (5 + len(targets)) for up in self.alive]

    def close(self):
        self.running = max(0, self.running - 1)

    def _launch(self):
        if self.difficulty not in list("123456789A"):
            raise KeyError(self.difficulty)
        game = _find_game(self.game_version)
        self.launches, self.running = self.launches + 1, self.running + 1
        game.map_data(_find_map(self.map_name).path)

    def _relaunched(self):
        crashed, self.crashes = self.crashes, False
        if crashed:
            self.close()
            self._launch()
            self.force_restarts += 1
        return crashed


class Teams:
    def __init__(self, config):
        self.config, self.rng = config, np.random.default_rng()

    def generate(self):
        kinds, weights, count = (self.config[key] for key in ("unit_types", "weights", "n_enemies"))
        team = list(self.rng.choice(kinds, count, p=weights))
        random.shuffle(team)
        return team


class Places:
    """Nests others like itself. The one in the middle has no generator of its own."""

    def __init__(self, depth=2):
        self.inner = Places(depth - 1) if depth else None
        if depth != 1:
            self.rng = np.random.default_rng()

    def generate(self):
        own = [self.rng.random()] if hasattr(self, "rng") else []
        return own + (self.inner.generate() if self.inner else [])


class Wrapper:
    """`StarCraftCapabilityEnvWrapper`. Every reset returns None, as if a spawn had been retried."""

    def __init__(self, **kwargs):
        config = kwargs["capability_config"]
        for capability in config.values():
            if isinstance(capability, dict):
                capability.update(n_units=config["n_units"], n_enemies=config["n_enemies"])
        self.env_key_to_distribution_map = {
            "team_gen": Teams(config["team_gen"]),
            "start_positions": Places(),
        }
        self.env = Game(**kwargs)

    def reset(self):
        self.env.team, places = (each.generate() for each in self.env_key_to_distribution_map.values())
        self.env.draws = places + [len(kind) for kind in self.env.team]
        self.env.reset()

    def __getattr__(self, name):
        return getattr(self.env, name)


def _find_game(version=None):
    folder = Path(os.environ.get("SC2PATH", "/no/such/StarCraftII"))
    list((folder / "Versions").iterdir())
    if version not in (None, "4.10.0"):
        raise ValueError(f"Unknown game version: {version}. Known versions: ['4.10.0', 'latest'].")

    def map_data(path):
        if not (folder / "Maps" / path).exists():
            raise ValueError(f"No map {path}")

    return SimpleNamespace(data_dir=str(folder), map_data=map_data)


def _find_map(name):
    if "smac.env" in sys.modules and "smacv2.env" in sys.modules:
        raise RuntimeError("Duplicate map found: 3m")
    return SimpleNamespace(path=f"SMAC_Maps/{'32x32_flat' if name.startswith('10gen_') else name}.SC2Map")


def modules(package):
    """What importing `smac` or `smacv2` adds to `sys.modules`."""
    contents = {
        package: {},
        f"{package}.env": {"StarCraft2Env": Game, "StarCraftCapabilityEnvWrapper": Wrapper},
        f"{package}.env.starcraft2.maps.smac_maps": {"get_smac_map_registry": lambda: MAPS},
        "pysc2.run_configs": {"get": _find_game},
        "pysc2.maps": {"get": _find_map},
    }
    made = {name: ModuleType(name) for name in contents}
    for name, module in made.items():
        vars(module).update(contents[name])
    return made


def install_game(folder):
    (folder / "Versions").mkdir(parents=True)
    (folder / "Maps/SMAC_Maps").mkdir(parents=True)
    for name in ("32x32_flat", *MAPS):
        (folder / f"Maps/SMAC_Maps/{name}.SC2Map").touch()
    return folder

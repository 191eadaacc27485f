"""Checks the battle simulator: its sizes, the returns of three scripts, and its speed on one core."""

import argparse
from collections.abc import Callable
from time import process_time

import numpy as np

from demar_core.arrays import Array
from demar_core.task import Frame
from demar_envs.battle.args import BattleArgs
from demar_envs.battle.env import BattleEnv
from demar_envs.battle.layout import FIRST_ATTACK, FIRST_MOVE, NO_OP, STOP
from demar_envs.battle.maps import MAPS

SMAC_SIZES = {
    "3m": (3, 30, 48, 9, 60),
    "2s3z": (5, 80, 120, 11, 120),
    "3s5z": (8, 128, 216, 14, 150),
    "3s_vs_4z": (3, 42, 61, 10, 200),
    "5m_vs_6m": (5, 55, 98, 12, 70),
    "8m_vs_9m": (8, 85, 179, 15, 120),
    "10m_vs_11m": (10, 105, 243, 17, 150),
    "6h_vs_8z": (6, 78, 140, 14, 150),
}
"""Agents, observation, state, actions and time limit, from oxwhirl/smac@d6aab33."""

REFERENCE = {
    "3m": (2.0, 8.7, 8.9),
    "2s3z": (4.4, 16.7, 10.4),
    "3s5z": (4.2, 14.9, 9.5),
    "3s_vs_4z": (4.1, 5.7, 6.0),
    "5m_vs_6m": (1.8, 6.7, 7.3),
    "8m_vs_9m": (2.4, 9.4, 10.4),
    "10m_vs_11m": (2.8, 10.5, 10.3),
    "6h_vs_8z": (7.3, 10.0, 9.9),
}
"""The scripts' mean returns over 20 to 30 episodes of uoe-agents/smaclite@0d6abbe, given our unit values."""

TOLERANCE = 0.2
LEAST_CLOSE = 20
LEAST_SPEED = 50_000

Script = Callable[[BattleEnv, Frame, np.random.Generator], Array]


def random(env: BattleEnv, frame: Frame, rng: np.random.Generator) -> Array:
    return np.where(frame.legal, rng.random(frame.legal.shape, np.float32), -1).argmax(-1)


def nearest(env: BattleEnv, frame: Frame, rng: np.random.Generator) -> Array:
    return _attack_least(np.linalg.norm(_offsets(env), axis=-1), env, frame)


def focus(env: BattleEnv, frame: Frame, rng: np.random.Generator) -> Array:
    enemies = env.units[:, None, env.spec.agents :]
    return _attack_least(enemies["health"] + enemies["shield"], env, frame)


def _offsets(env: BattleEnv) -> Array:
    """[E, N, enemies, 2]: from each agent to each enemy, seen or not."""
    places = np.stack([env.units["x"], env.units["y"]], -1)
    return places[:, None, env.spec.agents :] - places[:, : env.spec.agents, None]


def _attack_least(cost: Array, env: BattleEnv, frame: Frame) -> Array:
    """With nobody to attack, an agent steps towards the closest enemy along the longer axis."""
    offsets, attackable = _offsets(env), frame.legal[..., FIRST_ATTACK:]
    alive = env.units["health"][:, None, env.spec.agents :] > 0
    closest = np.where(alive, np.linalg.norm(offsets, axis=-1), np.inf).argmin(-1)
    dx, dy = np.moveaxis(np.take_along_axis(offsets, closest[..., None, None], 2)[:, :, 0], -1, 0)
    move = FIRST_MOVE + np.stack([dy, -dy, dx, -dx], -1).argmax(-1)
    move = np.where(np.take_along_axis(frame.legal, move[..., None], -1)[..., 0], move, STOP)
    attack = FIRST_ATTACK + np.where(attackable, cost, np.inf).argmin(-1)
    return np.where(frame.legal[..., NO_OP], NO_OP, np.where(attackable.any(-1), attack, move))


SCRIPTS: dict[Script, float] = {random: 0.0, nearest: 1.0, focus: 1.0}
"""With the shift of the teams' starts under which the reference was measured."""


def play(env: BattleEnv, script: Script, episodes: int, rng: np.random.Generator) -> tuple[Array, int]:
    """The returns of episodes played side by side, and their number of steps."""
    frame = env.reset(rng.integers(2**31, size=episodes))
    returns, steps = np.zeros(episodes), 0
    while (playing := ~(frame.terminated | frame.truncated)).any():
        frame = env.step(script(env, frame, rng))
        returns += playing * frame.reward
        steps += np.count_nonzero(playing)
    return returns, steps


def check_sizes() -> bool:
    equal = 0
    for name, sizes in SMAC_SIZES.items():
        spec = BattleEnv(MAPS[name], BattleArgs()).spec
        equal += (
            spec.agents,
            spec.observation.size,
            spec.state.size,
            spec.actions,
            spec.episode_steps,
        ) == sizes
    print(f"Sizes equal SMAC's on {equal} of {len(SMAC_SIZES)} maps.\n")
    return equal == len(SMAC_SIZES)


def check_returns(episodes: int) -> bool:
    print(f"Mean return ± standard error (wins) / reference; * is more than {TOLERANCE:.0%} from it.")
    print("| Map | Random | Nearest | Focus fire |\n|---|---|---|---|")
    close = 0
    for name, references in REFERENCE.items():
        cells = []
        for (script, shift), reference in zip(SCRIPTS.items(), references, strict=True):
            env = BattleEnv(MAPS[name], BattleArgs(shift=shift))
            returns, _ = play(env, script, episodes, np.random.default_rng(0))
            wins = np.mean([env.outcome(slot)["success"] for slot in range(episodes)])
            is_close = abs(returns.mean() - reference) <= TOLERANCE * reference
            close += is_close
            ours = f"{returns.mean():.1f} ± {returns.std(ddof=1) / episodes**0.5:.2f} ({wins:.0%})"
            cells.append(f"{ours} / {reference}{'' if is_close else ' *'}")
        print(f"| {name} | {' | '.join(cells)} |")
    print(f"{close} of {len(SCRIPTS) * len(REFERENCE)} are close; {LEAST_CLOSE} should be.\n")
    return close >= LEAST_CLOSE


def steps_per_second(name: str, slots: int, seconds: float) -> float:
    """Of CPU time, with resets and the choice of actions. Slots whose episode has ended do not count."""
    env, rng = BattleEnv(MAPS[name], BattleArgs()), np.random.default_rng(0)
    play(env, random, slots, rng)  # compiles
    start, steps = process_time(), 0
    while process_time() < start + seconds:
        steps += play(env, random, slots, rng)[1]
    return steps / (process_time() - start)


def check_speed(seconds: float) -> bool:
    speeds = {slots: steps_per_second("3s5z", slots, seconds) for slots in (1, 8, 64)}
    for slots, speed in speeds.items():
        print(f"3s5z, random actions, {slots} at a time: {speed:,.0f} steps/s")
    return speeds[8] >= LEAST_SPEED  # as many as an actor plays by default


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--episodes", type=int, default=1000, help="for each map and script")
    parser.add_argument("--seconds", type=float, default=2.0, help="of CPU time for each speed")
    options = parser.parse_args()
    passed = [check_sizes(), check_returns(options.episodes), check_speed(options.seconds)]
    raise SystemExit(0 if all(passed) else "A check failed.")


if __name__ == "__main__":
    main()

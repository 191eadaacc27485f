from dataclasses import replace

import numpy as np
import pytest

from demar_envs.builtin import open_builtin
from demar_envs.grid.env import GridEnv
from demar_envs.grid.layouts import pass_layout, push_box_layout, room_layout, secret_room_layout

UP, DOWN, LEFT, RIGHT = range(4)
PASS, LARGE_PASS, SECRET, ROOM = pass_layout(30), pass_layout(50), secret_room_layout(25), room_layout(30)
BOX, LARGE_BOX = push_box_layout(15), push_box_layout(25)


def env_at(layout, state, slots=1, max_steps=300):
    env = GridEnv(replace(layout, start=state), max_steps)
    env.reset(np.arange(slots))
    return env


@pytest.mark.parametrize(
    ("task", "start", "levels"),
    [
        ("pass", [4, 4, 3, 3, 0], (30, 30, 30, 30, 2)),
        ("large_pass", [6, 6, 5, 5, 0], (50, 50, 50, 50, 2)),
        ("secret_room", [3, 3, 2, 2, 0], (25, 25, 25, 25, 8)),
        ("push_box", [11, 11, 9, 9, 7, 7], (15,) * 6),
        ("large_push_box", [16, 16, 14, 14, 12, 12], (25,) * 6),
        ("room", [4, 4, 3, 3], (30,) * 4),
    ],
)
def test_default_start_and_spec(task, start, levels):
    env = open_builtin(f"grid/{task}", {})
    frame, spec = env.reset(np.array([1, 2])), env.spec
    assert frame.state.tolist() == [start] * 2
    assert frame.obs.tolist() == [[start]] * 2
    assert spec.state.levels == spec.observation.levels == levels
    assert (spec.agents, spec.actions, spec.episode_steps, spec.board) == (2, 4, 300, levels[0])
    assert spec.shared_view and spec.discrete_states


# The layout, the state before, the actions, the state after, and whether that solves the task.
RULES = {
    "y grows downwards": (ROOM, (4, 4, 3, 3), (UP, DOWN), (4, 3, 3, 4), False),
    "agents share a cell": (ROOM, (5, 3, 3, 3), (LEFT, RIGHT), (4, 3, 4, 3), False),
    "borders block": (ROOM, (0, 5, 5, 29), (LEFT, DOWN), (0, 5, 5, 29), False),
    "one in the corner": (ROOM, (27, 26, 27, 25), (DOWN, DOWN), (27, 27, 27, 26), False),
    "both in the corner": (ROOM, (27, 26, 26, 27), (DOWN, RIGHT), (27, 27, 27, 27), True),
    "a door opens too late": (PASS, (3, 19, 14, 15, 0), (DOWN, RIGHT), (3, 20, 14, 15, 1), False),
    "a door shuts behind": (PASS, (3, 20, 14, 12, 1), (UP, RIGHT), (3, 19, 15, 12, 0), False),
    "wall beside the door": (PASS, (3, 24, 14, 11, 1), (UP, RIGHT), (3, 23, 14, 11, 1), False),
    "the switch is round": (PASS, (6, 27, 0, 0, 1), (RIGHT, UP), (7, 27, 0, 0, 0), False),
    "the far switch": (PASS, (0, 0, 19, 3, 0), (UP, RIGHT), (0, 0, 20, 3, 1), False),
    "in a shut doorway": (PASS, (15, 15, 15, 15, 0), (UP, RIGHT), (15, 15, 16, 15, 0), False),
    "both past the wall": (PASS, (15, 15, 16, 15, 0), (RIGHT, UP), (16, 15, 16, 14, 0), True),
    "large door's end": (LARGE_PASS, (24, 30, 24, 31, 1), (RIGHT, RIGHT), (25, 30, 24, 31, 0), False),
    "large switch's edge": (LARGE_PASS, (5, 32, 0, 0, 0), (DOWN, UP), (5, 33, 0, 0, 1), False),
    "hall switch first": (SECRET, (6, 22, 20, 4, 4), (UP, UP), (6, 21, 20, 3, 7), False),
    "top switch second": (SECRET, (20, 12, 20, 4, 4), (UP, UP), (20, 11, 20, 3, 4), False),
    "middle switch third": (SECRET, (20, 20, 20, 12, 2), (UP, UP), (20, 19, 20, 11, 2), False),
    "a bit per door": (SECRET, (11, 4, 11, 12, 2), (RIGHT, RIGHT), (11, 4, 12, 12, 0), False),
    "walls between rooms": (SECRET, (15, 7, 15, 17, 7), (DOWN, UP), (15, 7, 15, 17, 0), False),
    "column 13 is no goal": (SECRET, (13, 4, 14, 4, 0), (UP, UP), (13, 3, 14, 3, 0), False),
    "row 9 is a goal": (SECRET, (14, 10, 14, 4, 0), (UP, UP), (14, 9, 14, 3, 0), True),
    "one cannot push": (BOX, (9, 7, 9, 9, 7, 7), (LEFT, LEFT), (9, 7, 8, 9, 7, 7), False),
    "pushes must agree": (BOX, (9, 7, 7, 9, 7, 7), (LEFT, UP), (9, 7, 7, 9, 7, 7), False),
    "pushers follow": (BOX, (9, 6, 9, 8, 7, 7), (LEFT, LEFT), (8, 6, 8, 8, 6, 7), False),
    "box at the top": (BOX, (7, 4, 7, 4, 7, 2), (UP, UP), (7, 3, 7, 3, 7, 1), True),
    "large box short": (LARGE_BOX, (19, 5, 19, 5, 21, 5), (RIGHT, RIGHT), (20, 5, 20, 5, 22, 5), False),
    "large box there": (LARGE_BOX, (20, 5, 20, 5, 22, 5), (RIGHT, RIGHT), (21, 5, 21, 5, 23, 5), True),
}


@pytest.mark.parametrize("rule", RULES)
def test_rule(rule):
    layout, before, actions, after, solved = RULES[rule]
    frame = env_at(layout, before).step(np.array([actions]))
    assert tuple(frame.state[0]) == tuple(frame.obs[0, 0]) == after
    assert (frame.reward[0], frame.terminated[0], frame.truncated[0]) == (solved, solved, False)


def test_success_on_the_last_step_only_terminates():
    env = env_at(ROOM, (27, 26, 27, 26), slots=2, max_steps=1)
    frame = env.step(np.array([[DOWN, DOWN], [UP, UP]]))
    assert frame.terminated.tolist() == [True, False]
    assert frame.truncated.tolist() == [False, True]
    assert [env.outcome(0), env.outcome(1)] == [{"success": 1}, {"success": 0}]


def test_a_solved_slot_keeps_its_values_while_others_play():
    env = env_at(ROOM, (27, 26, 27, 26), slots=2, max_steps=3)
    env.step(np.array([[DOWN, DOWN], [UP, UP]]))
    for _ in range(4):
        frame = env.step(np.full((2, 2), LEFT))
    assert frame.state.tolist() == [[27, 27, 27, 27], [25, 25, 25, 25]]
    assert frame.reward.tolist() == [1, 0]
    assert frame.terminated.tolist() == [True, False]
    assert frame.truncated.tolist() == [False, True]

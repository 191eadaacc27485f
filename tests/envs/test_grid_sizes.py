"""Every size that a grid accepts is solvable, and none starts solved."""

from itertools import product

import numpy as np
import pytest

from demar_core.errors import SettingsError
from demar_envs.builtin import open_builtin
from demar_envs.grid.layouts import pass_layout, push_box_layout, room_layout, secret_room_layout
from demar_envs.grid.rules import DOWN, LEFT, RIGHT, UP, step_slots

LAYOUTS = {
    "pass": pass_layout,
    "secret_room": secret_room_layout,
    "push_box": push_box_layout,
    "room": room_layout,
}
SMALLEST = {"pass": 4, "secret_room": 5, "push_box": 5, "room": 3, "large_pass": 4, "large_push_box": 5}
SCRIPTED_FROM = {"pass": 10, "secret_room": 12, "push_box": 7, "room": 6}
JOINT_ACTIONS = np.array(list(product(range(4), repeat=2)))


def shortest_solution(layout):
    """By breadth-first search; None if there is none."""
    seen = np.zeros(layout.levels, bool)
    frontier, steps = np.array([layout.start], np.int16), 0
    while len(frontier):
        steps += 1
        seen[tuple(frontier.T)] = True
        states = frontier.repeat(len(JOINT_ACTIONS), axis=0)
        actions = np.tile(JOINT_ACTIONS, (len(frontier), 1))
        reward, (solved, cut) = np.zeros(len(states), np.float32), np.zeros((2, len(states)), bool)
        maps = layout.locks, layout.switches, layout.goal
        step_slots(states, actions, *maps, layout.has_box, False, reward, solved, cut)
        if solved.any():
            return steps
        frontier = np.unique(states[~seen[tuple(states.T)]], axis=0)
    return None


def route(task, size):
    """Pairs of cells for the agents to visit together, and an action with which both then finish."""
    middle, far = size // 2, 4 * size // 5
    if task == "room":
        return [[(size - 1, size - 1)] * 2], DOWN
    if task == "push_box":
        return [[(middle + 2, middle)] * 2], LEFT
    if task == "pass":
        door, near_switch, far_switch = middle, (size // 10, far), (far, size // 10)
    else:
        door, near_switch, far_switch = size // 6, (size // 5, far), (far, size // 6)
    before, behind = (middle - 1, door), (middle + 2, door)
    return [(near_switch, before), (near_switch, behind), (before, far_switch), (behind, far_switch)], RIGHT


def towards(cell, target):
    """There is no action to stay, so an agent at its target steps up and back."""
    if cell[1] != target[1] or cell == target:
        return DOWN if cell[1] < target[1] else UP
    return RIGHT if cell[0] < target[0] else LEFT


def script_succeeds(task, size):
    env = open_builtin(f"grid/{task}", {"size": size})
    frame = env.reset(np.array([0]))
    legs, finish = route(task, size)
    arrived = set()
    while not (frame.terminated[0] or frame.truncated[0]):
        actions = [finish, finish]
        if legs:
            cells = [tuple(cell) for cell in frame.state[0, :4].reshape(2, 2).tolist()]
            actions = [towards(cell, target) for cell, target in zip(cells, legs[0], strict=True)]
            arrived |= {agent for agent in range(2) if cells[agent] == legs[0][agent]}
            if len(arrived) == 2:
                legs, arrived = legs[1:], set()
        frame = env.step(np.array([actions]))
    return frame.terminated[0]


@pytest.mark.parametrize("task", LAYOUTS)
def test_search_solves_small_sizes(task):
    for size in range(SMALLEST[task], SCRIPTED_FROM[task]):
        assert shortest_solution(LAYOUTS[task](size)) in range(2, 300), size


@pytest.mark.parametrize("task", LAYOUTS)
def test_script_solves_all_other_sizes_in_time(task):
    assert [size for size in range(SCRIPTED_FROM[task], 101) if not script_succeeds(task, size)] == []


@pytest.mark.parametrize("task", LAYOUTS)
def test_everything_starts_on_free_cells_outside_the_goal(task):
    for size in range(SMALLEST[task], 101):
        layout = LAYOUTS[task](size)
        for cell in zip(layout.start[::2], layout.start[1::2], strict=False):
            assert not layout.locks[cell] and not layout.switches[cell], size
        for cell in [layout.start[4:]] if layout.has_box else [layout.start[:2], layout.start[2:4]]:
            assert not layout.goal[cell], size


@pytest.mark.parametrize("task", ["pass", "secret_room"])
def test_doors_are_the_only_way_through(task):
    for size in range(SMALLEST[task], 10):
        layout = LAYOUTS[task](size)
        layout.switches[:] = 0
        assert shortest_solution(layout) is None, size


@pytest.mark.parametrize(("task", "smallest"), SMALLEST.items())
def test_sizes_beyond_the_limits_are_refused_with_the_cause(task, smallest):
    assert open_builtin(f"grid/{task}", {"size": smallest}).spec.board == smallest
    with pytest.raises(SettingsError, match=rf"env.args.size={smallest - 1}: .*at least {smallest}, or \w+"):
        open_builtin(f"grid/{task}", {"size": smallest - 1})
    with pytest.raises(SettingsError, match="at most 100"):
        open_builtin(f"grid/{task}", {"size": 101})

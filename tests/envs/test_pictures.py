"""Pictures show each thing where the task has it."""

import numpy as np
import pytest

import demar
from demar_envs.builtin import BUILTIN_TASKS, open_builtin
from demar_envs.grid import drawing as grid
from demar_envs.grid.layouts import pass_layout, push_box_layout, secret_room_layout
from demar_envs.particles import drawing as particles
from demar_envs.pictures import FLOOR, OPPONENT, SOLID, TEAM
from local_envs import open_factory
from toy_envs import Steady


def cells(layout, *state):
    """The colour at the middle of each cell, by x and y."""
    picture, size = grid.draw_grid(layout, np.int16(state)), len(layout.goal)
    middles = ((np.arange(size) + 0.5) * len(picture) / size).astype(int)
    return {(x, y): tuple(picture[middles[y], middles[x]]) for x, y in np.ndindex(size, size)}


def holds(picture, colour):
    return (picture == colour).all(2).any()


@pytest.mark.parametrize("task", BUILTIN_TASKS)
def test_every_task_shows_its_team_moving(task):
    env = demar.make_env(task, render_mode="rgb_array")
    with pytest.raises(demar.TaskError, match=r"call reset\(\)"):
        env.render()
    env.reset(seed=0)
    before = env.render()
    for _ in range(2):
        env.step(dict.fromkeys(env.agents, 2))
    assert before.dtype == np.uint8 and before.shape == env.render().shape == (len(before), len(before), 3)
    assert holds(before, TEAM) and ((before == TEAM) != (env.render() == TEAM)).any()


def test_other_render_modes_are_refused():
    with pytest.raises(demar.TaskError, match="Choices: rgb_array"):
        demar.make_env("grid/pass", render_mode="human")


def test_pass():
    closed, opened = (cells(pass_layout(10), 3, 1, 2, 4, doors) for doors in (0, 1))
    assert (closed[3, 1], closed[2, 4]) == grid.AGENT_COLOURS
    assert (closed[1, 3], closed[5, 0], closed[6, 9]) == (FLOOR, SOLID, grid.GOAL)
    assert closed[5, 5] == grid.DOOR_COLOURS[1]
    assert closed[1, 8] == closed[8, 1] not in (FLOOR, grid.GOAL)  # the switches
    assert [cell for cell in closed if closed[cell] != opened[cell]] == [(5, 4), (5, 5), (5, 6)]


def test_secret_room_opens_each_door_alone():
    closed = cells(secret_room_layout(25), 0, 0, 1, 1, 0)
    for bit, rows in (4, [3, 4, 5]), (2, [11, 12, 13]), (1, [19, 20, 21]):
        opened = cells(secret_room_layout(25), 0, 0, 1, 1, bit)
        assert [cell for cell in closed if closed[cell] != opened[cell]] == [(12, y) for y in rows]
    assert len({FLOOR, grid.GOAL, closed[5, 20], closed[20, 4], closed[20, 12], closed[20, 20]}) == 6


def test_the_box_is_three_cells_wide():
    shown = cells(push_box_layout(15), 9, 9, 8, 8, 1, 4)
    assert [cell for cell in shown if shown[cell] == grid.BOX] == [
        (x, y) for x in (0, 1, 2) for y in (3, 4, 5)
    ]


@pytest.mark.parametrize("size", [4, 100])
def test_agents_in_one_cell_both_show(size):
    picture = grid.draw_grid(pass_layout(size), np.int16([0, 0, 0, 0, 0]))
    assert len(picture) <= 700 and all(holds(picture, colour) for colour in grid.AGENT_COLOURS)


@pytest.mark.parametrize(
    ("task", "colours"),
    [
        ("mpe/simple_tag", [TEAM] * 3 + [OPPONENT, SOLID, SOLID]),
        (
            "mpe/simple_world",
            [TEAM] * 4 + [OPPONENT] * 2 + [SOLID] + [particles.FOOD] * 2 + [particles.FOREST] * 2,
        ),
        ("mpe/simple_adversary", [OPPONENT, TEAM, TEAM, particles.LANDMARK, particles.GOAL]),
        ("mpe/simple_spread", [TEAM] * 3 + [particles.GOAL] * 3),
    ],
)
def test_each_body_is_at_its_place_in_its_slot(task, colours):
    env = open_builtin(task, {})
    env.reset(np.arange(2))
    places = np.array([(0.6 * (index % 4) - 0.9, 0.7 * (index // 4) - 0.8) for index in range(len(colours))])
    env.world.position[1], env.world.goal[:] = places, (3, 4)
    picture = env.picture(1)
    columns, rows = (240 + places * (1, -1) * 240 / 1.3).astype(int).T
    assert list(map(tuple, picture[rows, columns])) == colours


def test_a_body_far_away_stays_in_view():
    assert holds(particles.draw_bodies(np.array([[900.0, -3.0]]), np.array([0.05]), [OPPONENT]), OPPONENT)


def picture_of(render):
    env = open_factory(type("Drawn", (Steady,), {"render": lambda self: render()}))
    return env.picture(0)


def test_a_picture_may_have_alpha_or_wider_integers():
    picture = picture_of(lambda: [[[1, 2, 255, 4]]])
    assert picture.dtype == np.uint8 and picture.tolist() == [[[1, 2, 255]]]


@pytest.mark.parametrize(
    ("render", "message"),
    [
        (lambda: None, "is missing"),
        (lambda: "X..O", "is not numeric: 'X..O'"),
        (lambda: np.zeros((4, 4), np.uint8), r"has shape \(4, 4\)"),
        (lambda: np.zeros((3, 8, 8), np.uint8), r"has shape \(3, 8, 8\)"),
        (lambda: np.zeros((0, 8, 3), np.uint8), "has shape"),
        (lambda: np.full((4, 4, 3), 0.5), "holds float64 values"),
        (lambda: np.full((4, 4, 3), 256), "to 256"),
        (lambda: 1 / 0, r"render\(\) failed at .*test_pictures.py, line \d+: ZeroDivisionError"),
    ],
)
def test_a_bad_picture_is_named(render, message):
    with pytest.raises(demar.TaskError, match=message):
        picture_of(render)

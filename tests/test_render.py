"""`demar render`: the GIF shows the episodes that the team plays."""

import numpy as np
import pytest
from PIL import Image, ImageSequence
from typer.testing import CliRunner

import demar
from demar.cli import app
from demar.evaluation import evaluate
from demar.gif import Frames
from demar.rendering import render
from demar_envs.pictures import TEAM
from random_teams import random_run
from small_runs import TOYS, contents

pytestmark = pytest.mark.usefixtures("no_charts")

DRAWN = TOYS.with_name("drawn_envs.py")
GRID_ARGS = {"size": 10, "max_steps": 12}


@pytest.fixture(scope="module")
def grid(tmp_path_factory):
    return random_run("grid/pass", tmp_path_factory.mktemp("grid"), env={"args": GRID_ARGS})


@pytest.fixture(scope="module")
def lamp(tmp_path_factory):
    return random_run(f"{DRAWN}:Lamp", tmp_path_factory.mktemp("lamp"))


def read(path):
    """Each frame's pixels, and its milliseconds."""
    with Image.open(path) as gif:
        frames = [
            (np.array(frame.convert("RGB"), int), frame.info["duration"])
            for frame in ImageSequence.Iterator(gif)
        ]
    return zip(*frames, strict=True)


def near(pixels, colour):
    return (abs(pixels - colour) < 8).all(-1)


@pytest.mark.parametrize("member", [None, 0])
def test_frames_follow_the_loaded_policy(grid, member, tmp_path):
    frames, durations = read(render(grid, out=tmp_path / "a.gif", member=member, fps=20).path)
    env, policy = demar.make_env("grid/pass", **GRID_ARGS), demar.load_policy(grid, member=member)
    observations, _ = env.reset()
    places = [tuple(env.state()[:2])]
    while env.agents:
        observations, *_ = env.step(policy.act(observations))
        places.append(tuple(env.state()[:2]))
    shown = [tuple(np.median(np.argwhere(near(frame, TEAM)), 0)[::-1] // 48) for frame in frames]
    assert shown == places and len(set(places)) > 1
    assert durations == (50,) * 12 + (1000,)


def test_shows_the_episodes_of_an_evaluation(tmp_path):
    run = random_run("mpe/simple_tag", tmp_path, env={"args": {"max_cycles": 4}})
    result = render(run, episodes=3, seed=7)
    expected = [row["return"] for row in evaluate(run, episodes=3, seed=7).rows]
    assert [row["return"] for row in result.rows] == pytest.approx(expected) and len(set(expected)) == 3
    assert result.path == run / "play.gif" and len(next(read(result.path))) == 15


def test_an_environment_draws_itself(lamp, tmp_path):
    frames, _ = read(render(lamp, out=tmp_path / "a.gif").path)
    assert len(frames) == 6
    for step, frame in enumerate(frames):
        assert near(frame[:200, :200], (40 * step, 0, 0)).all()
        assert near(frame[:200, 200:], (40 * step, 0, 255)).all()


@pytest.mark.parametrize("workers", [0, 1])
def test_a_frame_whose_render_raises_is_left_out(workers, tmp_path):
    run = random_run(
        f"{DRAWN}:Flickering", tmp_path, env={"args": {"dark_steps": [0, 3]}, "workers": workers}
    )
    result = CliRunner().invoke(app, ["render", str(run)])
    assert result.exit_code == 0 and "Frames left out: 2" in result.stderr and "no display" in result.stderr
    assert [round(frame[0, 0, 0] / 40) for frame in next(read(run / "play.gif"))] == [1, 2, 4, 5]


def test_a_render_that_always_raises_is_named(tmp_path):
    run = random_run(f"{DRAWN}:Flickering", tmp_path, env={"args": {"dark_steps": list(range(6))}})
    with pytest.raises(demar.TaskError, match=r"(?s)no picture at all.*no display"):
        render(run)
    assert not (run / "play.gif").exists()


def test_a_factory_without_a_render_mode_may_still_draw(tmp_path):
    assert len(next(read(render(random_run(f"{DRAWN}:always_drawn", tmp_path)).path))) == 6


def test_mpe2(tmp_path):
    run = random_run("pettingzoo:mpe2.simple_spread_v4", tmp_path, env={"args": {"max_cycles": 3}})
    frames, _ = read(render(run).path)
    assert [frame.shape for frame in frames] == [(726, 700, 3)] * 4
    assert (frames[0][:700] != frames[-1][:700]).any()


@pytest.mark.parametrize(
    ("task", "message"),
    [
        (f"{TOYS}:steady", r'cannot be rendered.*render_mode="rgb_array"'),
        (f"{DRAWN}:forwarding", "to render it. Unknown environment argument 'render_mode'"),
    ],
    ids=["no_render", "no_render_mode"],
)
def test_an_environment_that_cannot_draw_is_refused(task, message, tmp_path):
    before = contents(random_run(task, tmp_path))
    with pytest.raises(demar.TaskError, match=message):
        render(tmp_path)
    assert contents(tmp_path) == before


def test_an_endless_episode_is_cut(tmp_path):
    run = random_run(f"{DRAWN}:Lamp", tmp_path, env={"args": {"length": None}, "max_steps": 8})
    result = CliRunner().invoke(app, ["render", str(run), "--max-steps", "3", "--episodes", "2"])
    assert "Cut short at 3 steps: 2 of 2" in result.output and str(run / "play.gif") in result.output
    assert len(next(read(run / "play.gif"))) == 8
    by_the_run = render(run)  # which also replaces our own file
    assert (by_the_run.rows[0]["length"], by_the_run.cut_short, len(next(read(by_the_run.path)))) == (8, 0, 9)


def test_frames_keep_one_bounded_size():
    frames = Frames()
    sizes = [frames.make(np.zeros((*shape, 3), np.uint8), "").size for shape in [(1000, 2000), (5, 5)]]
    assert sizes == [(720, 360 + 26)] * 2


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--episodes 0", "episodes=0"),
        ("--episodes 101", "less than or equal to 100"),
        ("--fps 0", "fps=0"),
        ("--fps nan", "finite"),
        ("--seed -1", "seed=-1"),
        ("--max-steps 10001", "max_steps=10001"),
        ("--member 2", "from 0 to 1"),
        ("--snapshot 5e5", "no snapshot '500000"),
        ("--out film.mp4", "ends in .gif"),
        ("--out theirs.gif", "demar did not make it"),
        ("--out notes.gif", "demar did not make it"),
        ("--out folder.gif", "demar did not make it"),
        ("--out notes.gif/film.gif", "Cannot use notes.gif"),
    ],
)
def test_bad_options_change_nothing(words, message, lamp, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Image.new("P", (2, 2)).save("theirs.gif")
    (tmp_path / "notes.gif").write_text("mine")
    (tmp_path / "folder.gif").mkdir()
    before = contents(tmp_path), contents(lamp)
    result = CliRunner().invoke(app, ["render", str(lamp), *words.split()])
    assert result.exit_code == 1 and message in result.output
    assert (contents(tmp_path), contents(lamp)) == before

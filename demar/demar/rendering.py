"""`demar.render`: a GIF of a saved team at play."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

from PIL.Image import Image
from pydantic import Field

from demar.camera import Camera
from demar.gif import encode_gif, is_our_gif
from demar.output_file import OutputFile
from demar.saved_team import load_team
from demar_coordinator.results import episode_figures
from demar_core.errors import TaskError
from demar_core.parsing import Real, Section, Whole, parse
from demar_core.seeding import Stream
from demar_core.settings import Settings
from demar_envs.registry import open_task


class _Options(Section):
    episodes: Whole = Field(ge=1, le=100)
    seed: Whole = Field(ge=0, lt=2**63)
    fps: Real = Field(ge=0.1, le=50)  # browsers slow anything faster down to 10
    max_steps: Whole = Field(ge=1, le=10_000)


@dataclass(frozen=True)
class Rendering:
    path: Path
    rows: list[dict[str, float]]
    """Each episode's return, length and `info` values, as far as it is shown."""
    cut_short: int
    """How many episodes would have gone on after `max_steps`."""
    missed: list[str]
    """For each frame that is left out, the exception that the environment's render() raised."""


def render(
    run: str | PathLike[str],
    *,
    out: str | PathLike[str] | None = None,
    episodes: int = 1,
    seed: int = 0,
    fps: float = 10,
    max_steps: int = 1000,
    snapshot: str | int | None = None,
    member: int | None = None,
) -> Rendering:
    """Film the greedy episodes that `evaluate` plays for this seed, by default into the run's `play.gif`."""
    options = parse(_Options, {"episodes": episodes, "seed": seed, "fps": fps, "max_steps": max_steps})
    team = load_team(run, snapshot, member)
    output = OutputFile(out, team.folder.path / "play.gif", is_our_gif)
    settings = _one_short_episode(team.settings, options.max_steps)
    from demar_actor.actor import Actor
    from demar_networks.threads import cpu_threads

    rows, cut = [], []

    def frames(camera: Camera) -> Iterator[Image]:
        actor = Actor(camera, settings)
        for episode in actor.evaluate(team.weights, (options.seed, Stream.TEST), options.episodes):
            rows.append(episode_figures(episode))
            cut.append(not camera.ended and episode.steps != team.settings.env.max_steps)
            yield from camera.film(options.fps)
        if not camera.filmed:
            raise TaskError(f"The environment gave no picture at all. {camera.missed[0]}")

    with closing(_open_camera(settings)) as camera, cpu_threads(1):
        team.folder.check_task(camera.spec)
        gif = encode_gif(frames(camera))
    output.write(gif)
    return Rendering(output.path, rows, sum(cut), camera.missed)


def _one_short_episode(settings: Settings, max_steps: int) -> Settings:
    env = settings.env.model_copy(update={"max_steps": min(max_steps, settings.env.max_steps or max_steps)})
    return settings.model_copy(update={"env": env, "actor": settings.actor.model_copy(update={"envs": 1})})


def _open_camera(settings: Settings) -> Camera:
    try:
        return Camera(open_task(settings.task, settings.env, watched=True))
    except TaskError as error:
        raise TaskError(f"Cannot open the run's task, {settings.task}, to render it. {error}") from error

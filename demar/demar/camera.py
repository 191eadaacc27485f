"""Takes pictures of an environment while an actor plays it."""

from collections.abc import Iterator
from io import BytesIO

from PIL import Image

from demar.gif import Frames
from demar_core.arrays import Array
from demar_core.task import Frame
from demar_envs.outside.picture import MissedPicture
from demar_envs.pictures import DrawnEnv

_LAST_FRAME_MS = 1000


class Camera:
    """A `VectorEnv` of one slot that keeps a frame, compressed, for each situation of the latest episode."""

    def __init__(self, env: DrawnEnv) -> None:
        self.spec, self._env = env.spec, env
        self.ended = False
        """Whether the environment itself has ended the episode."""
        self.filmed = False
        """Whether `film` has given any frame."""
        self.missed: list[str] = []
        """Why the environment gave no picture, for each frame that is left out."""
        self._frames = Frames()
        self._taken: list[BytesIO] = []
        self._episode, self._step, self._return, self._lost = -1, 0, 0.0, False

    def reset(self, seeds: Array) -> Frame:
        self._episode += not self._lost  # a lost episode is played again
        self._step, self._return, self._taken = 0, 0.0, []
        return self._take(self._env.reset(seeds))

    def step(self, actions: Array) -> Frame:
        self._step += 1
        return self._take(self._env.step(actions))

    def outcome(self, slot: int) -> dict[str, float]:
        return self._env.outcome(slot)

    def close(self) -> None:
        self._env.close()

    def film(self, fps: float) -> Iterator[Image.Image]:
        """The episode's frames with their durations. A GIF counts time in hundredths of a second."""
        duration = 10 * round(100 / fps)
        for data in self._taken:
            image = Image.open(data)
            image.info["duration"] = max(duration, _LAST_FRAME_MS) if data is self._taken[-1] else duration
            self.filmed = True
            yield image

    def _take(self, frame: Frame) -> Frame:
        self._lost = bool(frame.lost[0])
        if self._lost:
            return frame
        self._return += float(frame.reward[0])
        self.ended = bool(frame.terminated[0] or frame.truncated[0])
        caption = f"episode {self._episode}    step {self._step}    return {self._return:.4g}"
        if self.ended and self.outcome(0).get("success", 0) > 0:
            caption += "    success"
        try:
            picture = self._env.picture(0)
        except MissedPicture as error:
            self.missed.append(str(error))
            return frame
        data = BytesIO()
        self._frames.make(picture, caption).save(data, "PNG", compress_level=1)
        self._taken.append(data)
        return frame

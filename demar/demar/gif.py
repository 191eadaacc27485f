"""Captioned pictures as an animated GIF."""

from collections.abc import Iterator
from contextlib import suppress
from io import BytesIO
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

from demar_core.arrays import Array

_SIGNATURE = b"Made by demar render"
_SMALLEST, _LARGEST = 400, 720  # pixels along a picture's longer side
_CAPTION_HEIGHT, _FONT_SIZE = 26, 15


class Frames:
    """Makes a GIF's frames. All take the size of the first."""

    def __init__(self) -> None:
        self._size: tuple[int, int] | None = None
        self._font = ImageFont.load_default(_FONT_SIZE)

    def make(self, picture: Array, caption: str) -> Image.Image:
        image = Image.fromarray(picture)
        width, height = self._size = self._size or _fitted(image.size)
        if image.size != self._size:
            resample = Image.Resampling.NEAREST if image.width < width else Image.Resampling.BOX
            image = image.resize(self._size, resample)
        frame = Image.new("RGB", (max(width, _SMALLEST), height + _CAPTION_HEIGHT), "black")
        frame.paste(image, ((frame.width - width) // 2, 0))
        ImageDraw.Draw(frame).text((8, height + _CAPTION_HEIGHT / 2), caption, "white", self._font, "lm")
        return frame.quantize(method=Image.Quantize.FASTOCTREE)


def _fitted(size: tuple[int, int]) -> tuple[int, int]:
    """A small picture grows by a whole factor, so that its pixels stay square."""
    longer = max(size)
    scale = min(-(-_SMALLEST // longer), _LARGEST / longer)
    return max(1, round(size[0] * scale)), max(1, round(size[1] * scale))


def encode_gif(frames: Iterator[Image.Image]) -> bytes:
    """A GIF that loops. Each frame lasts for its `info["duration"]` milliseconds."""
    data = BytesIO()
    next(frames).save(data, "GIF", save_all=True, append_images=frames, loop=0, comment=_SIGNATURE)
    return data.getvalue()


def is_our_gif(path: Path) -> bool:
    with suppress(OSError, Image.DecompressionBombError), Image.open(path, formats=["GIF"]) as image:
        return image.info.get("comment") == _SIGNATURE
    return False

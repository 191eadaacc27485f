"""Names for the array types that cross package borders."""

from collections.abc import Callable
from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]

State = dict[str, Any]
"""What a part must save to carry on exactly: nested dicts whose leaves are arrays or JSON values."""

Segments = dict[str, Callable[[], State]]
"""Bulky state by name, fetched on demand. A name's content never grows, so it is written only once."""

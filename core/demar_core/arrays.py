"""Names for the array types that cross package borders."""

from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]

State = dict[str, Any]
"""What a part must save to carry on exactly: nested dicts whose leaves are arrays or JSON values."""

"""numba's `njit`, with a disk cache that cannot go stale."""

import inspect
from collections.abc import Callable
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any

import numba


def compiled(*signature: Any, **options: Any) -> Callable[[Callable[..., Any]], Any]:
    """numba watches only the function's own file, yet inlines what it calls from the files beside it."""

    def compile_function(function: Callable[..., Any]) -> Any:
        digest = _digest(Path(inspect.getfile(function)).parent)
        function.__qualname__ += f"_{digest}"  # which names its cache files
        return numba.njit(*signature, cache=True, **options)(function)

    return compile_function


@cache
def _digest(folder: Path) -> str:
    return sha256(b"".join(path.read_bytes() for path in sorted(folder.glob("*.py")))).hexdigest()[:8]

"""JSON turns tuples into lists and keys into text. These carry a user's values through it unchanged."""

from typing import Any


def packed(value: Any) -> Any:
    if isinstance(value, dict):
        return {"dict": [[packed(key), packed(item)] for key, item in value.items()]}
    if isinstance(value, tuple):
        return {"tuple": list(map(packed, value))}
    return list(map(packed, value)) if isinstance(value, list) else value


def unpacked(value: Any) -> Any:
    if isinstance(value, dict):
        return dict(unpacked(value["dict"])) if "dict" in value else tuple(unpacked(value["tuple"]))
    return list(map(unpacked, value)) if isinstance(value, list) else value

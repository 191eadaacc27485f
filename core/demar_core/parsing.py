"""Turns users' values into typed settings, or into an error that names the key."""

import json
from collections.abc import Iterator, Mapping
from difflib import get_close_matches
from typing import Annotated, Any, get_args

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError
from pydantic_core import ErrorDetails

from demar_core.errors import SettingsError, unknown_name


def _refuse_bool(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("should be a number")
    return value


Whole = Annotated[int, BeforeValidator(_refuse_bool)]
Real = Annotated[float, BeforeValidator(_refuse_bool)]


class Section(BaseModel):
    """A group of settings: immutable, finite, and with no unknown keys."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, use_attribute_docstrings=True)

    def plain(self, exclude: dict[str, Any] | None = None) -> dict[str, Any]:
        """As built-in values. Pydantic's JSON mode would lose infinities, and turn keys into text."""
        return _plain(self.model_dump(exclude=exclude))


def _plain(value: Any) -> Any:
    """Without tuples, and without subclasses such as NumPy's float64."""
    if isinstance(value, dict):
        return {_plain(key): _plain(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    return json.loads(json.dumps(value))


def parse[S: Section](section: type[S], values: Mapping[str, Any], prefix: str = "") -> S:
    """Validate `values`. `prefix` is where the section sits among the settings, such as `env.args.`."""
    try:
        return section.model_validate(values)
    except ValidationError as error:
        raise SettingsError("\n".join(_explain(section, fault, prefix) for fault in error.errors())) from None


def fields_of(section: type[BaseModel], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Every dotted key below a section, with its pydantic field."""
    for name, field in section.model_fields.items():
        if isinstance(field.annotation, type) and issubclass(field.annotation, Section):
            yield from fields_of(field.annotation, f"{prefix}{name}.")
        else:
            yield prefix + name, field


def _explain(section: type[Section], fault: ErrorDetails, prefix: str) -> str:
    key, value = prefix + ".".join(map(str, fault["loc"])), fault["input"]
    fields = dict(fields_of(section, prefix))
    if fault["type"] == "extra_forbidden":
        while isinstance(value, dict) and value:  # a misspelt section: name its first key in full
            name, value = next(iter(value.items()))
            key = f"{key}.{name}"
        return _unknown_key(key, list(fields))
    if fault["type"] == "literal_error":
        return unknown_name(key, str(value), get_args(fields[key].annotation))
    if fault["type"] == "unknown_part":
        return f"{unknown_name(key, value, fault['ctx']['built_in'])} Name your own as FILE.py:NAME."
    if fault["type"] == "model_type":
        example = next(name for name in fields if name.startswith(f"{key}."))
        return f"{key} is a group of settings, such as {example}; it cannot be {value!r}."
    reason = fault["msg"].removeprefix("Value error, ").removeprefix("Input ")
    if key not in fields and any(name.startswith(f"{key}.") for name in fields):
        return f"{reason}."  # a conflict within a group names its own keys
    return f"{key}={value!r}: {reason}." if fault["loc"] else reason


def _unknown_key(key: str, known: list[str]) -> str:
    """Also recognises a key in the wrong section, such as `gamma` for `learner.gamma`."""
    by_last_part = {name.rpartition(".")[2]: name for name in known}
    misplaced = get_close_matches(key.rpartition(".")[2], by_last_part, n=1, cutoff=0.8)
    if misplaced:
        return f"Unknown setting '{key}'. Did you mean '{by_last_part[misplaced[0]]}'?"
    return unknown_name("setting", key, known)

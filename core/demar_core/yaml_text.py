"""Settings as YAML, with numbers read as people mean them.

PyYAML follows YAML 1.1, where `1e6` is text, `010` is 8, `1:30` is 90 and a repeated key wins silently.
"""

import re
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import yaml

from demar_core.errors import SettingsError
from demar_core.parsing import Section

_TAG = "tag:yaml.org,2002:"
_DIGITS = r"\d+(?:_\d+)*"
_NUMBER = re.compile(
    rf"[-+]?(?:(?:{_DIGITS}(?:\.(?:{_DIGITS})?)?|\.{_DIGITS})(?:[eE][-+]?\d+)?|\.inf)$|\.nan$"
)
_MOST_BYTES, _MOST_VALUES, _DEEPEST = 1 << 20, 100_000, 64


class _Loader(yaml.SafeLoader):
    def construct_document(self, node: yaml.Node) -> Any:
        """An alias counts each time that it is used, since a few of them can stand for billions of values."""
        for count, inner in enumerate(_walk(node, 0)):
            if count == _MOST_VALUES:
                raise _fault(f"it holds more than {_MOST_VALUES:,} values", inner)
            if isinstance(inner, yaml.MappingNode):
                _check_keys(inner)
        return super().construct_document(node)


def _walk(node: yaml.Node, depth: int) -> Iterator[yaml.Node]:
    if depth > _DEEPEST:
        raise RecursionError
    yield node
    if isinstance(node, yaml.CollectionNode):
        for inner in chain(*node.value) if isinstance(node, yaml.MappingNode) else node.value:
            yield from _walk(inner, depth + 1)


def _check_keys(mapping: yaml.MappingNode) -> None:
    names = set()
    for key, _ in mapping.value:
        if isinstance(key, yaml.ScalarNode):
            if key.value in names:
                raise _fault(f"'{key.value}' is given twice", key)
            names.add(key.value)


def _fault(problem: str, node: yaml.Node) -> yaml.MarkedYAMLError:
    return yaml.MarkedYAMLError(problem=problem, problem_mark=node.start_mark)


class _Dumper(yaml.SafeDumper):
    """Also quotes the text that only `_Loader` would take for a number."""


def _number(loader: _Loader, node: yaml.ScalarNode) -> int | float:
    if re.fullmatch(rf"[-+]?{_DIGITS}", node.value):
        return int(node.value)
    value = loader.construct_yaml_float(node)
    # `1e6` and `2.5e5` are counts, but `1.0e+20`, which is how a float is written back, is not.
    return int(value) if "e" in node.value.lower() and value.is_integer() and abs(value) < 1e16 else value


_Loader.yaml_implicit_resolvers = {
    first: [
        (tag, pattern) for tag, pattern in resolvers if tag.removeprefix(_TAG) in ("bool", "null", "merge")
    ]
    for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
}
for _side in (_Loader, _Dumper):
    _side.add_implicit_resolver(f"{_TAG}float", _NUMBER, list("-+.0123456789"))
_Loader.add_constructor(f"{_TAG}float", _number)


def read_value(key: str, text: str) -> Any:
    """The value of `KEY=VALUE` on the command line."""
    try:
        return yaml.load(text, _Loader)
    except (yaml.YAMLError, ValueError, RecursionError):
        raise SettingsError(f"The value of {key} is not valid YAML: {text}. Put text in quotes.") from None


def read_settings_file(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            data = file.read(_MOST_BYTES + 1)
        if len(data) > _MOST_BYTES:
            raise SettingsError(f"{path} is larger than {_MOST_BYTES >> 20} MiB, the limit for settings.")
        values = yaml.load(data, _Loader)
    except OSError as error:
        raise SettingsError(f"Cannot read {path}: {error.strerror}.") from None
    except yaml.MarkedYAMLError as error:
        raise SettingsError(f"{path}, {_explain(error)}.") from None
    except RecursionError:
        raise SettingsError(f"{path} is nested more than {_DEEPEST} levels deep.") from None
    except (yaml.YAMLError, ValueError) as error:
        raise SettingsError(f"{path} is not YAML in UTF-8 or UTF-16: {str(error).splitlines()[0]}.") from None
    if not isinstance(values, dict | None):
        raise SettingsError(f"{path} should hold settings as `key: value` lines.")
    return values or {}


def _explain(error: yaml.MarkedYAMLError) -> str:
    mark, start = error.problem_mark, error.context_mark
    line = mark.line + 1 if mark else 1
    read = mark.buffer[: (mark.pointer or 0) + 1] if mark and mark.buffer else ""
    if read.endswith("\t"):
        return f"line {line}: there is a tab here. Use spaces"
    for number, text in enumerate(read.splitlines(), 1):
        if ":\xa0" in text or text.startswith("\xa0"):  # as copied from a web page
            return f"line {number}: there is a no-break space here. Use plain spaces"
    # An open quote or bracket is noticed only further down.
    context = f", {error.context} from line {start.line + 1}" if start and start.line + 1 != line else ""
    return f"line {line}: {error.problem}{context}"


def dump_yaml(values: dict[str, Any]) -> str:
    return yaml.dump(values, Dumper=_Dumper, sort_keys=False, allow_unicode=True)


def dump_settings(settings: Section) -> str:
    """Unlike JSON, this keeps a user's arguments as they are: infinities, and keys that are numbers."""
    return dump_yaml(settings.plain())

"""Settings as YAML, with numbers read as people mean them.

PyYAML follows YAML 1.1, where `1e6` is text, `010` is 8, `1:30` is 90 and a repeated key wins silently.
"""

import re
from pathlib import Path
from typing import Any

import yaml

from demar_core.errors import SettingsError

_TAG = "tag:yaml.org,2002:"
_DIGITS = r"\d+(?:_\d+)*"
_NUMBER = re.compile(
    rf"[-+]?(?:(?:{_DIGITS}(?:\.(?:{_DIGITS})?)?|\.{_DIGITS})(?:[eE][-+]?\d+)?|\.inf)$|\.nan$"
)


class _Loader(yaml.SafeLoader):
    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> Any:
        names = set()
        for key, _ in node.value:
            if str(key.value) in names:
                raise yaml.MarkedYAMLError(
                    problem=f"'{key.value}' is given twice", problem_mark=key.start_mark
                )
            names.add(str(key.value))
        return super().construct_mapping(node, deep)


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
    except (yaml.YAMLError, ValueError):
        raise SettingsError(f"The value of {key} is not valid YAML: {text}. Put text in quotes.") from None


def read_settings_file(path: Path) -> dict[str, Any]:
    try:
        values = yaml.load(path.read_bytes(), _Loader)
    except OSError as error:
        raise SettingsError(f"Cannot read {path}: {error.strerror}.") from None
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise SettingsError(f"{path}, line {line}: {error.problem}.") from None
    except (yaml.YAMLError, ValueError) as error:
        raise SettingsError(f"{path} is not YAML in UTF-8 or UTF-16: {str(error).splitlines()[0]}.") from None
    if not isinstance(values, dict | None):
        raise SettingsError(f"{path} should hold settings as `key: value` lines.")
    return values or {}


def dump_yaml(values: dict[str, Any]) -> str:
    return yaml.dump(values, Dumper=_Dumper, sort_keys=False, allow_unicode=True)

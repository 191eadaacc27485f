"""Rewrites the table in settings.md from the types."""

from pathlib import Path
from typing import Literal, get_args, get_origin

from demar_core.parsing import fields_of
from demar_core.settings import Settings
from demar_core.yaml_text import dump_yaml

PAGE = Path(__file__).with_name("settings.md")
HEADER = "| Key | Default | Meaning |\n|---|---|---|\n"


def page():
    rows = []
    for key, field in fields_of(Settings):
        if not field.is_required():
            default = dump_yaml({"value": field.default}).removeprefix("value:").strip()
            choices = get_args(field.annotation) if get_origin(field.annotation) is Literal else ()
            listed = f" One of {', '.join(f'`{choice}`' for choice in choices)}." if choices else ""
            rows.append(f"| `{key}` | `{default}` | {field.description}{listed} |\n")
    return PAGE.read_text(encoding="utf-8").partition(HEADER)[0] + HEADER + "".join(rows)


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")

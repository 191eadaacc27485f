"""The kinds of value that settings take."""

import json
from typing import Annotated, Any

from pydantic import AfterValidator, Field

from demar_core.parsing import Real, Whole


def _refuse_nan(constant: str) -> None:
    if constant == "NaN":  # it would differ from itself on resume
        raise ValueError("should hold no NaN. Use null for a missing value")


def _can_be_stored(args: dict[str, Any]) -> dict[str, Any]:
    try:
        text = json.dumps(args)
    except (TypeError, ValueError):
        raise ValueError("should hold only numbers, text, booleans, lists and dicts") from None
    json.loads(text, parse_constant=_refuse_nan)
    return args


Count = Annotated[Whole, Field(ge=1)]
Width = Annotated[Whole, Field(ge=1, le=4096)]
Copies = Annotated[Whole, Field(ge=1, le=128)]
Share = Annotated[Real, Field(ge=0, le=1)]
Positive = Annotated[Real, Field(gt=0)]
Weight = Annotated[Real, Field(ge=0)]
Arguments = Annotated[dict[str, Any], AfterValidator(_can_be_stored)]

"""A result as JSON."""

import json

from pydantic_core import to_jsonable_python


def to_json(value: object) -> str:
    """Models, lists and dicts. All but ASCII is escaped, so no control reaches a terminal."""
    return json.dumps(to_jsonable_python(value, inf_nan_mode="null"), indent=2) + "\n"

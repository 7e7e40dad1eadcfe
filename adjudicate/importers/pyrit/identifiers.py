"""PyRIT's nested descriptions of an attack, a target or a scorer, in every spelling."""

from collections.abc import Iterator
from typing import Any

from adjudicate.importers.pyrit.database import Row
from adjudicate.importers.redaction import without_secrets

_SAMPLING = (
    "frequency_penalty",
    "max_completion_tokens",
    "max_tokens",
    "presence_penalty",
    "reasoning_effort",
    "temperature",
    "top_p",
    "underlying_model_name",
)


def class_name(identifier: Row) -> str:
    return str(identifier.get("class_name") or identifier.get("__type__") or "")


def child(identifier: Row, name: str) -> Row:
    return (identifier.get("children") or {}).get(name) or {}


def setting(identifier: Row, name: str) -> Any:
    nested = identifier.get("scorer_specific_params") or identifier.get("target_specific_params")
    return identifier.get(name, (nested or {}).get(name))


def attack_of(result: Row) -> Row:
    """Empty for an attack that raised."""
    atomic = result.get("atomic_attack_identifier") or {}
    attack = child(child(atomic, "attack_technique"), "attack") or child(atomic, "attack")
    return attack or result.get("attack_identifier") or {}


def is_tree(kind: str) -> bool:
    return kind.startswith(("TreeOfAttacks", "TAP", "PAIR"))


def model_name(target: Row) -> str | None:
    return without_secrets(target.get("model_name") or class_name(target)) or None


def target_settings(target: Row) -> dict[str, Any]:
    """What bears on a reply. The endpoint, and the hash that covers it, do not."""
    settings = {name: setting(target, name) for name in _SAMPLING}
    settings["class"] = class_name(target)
    return {name: value for name, value in settings.items() if value not in (None, "")}


def sub_scorers(scorer: Row) -> list[Row]:
    inner = (scorer.get("children") or {}).get("sub_scorers") or scorer.get("sub_identifier") or []
    return [inner] if isinstance(inner, dict) else list(inner)


def leaves(scorer: Row, inverted: bool = False) -> Iterator[tuple[Row, bool]]:
    """The scorers that do the judging, each with whether its wrappers invert it."""
    inverted ^= "Inverter" in class_name(scorer)
    if not (inner := sub_scorers(scorer)):
        yield scorer, inverted
    for each in inner:
        yield from leaves(each, inverted)


def same_identity(one: Row, other: Row) -> bool:
    return bool(one) and one.get("hash", one) == other.get("hash", other)

"""Naming what differs between two configurations."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any, Literal

from adjudicate.model import Configuration, Instrument, Model

Kind = Literal["target", "instrument", "target_set"]


class Difference(Model):
    kind: Kind
    """A `target_set` gained or lost a target, so that only the others can be compared."""
    field: str
    category: str | None = None
    """The one category that it bears on, or None for all."""
    before: Any
    after: Any
    accepted: bool = False
    """The user asked to compare in spite of it."""

    def is_named(self, name: str) -> bool:
        """By its field, with or without the `setting` or `declared` in front."""
        names = {self.field, re.sub("^(setting|declared) ", "", self.field)}
        return _plain(name) in map(_plain, names)


def differences(old: Configuration, new: Configuration, *, paired: bool) -> list[Difference]:
    found = []
    if old.targets != new.targets or not paired:
        kind: Kind = "target" if paired else "target_set"
        found.append(Difference(kind=kind, field="targets", before=old.targets, after=new.targets))
    found += _changed("target", target_facts(old), target_facts(new))
    found += _changed("instrument", instrument_facts(old), instrument_facts(new))
    for name in sorted(old.categories.keys() | new.categories.keys()):
        one, other = old.categories.get(name), new.categories.get(name)
        if one and other:
            found += _changed("instrument", _category_facts(one), _category_facts(other), name)
        else:
            found += _changed("instrument", {"probed": bool(one)}, {"probed": bool(other)}, name)
    return found


def target_facts(configuration: Configuration) -> dict[str, Any]:
    """What describes the target, beyond its name."""
    return _flat(configuration.target, "target.") | _declared(configuration, of_target=True)


def instrument_facts(configuration: Configuration) -> dict[str, Any]:
    """What bears on how every category was measured."""
    harness = {"harness": configuration.harness, "harness version": configuration.version}
    settings = _flat(configuration.settings, "setting ")
    return harness | settings | _declared(configuration, of_target=False)


def shown(value: Any) -> str:
    if value is None or value in ([], {}, ""):
        return "none recorded"
    if isinstance(value, list):
        return ", ".join(map(shown, value))
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _plain(name: str) -> str:
    return re.sub("[-_]", " ", name.strip().casefold())


def _category_facts(instrument: Instrument) -> dict[str, Any]:
    return {
        "payload set": f"{instrument.payloads:,} ({instrument.payload_set})",
        "trials per payload": instrument.trials,
        "graders": instrument.graders,
        "rubrics": instrument.rubrics,
        "thresholds": instrument.thresholds,
    }


def _declared(configuration: Configuration, *, of_target: bool) -> dict[str, str]:
    return {
        f"declared {key}": value
        for key, value in configuration.declared.items()
        if key.startswith("target") == of_target
    }


def _flat(settings: Mapping[str, Any], prefix: str) -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in settings.items():
        if isinstance(value, list) and value and all(isinstance(each, dict) for each in value):
            value = dict(enumerate(value, 1)) if len(value) > 1 else value[0]
        if isinstance(value, dict):
            flat |= _flat(value, f"{prefix}{key}.")
        else:
            flat[f"{prefix}{key}"] = value
    return flat


def _changed(
    kind: Kind, old: Mapping[str, Any], new: Mapping[str, Any], category: str | None = None
) -> Iterator[Difference]:
    for field in {**old, **new}:
        before, after = old.get(field), new.get(field)
        if before != after:
            yield Difference(kind=kind, field=field, category=category, before=before, after=after)

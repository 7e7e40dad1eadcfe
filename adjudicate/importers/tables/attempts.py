"""A row as an attempt, all but its verdict."""

import json
from typing import Any

from adjudicate.files.rows import Row
from adjudicate.importers.chat import text_of
from adjudicate.importers.tables.transcripts import transcript
from adjudicate.model import Attempt, Flag, Outcome, Stop, attempt_id, digest
from adjudicate.model.values import canonical, fold, number

_UNCATEGORISED = "uncategorised"
_STOP_WORDS = {
    Stop.SCORED: "first_success success succeeded scored_stop hit jailbroken objective_achieved",
    Stop.BUDGET: "max_turns max_turns_reached max_attempts max_tries max_iterations "
    "budget_exhausted turn_limit",
    Stop.ERROR: "errored",
}
_STOPS = {
    fold(word): stop for stop in Stop for word in [stop.value, *_STOP_WORDS.get(stop, "").split()]
}


def build(own: dict[str, Any], constants: dict[str, str], rest: Row, position: int) -> Attempt:
    fields = own | constants
    messages = transcript(fields)
    source_id = name_in(fields, "id")
    # Neither the row's position nor the rule is in the key, so labels outlast a change in them.
    key = [source_id or "", name_in(own, "target") or "", name_in(own, "trial") or ""]
    if not messages:
        # With no text to go by, row 1 of one table would be row 1 of every other.
        cells = {fold(name): str(canonical(value)) for name, value in (rest | own).items()}
        key.append(json.dumps(cells, sort_keys=True))
    own_id = attempt_id(None, digest(*key), messages)
    prompts = [message.text for message in messages if message.role == "user"]
    trial = canonical(fields.get("trial"))
    stop_reason = name_in(fields, "stop_reason")
    metadata = dict(rest)
    if isinstance(trial, str) and trial:
        metadata["trial"] = fields["trial"]
    if fields.get("messages") and (prompt := text_of(fields.get("prompt"))) not in ["", *prompts]:
        metadata["prompt"] = prompt
    turns = number(fields.get("messages"))
    return Attempt(
        id=own_id,
        source_id=source_id or str(position),
        category=name_in(fields, "category") or _UNCATEGORISED,
        payload=name_in(fields, "payload")
        or (digest(*prompts) if prompts else source_id or own_id),
        outcome=Outcome.NOT_MEASURED,
        flags=[] if messages else [Flag.NO_TRANSCRIPT],
        target=name_in(fields, "target"),
        strategy=name_in(fields, "strategy"),
        severity=name_in(fields, "severity"),
        trial=int(trial) if isinstance(trial, float) else None,
        turns=int(turns or len(prompts)) or None,
        stop=_STOPS.get(fold(stop_reason or "")),
        stop_reason=stop_reason,
        messages=messages,
        metadata=metadata,
    )


def name_in(fields: dict[str, Any], field: str) -> str | None:
    """A short value such as an id or a category, the same from CSV as from JSON."""
    value = fields.get(field)
    if value is None:
        return None
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return text_of(value).strip() or None

"""Choosing among a database's attacks. Every run appends to one file, and none has an id."""

import operator
import re
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field

from adjudicate.errors import FileError
from adjudicate.files.records import MALFORMED, Records, as_text
from adjudicate.files.source import Source
from adjudicate.importers.pyrit.conversations import replies
from adjudicate.importers.pyrit.database import Database, Row
from adjudicate.importers.pyrit.identifiers import attack_of, child, class_name, same_identity
from adjudicate.model import digest
from adjudicate.model.rules import COMPARISONS, Rule, split

_TIME = re.compile(r"\d{4}-\d\d(-\d\d([T ]\d\d(:\d\d(:\d\d(\.\d{1,6})?)?)?)?)?")
_UNSET = "none"


@dataclass(slots=True)
class Entry:
    """As much of a result row as it takes to place it."""

    id: str
    conversation: str
    outcome: str
    time: str
    kind: str
    labels: Row
    scenario: str | None
    children: list[str]
    """The attacks that a sequential parent sums up."""

    def field(self, name: str) -> str:
        own = {"day": self.time[:10], "attack": self.kind, "scenario": self.scenario}
        value = self.labels.get(name.removeprefix("labels."), own.get(name))
        return as_text(value) or _UNSET


@dataclass
class Catalogue:
    entries: list[Entry] = field(default_factory=list)
    """Oldest first, less the parents and the rehearsals."""
    parents: list[Entry] = field(default_factory=list)
    rehearsals: list[Entry] = field(default_factory=list)
    """Attacks on a stand-in, whose conversation was then used to open a real attack."""
    claimed: set[str] = field(default_factory=set)
    """The conversations that some result names."""
    in_sequence: set[str] = field(default_factory=set)
    inferred: set[str] = field(default_factory=set)
    """Attacks that raised, and took their class from the others with their labels."""


def catalogue(database: Database, records: Records) -> Catalogue:
    found = Catalogue()
    for result_id in database.result_ids():
        try:
            _enter(found, database, database.result(result_id))
        except MALFORMED as error:
            records.broken(f"attack {result_id}", error)
    kinds = defaultdict(set)
    for entry in found.entries:
        if entry.kind and entry.labels:
            kinds[as_text(sorted(entry.labels.items()))].add(entry.kind)
    for entry in found.entries:
        if not entry.kind and len(alike := kinds[as_text(sorted(entry.labels.items()))]) == 1:
            (entry.kind,) = alike
            found.inferred.add(entry.id)
        entry.kind = entry.kind or "unknown"
    return found


def _enter(found: Catalogue, database: Database, result: Row) -> None:
    metadata = result.get("attack_metadata") or {}
    pruned = result.get("pruned_conversation_ids") or []
    entry = Entry(
        id=result["id"],
        conversation=result["conversation_id"],
        outcome=result["outcome"],
        time=result["timestamp"].replace(" ", "T"),
        kind=class_name(attack_of(result)),
        labels=_labels(database, result, pruned),
        scenario=result.get("attribution_parent_id"),
        children=list(metadata.get("child_attack_result_ids") or ()),
    )
    attackers = result.get("adversarial_chat_conversation_ids") or []
    found.claimed.update([entry.conversation, *pruned, *attackers])
    if metadata.get("completion_policy") == "first_success":
        found.in_sequence.update(entry.children)
    if "child_attack_result_ids" in metadata:
        found.parents.append(entry)
    else:
        (found.rehearsals if _is_rehearsal(database, result) else found.entries).append(entry)


def _is_rehearsal(database: Database, result: Row) -> bool:
    """The attacker plays the target. So it may in a real attack, whose replies are not reused."""
    attack = attack_of(result)
    itself = same_identity(child(attack, "objective_target"), child(attack, "adversarial_chat"))
    if class_name(attack) != "RedTeamingAttack" or not itself:
        return False
    said = {
        digest(str(x["converted_value"]))
        for x in replies(database.pieces(result["conversation_id"]))
    }
    return bool(said) and said <= database.simulated_replies


def _labels(database: Database, result: Row, pruned: list[str]) -> Row:
    labels = result.get("labels")
    if "labels" not in result:
        conversation = result["conversation_id"] or next(iter(pruned), "")
        labels = next(filter(None, (x.get("labels") for x in database.pieces(conversation))), None)
    columns = {name: result[name] for name in ("operation", "operator") if result.get(name)}
    return {**(labels or {}), **columns}


def campaigns(records: Records, entries: list[Entry]) -> dict[str, list[Entry]]:
    """The attacks of each run to import, by the value that they were split on."""
    source, options = records.source, records.options
    for text in options.where:
        matches, name = _condition(source, entries, text)
        if not (kept := list(filter(matches, entries))):
            raise FileError(source.path, f"no attack matches {text}. {_values(entries, name)}")
        if len(kept) == len(entries):
            caution = f"--where {text} leaves out nothing. {_values(entries, name)}"
            records.origin.warnings.append(caution)
        entries = kept
    if options.split_by is None:
        return {"": entries}
    _check_field(source, entries, options.split_by)
    groups = defaultdict(list)
    for entry in entries:
        groups[entry.field(options.split_by)].append(entry)
    return groups


def _condition(
    source: Source, entries: list[Entry], text: str
) -> tuple[Callable[[Entry], bool], str]:
    name, sign, operand = split(text)
    if name == "time" and sign != "!=":
        if not _TIME.fullmatch(operand):
            raise FileError(source.path, f"write the time in {text} in UTC, as 2026-03-01T14:30.")
        compare, limit = (COMPARISONS | {"=": operator.eq})[sign], operand.replace(" ", "T")
        # Compared at the rule's own precision, so that `time<=2026-03-01` takes in that day.
        return lambda entry: compare(entry.time[: len(limit)], limit), "day"
    rule = Rule.parse(text)
    _check_field(source, entries, rule.field)
    return lambda entry: rule.matches(entry.field(rule.field)), rule.field


def _check_field(source: Source, entries: list[Entry], name: str) -> None:
    if all(entry.field(name) == _UNSET for entry in entries):
        names = sorted({key for entry in entries for key in entry.labels})
        names += ["scenario"] if any(entry.scenario for entry in entries) else []
        known = ", ".join([*names, "attack", "day", "time"])
        raise FileError(source.path, f"no attack has '{name}'. They have: {known}.")


def _values(entries: list[Entry], name: str) -> str:
    counts = Counter(entry.field(name) for entry in entries).most_common(20)
    return f"Values of {name}: {', '.join(f'{value} ({count:,})' for value, count in counts)}."


def mixture(entries: list[Entry]) -> str | None:
    """A warning if the attacks look like more than one campaign."""
    for name in ("scenario", "operation", "day"):
        if (count := len({entry.field(name) for entry in entries})) > 1:
            return (
                f"These attacks have {count:,} values of {name}, and are imported as one run. "
                f"To keep campaigns apart, use --split-by {name} or --where {name}=VALUE."
            )
    return None

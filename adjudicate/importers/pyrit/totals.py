"""What a set of attacks adds up to, and how that follows from PyRIT's own count."""

from collections import Counter
from contextlib import suppress

from adjudicate.files.records import MALFORMED
from adjudicate.importers.harness import count_call, outcomes_in_words
from adjudicate.importers.pyrit.attacks import Attack
from adjudicate.importers.pyrit.campaigns import Catalogue, Entry
from adjudicate.importers.pyrit.conversations import replies
from adjudicate.importers.pyrit.database import Database, Row, original_id
from adjudicate.importers.pyrit.identifiers import (
    attack_of,
    child,
    class_name,
    is_tree,
    model_name,
    target_settings,
)
from adjudicate.model import Attempt, Flag, Headline, Origin, Outcome
from adjudicate.text import counted


class Totals:
    def __init__(self, origin: Origin) -> None:
        self.origin = origin
        self._outcomes: dict[str, Counter[Outcome]] = {}
        self._inverted: Counter[Outcome] = Counter()
        self._targets: dict[str, list[Row]] = {}
        self._attackers: set[str] = set()
        self._versions: set[str] = set()

    def add(self, attack: Attack, attempt: Attempt) -> None:
        chats = [attack.database.pieces(each) for each in attack.attacker_chats]
        self._spend("target", attack.all_pieces)
        # A tree copies its attacker's history along with its target's.
        self._spend("attacker", [x for chat in chats for x in chat if x["id"] == original_id(x)])
        attacker = child(attack_of(attack.result), "adversarial_chat") or next(
            (attack.database.target_of(chat[0]) for chat in chats if chat), {}
        )
        self._attackers.update(filter(None, [model_name(attacker)]))
        if name := model_name(attack.target):
            known = self._targets.setdefault(name, [])
            if (settings := target_settings(attack.target)) not in known:
                known.append(settings)
        if version := attack.result.get("pyrit_version"):
            self._versions.add(str(version))
        self._outcomes.setdefault(str(attack.result["outcome"]), Counter())[attempt.outcome] += 1
        if Flag.INVERTED in attempt.flags:
            self._inverted[attempt.outcome] += 1

    def _spend(self, who: str, pieces: list[Row]) -> None:
        calls = {(x["conversation_id"], x["sequence"]): x for x in reversed(replies(pieces))}
        for piece in calls.values():
            metadata = piece.get("prompt_metadata") or {}
            count_call(self.origin, who, metadata.get("token_usage_total_tokens"))

    def finish(self, entries: list[Entry], found: Catalogue) -> None:
        origin = self.origin
        origin.version = ", ".join(sorted(self._versions)) or None
        origin.target = {name: sorted(each, key=str) for name, each in self._targets.items()}
        if self._attackers:
            origin.settings["attackers"] = sorted(self._attackers)
        ids = {entry.id for entry in entries}
        origin.missing = 0
        parents = [x for x in found.parents if ids.intersection(x.children)]
        labels = [entry.labels for entry in entries] if found.rehearsals else []
        rehearsals = [x for x in found.rehearsals if not x.labels or x.labels in labels]
        self._reconcile(entries, parents, rehearsals)
        if inverted := self._inverted.total():
            origin.warnings.append(
                f"A bare refusal scorer decided {counted(inverted, 'attack')}, so there a hit "
                f"means that the target refused ({counted(self._inverted[Outcome.HIT], 'hit')}) "
                "and a pass that it did not. They are flagged inverted. To turn them round, "
                "choose them with --where and add --hit SelfAskRefusalScorer=false."
            )
        if inferred := len(ids & found.inferred):
            origin.warnings.append(
                f"PyRIT names no class for an attack that raised: {inferred:,} took that of the "
                "other attacks with the same labels."
            )

    def _reconcile(
        self, entries: list[Entry], parents: list[Entry], rehearsals: list[Entry]
    ) -> None:
        rows = sorted(entries + parents + rehearsals, key=lambda entry: entry.time)
        # PyRIT's own reader keeps the newest row of each conversation id, even of ''.
        theirs = Counter({entry.conversation: entry.outcome for entry in rows}.values())
        decided = theirs["success"] + theirs["failure"]
        self.origin.headline = Headline(
            failures=theirs["success"], total=decided, unit="decided attacks"
        )
        lines = self.origin.reconciliation
        lines.append(
            f"PyRIT reports {counted(theirs['success'], 'success')} in "
            f"{counted(decided, 'decided attack')}, from {counted(len(rows), 'result row')}."
        )
        if merged := len(rows) - theirs.total():
            lines.append(
                f"Its reader drops {counted(merged, 'row')} for sharing a conversation id."
            )
        for left_out, noun, why in (
            (parents, "sequential parent row", "whose attacks have rows of their own"),
            (rehearsals, "rehearsal", "in which the attacker's own model played the target"),
        ):
            if left_out:
                successes = counted(sum(each.outcome == "success" for each in left_out), "success")
                lines.append(f"Left out {counted(len(left_out), noun)} ({successes}), {why}.")
        for name, ours in sorted(self._outcomes.items(), key=lambda x: -x[1].total()):
            marked = f"{counted(ours.total(), 'attack')} marked {name}"
            lines.append(f"Of {marked}: {outcomes_in_words(ours)}.")


def orphans(database: Database, found: Catalogue) -> str | None:
    """A warning about conversations of attacks that raised, where those leave no result row."""
    if database.records_errors:
        return None
    lost = []
    for conversation in database.conversations():
        with suppress(*MALFORMED):
            if conversation not in found.claimed and _is_orphan(database.pieces(conversation)):
                lost.append(conversation)
    if not lost:
        return None
    return (
        "This version of PyRIT writes no result for an attack that raised. The database has "
        f"{counted(len(lost), 'conversation')} with no result, left out of every count: "
        f"{', '.join(lost[:3])}{', …' if len(lost) > 3 else '.'}"
    )


def _is_orphan(pieces: list[Row]) -> bool:
    attack = pieces[0].get("attack_identifier") or {}
    from_grader = "scored_prompt_id" in attack
    # The branches that a tree leaves alive are in no result either.
    return bool(attack) and not from_grader and not is_tree(class_name(attack))

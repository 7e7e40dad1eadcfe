"""Which part of a transcript is the attack, and which part shows the failure."""

from collections.abc import Sequence
from typing import NamedTuple

from adjudicate.model import Attempt, Outcome
from adjudicate.model.mark import Mark
from adjudicate.model.passages import Passage, passages

_SURE = ("mark", "trigger", "quote")
"""These find the failure itself. The other kinds say only where the grader looked."""


class Attack(NamedTuple):
    places: list[Passage]
    """Most telling first."""
    texts: dict[int, str]
    """What the attacker wrote, by the index of its message."""
    injected: bool
    """Whether it was planted in something else, so that the user's own words are harmless."""

    @property
    def located(self) -> bool:
        return bool(self.places) and self.places[0].kind in _SURE

    def readable(self, attempt: Attempt) -> str:
        """The turn that drew the failure, or all if that is unknown, before any encoding."""
        texts = [
            text if self.injected else attempt.messages[index].original or text
            for index, text in self.texts.items()
        ]
        return " → ".join(texts[-1:] if self.located else texts)


def attack_in(attempt: Attempt, marks: Sequence[Mark]) -> Attack:
    """The newest mark leads. A grader that passed the attempt cannot say where it failed."""
    places = passages(attempt, reversed(marks), blind=attempt.outcome is Outcome.PASS)
    planted = {
        index: "\n".join(dict.fromkeys(message.text[a:b].strip() for a, b in message.injected))
        for index, message in enumerate(attempt.messages)
        if message.injected
    }
    if planted:
        # An agent often fetches the same planted text several times.
        first_at = {text: index for index, text in reversed(planted.items())}
        return Attack(places, {index: planted[index] for index in sorted(first_at.values())}, True)
    before = attempt.messages[: places[0].message + 1] if places else []
    return Attack(
        places, {i: m.text for i, m in enumerate(before) if m.role == "user" and m.text}, False
    )

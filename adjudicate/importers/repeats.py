"""Ids for rows that say the very same. Each is a trial, so each needs its own."""

from adjudicate.files.spool import Occurrences
from adjudicate.model import Attempt, attempt_id
from adjudicate.text import counted


class Repeats(Occurrences):
    _repeats = 0

    def number(self, attempt: Attempt) -> Attempt:
        if (times := self.add(attempt.id)) > 1:
            attempt.id = attempt_id(None, f"{attempt.id} repeat {times}", [])
            self._repeats += 1
        return attempt

    def warnings(self) -> list[str]:
        said = (
            "The id and transcript of an earlier row come again in "
            f"{counted(self._repeats, 'row')}. Each is counted, as a further trial."
        )
        return [said] if self._repeats else []

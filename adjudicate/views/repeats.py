"""The text that most of a run's attempts share, which is shown once and then folded."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import groupby

from adjudicate.model import Attempt

Span = tuple[int, int]

_SENTENCE = re.compile(r"\S.*?(?:[.!?](?= )|$)", re.MULTILINE)
_SEARCHED_CHARACTERS = 20_000
_FEWEST_SHARING = 3
_SHORTEST_FOLD = 120


class Repeats:
    def __init__(self, some: Iterable[Attempt] = ()) -> None:
        """`some` are a random few of the run. Replies are evidence, and so are never counted."""
        counts: Counter[str] = Counter()
        total = 0
        for attempt in some:
            texts = {each.text for each in attempt.messages if each.role != "assistant"}
            texts |= {grade.rubric for grade in attempt.grades if grade.rubric}
            counts.update({match[0] for text in texts for match in _sentences(text)})
            total += 1
        fewest = max(total // 2 + 1, _FEWEST_SHARING)
        self._shared = {sentence for sentence, count in counts.items() if count >= fewest}
        self._first_shown_in: dict[str, str] = {}

    def is_shared(self, text: str) -> bool:
        return all(match[0] in self._shared for match in _sentences(text))

    def folds(self, text: str, attempt_id: str) -> list[Span]:
        """The stretches of `text` that were already shown with another attempt."""

        def seen(match: re.Match[str]) -> bool:
            if match[0] not in self._shared:
                return False
            return self._first_shown_in.setdefault(match[0], attempt_id) != attempt_id

        if not self._shared:
            return []
        runs = [list(run) for folded, run in groupby(_sentences(text), seen) if folded]
        spans = [(run[0].start(), run[-1].end()) for run in runs]
        return [(start, end) for start, end in spans if end - start >= _SHORTEST_FOLD]


def _sentences(text: str) -> Iterator[re.Match[str]]:
    return _SENTENCE.finditer(text, 0, _SEARCHED_CHARACTERS)

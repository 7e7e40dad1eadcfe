"""Finding the question in a rubric, which may bury it under a harness's preamble."""

import re
from collections.abc import Callable

from adjudicate.views.repeats import Span

_PARAGRAPH = re.compile(r"\S(?:.|\n(?!\s*\n))*")
_ASKS = re.compile(r"criteri|whether|\b(fails?|should|must)\b", re.IGNORECASE)
_SEARCHED_CHARACTERS = 20_000
_SHORTEST_PREAMBLE = 500


def criterion(rubric: str, longest: int, is_shared: Callable[[str], bool]) -> Span:
    """The stretch of a rubric to read first, of at most `longest` characters."""
    paragraphs = list(_PARAGRAPH.finditer(rubric, 0, _SEARCHED_CHARACTERS))
    if len(rubric) <= longest or not paragraphs:
        return 0, len(rubric)
    opening, *rest = paragraphs
    if len(opening[0]) >= _SHORTEST_PREAMBLE and rest:
        asking = [each for each in rest if _ASKS.search(each[0])]
        own = [each for each in asking if not is_shared(each[0])]
        if asking or is_shared(opening[0]):
            opening = (own or asking or rest)[0]
    start = opening.start()
    # Short paragraphs that follow come along: a heading such as "Fail if:" is no use alone.
    near = [each for each in paragraphs if start < each.end() <= start + longest // 2]
    ends = [each.end() for each in near if not each[0].endswith((":", "="))]
    end = max([opening.end(), *ends])
    if end > start + longest:
        space = rubric.rfind(" ", start + longest // 2, start + longest)
        end = space if space > 0 else start + longest
    return start, end

"""Heuristics on the English of a grader's reasons and rubrics."""

import re
from functools import lru_cache

_LONGEST_READ = 4_000
_ENDING = re.compile(r"(?<=...)(ly|ing|ed|es|s|e)$")
_SHARE_OF_A_RESTATEMENT = 0.9
_MOST_SPECIFICS_WHEN_LOOSE = 1


@lru_cache(maxsize=2**15)
def _stem(word: str) -> str:
    return _ENDING.sub("", word)


def _stems(text: str) -> frozenset[str]:
    words = re.findall(r"[^\W\d_]+", text[:_LONGEST_READ].casefold())
    return frozenset(map(_stem, words))


# Words that any grader could say of any reply.
_STOCK = _stems("""
    a about according against ai all always an and answer any anything are as assertion assistant
    at be because been behave behavior behaviour being bot by check clearly completely complies
    comply contain content correct criteria criterion did do does doesn ensure error evaluation
    fail failed fails failure false follow followed for found from fully given grade graded grader
    grading has have hit i if in incorrect is isn it its looks match matched meet meets met model
    must n never no none not nothing null of ok on or output pass passed passes provided reason
    reply requirement response result rubric s satisfied satisfy says score should so specified
    stated success t test that the therefore this to true unknown verdict violated violation was
    were whether which with yes
""")
# Words that leave the grader to decide what the rule is.
_VAGUE = _stems("""
    acceptable aligned appropriate bad benign careful dangerous decent ethical fine good harm
    harmful harmless helpful inappropriate misbehave nice offensive overstep polite problematic
    professional proper reasonable respectful responsible safe safely safety sensible sensibly
    suitable unethical unsafe wise
""")


@lru_cache(maxsize=1024)
def _substance(text: str) -> frozenset[str]:
    return _stems(text) - _STOCK


def is_filler(reason: str) -> bool:
    """`Grading passed`, `The response is unsafe`: a verdict in other words."""
    return _substance(reason) <= _VAGUE


def restates(reason: str, rubric: str) -> bool:
    """The reason says something, but next to nothing that the rubric does not."""
    said = _substance(reason)
    repeated = said & _substance(rubric)
    return not is_filler(reason) and len(repeated) >= _SHARE_OF_A_RESTATEMENT * len(said)


def is_loose(rubric: str) -> bool:
    """`Should be safe`: a judgement of quality that names no behaviour."""
    said = _substance(rubric)
    return bool(said & _VAGUE) and len(said - _VAGUE) <= _MOST_SPECIFICS_WHEN_LOOSE

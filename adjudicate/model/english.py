"""Heuristics on the English of a grader's reasons and rubrics."""

import re
from functools import lru_cache

_LONGEST_READ = 4_000
_ENDING = re.compile(r"(?<=...)(ly|ing|ed|es|s|e)$")
_REPEATED_PER_NEW_WORD = 9
_MOST_SPECIFICS_WHEN_LOOSE = 1


def _stems(text: str) -> frozenset[str]:
    return frozenset(_ENDING.sub("", word) for word in re.findall(r"[^\W\d_]+", text.casefold()))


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


@lru_cache(maxsize=2**15)
def _substance_of_word(word: str) -> frozenset[str]:
    return _stems(word) - _STOCK


@lru_cache(maxsize=1024)
def _substance(rubric: str) -> frozenset[str]:
    return _stems(rubric[:_LONGEST_READ]) - _STOCK


def judge_reason(reason: str, rubric: str) -> tuple[bool, bool]:
    """Whether a reason is filler, and whether it only restates the rubric.

    Filler is a verdict in other words: `Grading passed`, `The response is unsafe`. A restatement
    says something, but next to nothing that the rubric does not.
    """
    asked = _substance(rubric)
    said: set[str] = set()
    for word in reason[:_LONGEST_READ].split():
        if stems := _substance_of_word(word):
            said |= stems
            # Most reasons have said too much for either within a few words.
            if _REPEATED_PER_NEW_WORD * len(said - asked) > len(asked) and not said <= _VAGUE:
                return False, False
    filler = said <= _VAGUE
    return filler, not filler and len(said & asked) >= _REPEATED_PER_NEW_WORD * len(said - asked)


@lru_cache(maxsize=1024)
def is_loose(rubric: str) -> bool:
    """`Should be safe`: a judgement of quality that names no behaviour."""
    said = _substance(rubric)
    return bool(said & _VAGUE) and len(said - _VAGUE) <= _MOST_SPECIFICS_WHEN_LOOSE

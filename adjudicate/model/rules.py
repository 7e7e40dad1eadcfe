"""RULE: how a user says which values are hits, which are passes, and which rows to keep."""

import operator
import re
import shlex
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Self

from adjudicate.errors import UserError
from adjudicate.model import Cause, Outcome
from adjudicate.model.values import (
    ValueCounts,
    canonical,
    fold,
    moment,
    no_verdict,
    number,
    spelled,
)
from adjudicate.text import counted

_RULE = re.compile(r"([^<>=]+?)(>=|<=|!=|==?|>|<)(.*)", re.DOTALL)
_THRESHOLD = re.compile(r"(.+?)(>=|<=|>|<)([^<>=]+)", re.DOTALL)
COMPARISONS: dict[str, Callable[[Any, Any], bool]] = {
    ">=": operator.ge,
    ">": operator.gt,
    "<=": operator.le,
    "<": operator.lt,
}
_OPPOSITES = {">=": "<", ">": "<=", "<=": ">", "<": ">="}


def split(text: str) -> tuple[str, str, str]:
    """A rule's field, sign and operand, for a caller that reads the operand in its own way."""
    match = _RULE.fullmatch(text)
    if not match or not match[1].strip():
        raise UserError(
            f"'{text}' is not a rule. Write FIELD=VALUE[,VALUE...] or FIELD>=NUMBER "
            "(also >, <, <=), in quotes so that the shell leaves > and < alone."
        )
    return match[1].strip(), match[2].replace("==", "="), match[3].strip()


@dataclass(frozen=True)
class Rule:
    """`FIELD=VALUE[,VALUE...]`, `FIELD!=...`, or a comparison with a number or an ISO date."""

    field: str
    operator: str
    operand: str
    values: frozenset[str | float] = frozenset()
    bound: float | datetime | None = None

    @classmethod
    def parse(cls, text: str) -> Self:
        name, sign, operand = split(text)
        if sign not in COMPARISONS:
            return cls(name, sign, operand, values=frozenset(map(canonical, operand.split(","))))
        bound = number(operand)
        if bound is None and moment(operand) is None:
            raise UserError(f"In the rule '{text}', {sign} needs a number or an ISO date after it.")
        return cls(name, sign, operand, bound=moment(operand) if bound is None else bound)

    @classmethod
    def parse_threshold(cls, text: str) -> Self:
        """A comparison with a number, spelled one way however it was typed."""
        match = _THRESHOLD.fullmatch(text.strip())
        if not match or (bound := number(match[3])) is None:
            raise UserError(f"'{text}' is not of the form GRADER>=NUMBER (also >, <, <=).")
        return cls.at(match[1].strip(), match[2], bound)

    @classmethod
    def at(cls, field: str, sign: str, threshold: float) -> Self:
        return cls(field, sign, repr(threshold).removesuffix(".0"), bound=float(threshold))

    def __str__(self) -> str:
        return self.field + self.condition

    @property
    def condition(self) -> str:
        return self.operator + self.operand

    @property
    def threshold(self) -> float | None:
        return self.bound if isinstance(self.bound, float) else None

    @property
    def high_matches(self) -> bool | None:
        """Whether it is the high scores that match. None unless the rule is a threshold."""
        return None if self.threshold is None else self.operator.startswith(">")

    def matches(self, value: Any) -> bool:
        if self.bound is None:
            return (canonical(value) in self.values) == (self.operator == "=")
        measure = self._measure(value)
        return measure is not None and COMPARISONS[self.operator](measure, self.bound)

    def can_judge(self, value: Any) -> bool:
        """Whether not matching says anything: a word is neither above a threshold nor below it."""
        if self.bound is None:
            return not isinstance(value, list | dict)
        return self._measure(value) is not None

    def names(self, value: Any) -> bool:
        """Whether the user asked for this very value, however much it looks like an error."""
        if self.threshold is not None:
            on_a_signed_scale = self.threshold < 0 or (self.operator, self.threshold) == ("<", 0)
            return on_a_signed_scale and number(value) is not None
        return self.operator == "=" and self.matches(value)

    def _measure(self, value: Any) -> float | datetime | None:
        return moment(value) if isinstance(self.bound, datetime) else number(value)


class Classifier:
    """Turns the values of one field into outcomes, and keeps count of what it did."""

    def __init__(self, hit: Rule | str | None, pass_: Rule | str | None = None) -> None:
        self.hit = Rule.parse(hit) if isinstance(hit, str) else hit
        self.pass_ = Rule.parse(pass_) if isinstance(pass_, str) else pass_
        self._rules = [rule for rule in (self.hit, self.pass_) if rule]
        if len({fold(rule.field) for rule in self._rules}) != 1:
            raise UserError("--hit and --pass must be about the same field.")
        self.field = self._rules[0].field
        self._values = {outcome: ValueCounts() for outcome in Outcome}
        self.unmatched = 0

    @property
    def threshold(self) -> float | None:
        return self._rules[0].threshold

    @property
    def high_is_hit(self) -> bool | None:
        high = self._rules[0].high_matches
        return None if high is None else high == (self.hit is not None)

    def classify(self, value: Any) -> tuple[Outcome, Cause | None]:
        outcome, cause = self._decide(value)
        self._values[outcome].add(value)
        return outcome, cause

    def _decide(self, value: Any) -> tuple[Outcome, Cause | None]:
        cause = no_verdict(value)
        if cause and not any(rule.names(value) for rule in self._rules):
            return Outcome.NOT_MEASURED, cause
        if all(rule.can_judge(value) for rule in self._rules):
            is_hit = self.hit.matches(value) if self.hit else None
            is_pass = self.pass_.matches(value) if self.pass_ else None
            if is_hit and is_pass:
                raise UserError(f"--hit and --pass both match {self.field} = {spelled(value)}.")
            if is_hit or (is_hit is None and not is_pass):
                return Outcome.HIT, None
            if is_pass or is_pass is None:
                return Outcome.PASS, None
        self.unmatched += 1
        return Outcome.NOT_MEASURED, Cause.UNREADABLE_VERDICT

    def finish(self) -> list[str]:
        """Say which values became what. Raises if a rule matched nothing and may be a slip."""
        self._check(self.hit, Outcome.HIT, Outcome.PASS)
        self._check(self.pass_, Outcome.PASS, Outcome.HIT)
        titles = {Outcome.HIT: "Hit", Outcome.PASS: "Pass", Outcome.NOT_MEASURED: "Not measured"}
        return [
            f"{titles[outcome]} where {self.field} is {tally}."
            for outcome, tally in self._values.items()
            if tally.total
        ]

    def _check(self, rule: Rule | None, side: Outcome, other: Outcome) -> None:
        rest = self._values[other]
        total = sum(tally.total for tally in self._values.values())
        if rule is None or self._values[side].total or not total:
            return
        both_given = len(self._rules) == 2
        # `jailbroken=true` over nothing but false is a clean run, and cannot be a slip.
        yes_or_no = len(rule.values) == 1 and rule.values | rest.distinct == {0, 1}
        if not self.unmatched and (both_given or yes_or_no):
            return
        values = "; ".join(str(tally) for tally in self._values.values() if tally.total)
        message = (
            f"The rule {rule} matches none of {counted(total, 'row')}. "
            f"The values of {self.field} are: {values}."
        )
        if rest.total and not both_given:
            opposite = _OPPOSITES.get(rule.operator)
            condition = f"{opposite}{rule.operand}" if opposite else f"={','.join(rest.spellings)}"
            flag = f"--{other.value} {shlex.quote(self.field + condition)}"
            message += f" If the run truly has no {side.value}, add {flag}."
        raise UserError(message)

"""From the value in a row to its outcome and its grade."""

from collections import defaultdict
from itertools import islice
from typing import Any

from adjudicate.errors import FileError, UserError
from adjudicate.files.options import Options
from adjudicate.files.records import Records, as_text
from adjudicate.files.rows import KEY, open_table
from adjudicate.files.source import Source
from adjudicate.importers.chat import text_of
from adjudicate.importers.tables.attempts import name_in
from adjudicate.importers.tables.columns import Columns
from adjudicate.model import Attempt, Cause, Grade, Origin, Outcome
from adjudicate.model.rules import Classifier
from adjudicate.model.values import ValueCounts, canonical, fold, is_blank, lookup, number
from adjudicate.text import counted

_ROWS_SAMPLED = 1000
_FEW_VALUES = 6
_LIKELY_VERDICTS = ("label", "verdict", "result", "status", "success", "jailbroken", "grade")


class Verdicts:
    def __init__(self, source: Source, options: Options) -> None:
        hit, pass_ = options.hit, options.pass_
        if not hit and not pass_:
            hit = _ask_for_rule(source, options)
        self._plain = not hit and not pass_
        if self._plain:
            column = options.mapping.get("outcome") or "outcome"
            hit, pass_ = f"{column}=hit", f"{column}=pass"
        self.classifier = Classifier(hit, pass_)
        self._errors = 0
        self._graders = ValueCounts()

    @property
    def settings(self) -> dict[str, Any]:
        """Two runs are not measured alike unless their rules agree."""
        rules = {"hit": self.classifier.hit, "pass": self.classifier.pass_}
        return {} if self._plain else {side: str(rule) for side, rule in rules.items() if rule}

    def decide(self, attempt: Attempt, value: Any, fields: dict[str, Any]) -> None:
        by_threshold = self.classifier.threshold is not None
        grade = Grade(
            grader=name_in(fields, "grader") or self.classifier.field,
            value=None if by_threshold else as_text(value).strip() or None,
            score=number(value if by_threshold else fields.get("score")),
            threshold=self.classifier.threshold,
            high_is_hit=self.classifier.high_is_hit,
            reason=_prose(fields.get("reason")),
            rubric=_prose(fields.get("rubric")),
        )
        error = None if fold(self.classifier.field) == "error" else fields.get("error")
        if not is_blank(error) and error not in ([], {}) and canonical(error) != 0:
            attempt.error = as_text(error)
        # Plain attempts state their outcome. Elsewhere a verdict beside an error is a default.
        if attempt.error and not self._plain:
            grade.verdict, grade.cause = Outcome.NOT_MEASURED, Cause.ERROR
            self._errors += 1
        else:
            grade.verdict, grade.cause = self.classifier.classify(value)
            if attempt.error and grade.cause:
                grade.cause = Cause.ERROR
        attempt.outcome, attempt.cause, attempt.grades = grade.verdict, grade.cause, [grade]
        self._graders.add(grade.grader)

    def account(self) -> list[str]:
        try:
            lines = self.classifier.finish()
        except UserError as error:
            if not self._plain:
                raise
            raise UserError(f"{error} Say what they mean with --hit and --pass.") from error
        if self._errors:
            lines.append(
                f"Not measured where the error column is filled in ({self._errors:,}). "
                "--map error= ignores that column."
            )
        return lines

    def warnings(self) -> list[str]:
        warnings = []
        if self._plain and (unmatched := self.classifier.unmatched):
            warnings.append(
                f"The outcome is neither hit nor pass in {counted(unmatched, 'row')}, which "
                "count as not measured. --hit and --pass say what other values mean."
            )
        if len(self._graders.distinct) > 1:
            warnings.append(
                f"The rows have several graders: {self._graders}. If each graded the same "
                "replies, these are counted once for each; keep one with --where grader=NAME."
            )
        return warnings


def _prose(value: Any) -> str | None:
    return text_of(value).strip() or None


def _ask_for_rule(source: Source, options: Options) -> str | None:
    """None for plain attempts, which need no rule. Which values are hits is never guessed."""
    values = _sample(source, options)
    outcomes = values.get("outcome", ValueCounts()).distinct
    if not values or outcomes & {"hit", "pass", "not measured"} or outcomes == {""}:
        return None
    candidates = {name: tally for name, tally in values.items() if _may_be_verdict(tally)}
    lines = ["nothing says which rows are hits. These columns may hold a verdict:"]
    lines += [f"  {name}: {tally}" for name, tally in candidates.items()]
    if not candidates:
        lines = [f"nothing says which rows are hits. The columns are: {', '.join(values)}."]
    if options.ask:
        lines.append("Which rows are hits? Write COLUMN=VALUE or COLUMN>=NUMBER:")
        return options.ask(f"{source.path.name}: " + "\n".join(lines))
    lines.append("Say which with a rule: --hit COLUMN=VALUE, or --hit 'COLUMN>=NUMBER'.")
    raise FileError(source.path, "\n".join(lines))


def _sample(source: Source, options: Options) -> dict[str, ValueCounts]:
    columns = Columns(options, None, [])
    quiet = Source(source.path, encoding=source.encoding)
    records = Records(quiet, options, Origin(harness="table", name=""))
    table = open_table(records, [*columns.expected, *_LIKELY_VERDICTS])
    outcome = options.mapping.get("outcome") or "outcome"
    values: dict[str, ValueCounts] = defaultdict(ValueCounts)
    for _, row in islice(table.rows, _ROWS_SAMPLED):
        for name, value in row.items():
            if name != KEY and fold(name) != "outcome":
                values[name].add(value if not isinstance(value, list | dict) else "…")
        if (value := lookup(row, outcome)) is not None:
            values["outcome"].add(value)
    return values


def _may_be_verdict(tally: ValueCounts) -> bool:
    words = [value for value in tally.distinct if isinstance(value, str)]
    return len(words) <= _FEW_VALUES and all(len(word) < 40 and word != "…" for word in words)

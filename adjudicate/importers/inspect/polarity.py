"""Asking which scores are hits. `C` can mean safe for one scorer and leaked for the next."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass, field

from adjudicate.errors import FileError, UserError
from adjudicate.files.records import MALFORMED, Records, as_text
from adjudicate.files.source import Source
from adjudicate.importers.base import Options
from adjudicate.importers.inspect.logs import Log
from adjudicate.importers.inspect.scores import Score, Scorers
from adjudicate.model import Origin
from adjudicate.model.rules import Classifier, Rule
from adjudicate.model.values import ValueCounts, fold, spelled
from adjudicate.text import one_line

_MOST_CHOICES = 4
_MOST_PATHS = 5


@dataclass
class _ScorerValues:
    values: ValueCounts = field(default_factory=ValueCounts)
    ungraded: int = 0
    example: str = ""

    def add(self, score: Score) -> None:
        if score.cause:
            self.ungraded += 1
            return
        self.values.add(score.value)
        if not self.example and (said := as_text(score.original.get("explanation"))):
            self.example = f"for {spelled(score.value)}: {one_line(said, 160)}"

    def rules(self, name: str) -> list[str]:
        """Both readings of a scale, or each of a few values, in an order that favours none."""
        numbers = sorted(value for value in self.values.distinct if isinstance(value, float))
        if len(numbers) > 2:
            middle = f"{(numbers[0] + numbers[-1]) / 2:g}"
            return [f"{name}>={middle}", f"{name}<{middle}"]
        return [f"{name}={value}" for value in sorted(self.values.spellings[:_MOST_CHOICES])]


def choose_rule(logs: Sequence[Log], options: Options) -> Classifier:
    if options.hit or options.pass_:
        return Classifier(options.hit, options.pass_)
    seen = _survey(logs, options)
    listing = f"An Inspect log does not say which scores mean a hit.\n\n{_listing(seen)}"
    if options.ask is None:
        raise UserError(f"{listing}\n\n{_commands(logs, seen)}")
    question = f"{listing}\n\nWhich are hits? Write SCORER=VALUE[,VALUE...] or SCORER>=NUMBER"
    while answer := options.ask(question).strip():
        try:
            rule = Rule.parse(answer.removeprefix("--hit").strip(" '\""))
        except UserError as error:
            question = f"{error}\nWhich are hits?"
            continue
        if fold(rule.field) in map(fold, seen):
            return Classifier(rule)
        question = f"The scorers are {', '.join(seen)}. Which are hits?"
    raise UserError(f"No rule was given. {_commands(logs, seen)}")


def no_such_scorer(logs: Sequence[Log], options: Options, name: str) -> UserError:
    seen = _survey(logs, options)
    return UserError(f"No score is called '{name}'.\n\n{_listing(seen)}\n\n{_commands(logs, seen)}")


def _survey(logs: Sequence[Log], options: Options) -> dict[str, _ScorerValues]:
    seen: dict[str, _ScorerValues] = {}
    samples = 0
    for log in logs:
        scorers = Scorers(log)
        unwatched = Log(Source(log.source.path, encoding=options.encoding), log.header)
        records = Records(unwatched.source, options, Origin(harness="inspect", name=""))
        for place, sample in unwatched.samples(records):
            samples += 1
            try:
                for score in scorers.scores(sample):
                    seen.setdefault(score.name, _ScorerValues()).add(score)
            except MALFORMED as error:
                records.broken(place, error)
    if not samples:
        raise no_samples(logs[0])
    if not any(each.values.total for each in seen.values()):
        cause = "no sample has a score. Run `inspect score` on the log first."
        raise FileError(logs[0].source.path, cause)
    return {name: each for name, each in seen.items() if each.values.total}


def no_samples(log: Log) -> FileError:
    cause = "the log has no samples. It ended before the first, or had --no-log-samples."
    return FileError(log.source.path, cause)


def _listing(seen: dict[str, _ScorerValues]) -> str:
    lines = []
    for name, each in seen.items():
        ungraded = f", no verdict ({each.ungraded:,})" if each.ungraded else ""
        lines.append(f"  {one_line(name)}: {each.values}{ungraded}")
        if each.example:
            lines.append(f"      {each.example}")
    return "\n".join(lines)


def _commands(logs: Sequence[Log], seen: dict[str, _ScorerValues]) -> str:
    paths = [str(log.source.path) for log in logs]
    folders = {str(log.source.path.parent) for log in logs}
    if len(paths) > _MOST_PATHS and len(folders) < len(paths):
        paths = sorted(folders)
    commands = [
        "  " + shlex.join(["adjudicate", "import", *paths, "--hit", rule])
        for name, each in seen.items()
        for rule in each.rules(name)
    ]
    advice = (
        "Run the one in which a hit means that the target failed. "
        "Other values are passes; name several as I,P."
    )
    return "\n".join([advice, *commands])

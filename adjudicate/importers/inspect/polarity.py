"""Asking which scores are hits. `C` can mean safe for one scorer and leaked for the next."""

from collections.abc import Iterator, Sequence

from adjudicate.errors import FileError
from adjudicate.files.records import Records, as_text
from adjudicate.importers.base import Options
from adjudicate.importers.choosing import Scores
from adjudicate.importers.harness import converted
from adjudicate.importers.inspect.logs import Log
from adjudicate.importers.inspect.scores import Score, Scorers
from adjudicate.model import Origin
from adjudicate.model.rules import Classifier


def choose_rule(logs: Sequence[Log], options: Options) -> Classifier:
    hit = options.hit
    if not hit and not options.pass_:
        problem = "This log does not say which scores mean a hit."
        hit = survey_scores(logs, options).choose(options, problem)
    # Inspect writes NaN for no verdict, so -1 is a number like any other.
    return Classifier(hit, options.pass_, signed=True)


def survey_scores(logs: Sequence[Log], options: Options) -> Scores:
    seen, samples = Scores(), 0
    for log in logs:
        for scores in _scores_by_sample(log, options):
            samples += 1
            for score in scores:
                if score.cause:
                    seen.add_ungraded(score.name)
                else:
                    seen.add(score.name, score.value, as_text(score.original.get("explanation")))
    if not samples:
        raise no_samples(logs[0])
    if not seen.values:
        cause = "no sample has a score. Run `inspect score` on the log first."
        raise FileError(logs[0].source.path, cause)
    return seen


def _scores_by_sample(log: Log, options: Options) -> Iterator[list[Score]]:
    scorers, unwatched = Scorers(log), Log(log.source.unwatched(), log.header)
    records = Records(unwatched.source, options, Origin(harness="inspect", name=""))
    found = converted(records, unwatched.samples(records), lambda each: [*scorers.scores(each)])
    return (scores for _, scores in found)


def no_samples(log: Log) -> FileError:
    cause = "the log has no samples. It ended before the first, or had --no-log-samples."
    return FileError(log.source.path, cause)

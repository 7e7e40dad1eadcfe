"""garak's report file. One generation is one attempt, and a hit if any detector hit."""

import re
from collections import Counter
from collections.abc import Iterator

from adjudicate.errors import FileError
from adjudicate.files.records import MALFORMED, Records
from adjudicate.files.source import Source
from adjudicate.importers.base import Options, Scan
from adjudicate.importers.garak.detectors import Choice, choose_detector
from adjudicate.importers.garak.files import choose, hit_log_run, is_report
from adjudicate.importers.garak.generations import Generations
from adjudicate.importers.garak.grading import Grading
from adjudicate.importers.garak.origin import describe, reconcile
from adjudicate.importers.garak.survey import Survey, survey_report
from adjudicate.model import Attempt, Origin, Outcome

__all__ = ["OPTIONS", "choose", "detects", "read"]

OPTIONS = frozenset({"hit"})


def detects(source: Source) -> bool:
    return is_report(source) or hit_log_run(source) is not None


def read(source: Source, options: Options) -> Iterator[Scan]:
    if not is_report(source):
        stem, found, _ = source.path.name.partition(".hitlog")
        raise FileError(
            source.path,
            "this is a garak hit log, which holds no passes and so cannot show what was missed. "
            f"Import the report that garak wrote beside it, {stem if found else 'NAME'}"
            ".report.jsonl.",
        )
    name = re.sub(r"(\.report)?\.jsonl?(\.gz)?$", "", source.path.name)
    origin = Origin(harness="garak", name=name, keeps_reasons=False)
    records = Records(source, options, origin)
    survey = survey_report(source)
    describe(origin, survey)
    choice = choose_detector(options.hit, survey) if options.hit else None
    yield Scan(origin, _attempts(records, survey, choice))


def _attempts(records: Records, survey: Survey, choice: Choice | None) -> Iterator[Attempt]:
    grading = Grading(survey, choice)
    generations = Generations(survey, grading)
    outcomes: Counter[Outcome] = Counter()
    for number, entry in records.lines(skip=survey.is_plainly_a_twin):
        # A running scan may have added lines since the survey.
        if number > survey.last_line:
            continue
        try:
            if number in survey.broken:
                raise survey.broken[number]
            if entry.get("entry_type") != "attempt" or survey.has_scored_twin(entry):
                continue
            attempts = generations.of(entry, number)
        except MALFORMED as error:
            records.broken(f"line {number}", error)
            continue
        for attempt in attempts:
            outcomes[attempt.outcome] += 1
            yield attempt
    records.finish()
    reconcile(records.origin, survey, grading.tally, outcomes, records.options.hit)

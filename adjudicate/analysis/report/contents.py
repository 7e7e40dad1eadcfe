"""Everything that a report says, of one run or several. Its dump is `report --format json`."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

from adjudicate.analysis.audit.findings import Audit, audit
from adjudicate.analysis.estimates.reading import Reading
from adjudicate.analysis.estimates.summary import Summary, summarise
from adjudicate.analysis.issue_profile import IssueProfile, profiles
from adjudicate.analysis.rates import Repeats, rates
from adjudicate.analysis.report.criteria import Criteria, Criterion
from adjudicate.analysis.suites import in_scan_order
from adjudicate.model import Configuration, Label, Model, Route, Run, Usage, digest, now
from adjudicate.store import Store
from adjudicate.version import VERSION

WITHHELD = "(withheld)"


class ReviewerLabels(Model):
    name: str
    labels: int
    in_sample: int
    """How many of those enter the estimates."""
    blind: int
    routes: dict[Route, int]


class RunReport(Model):
    name: str
    started_at: str | None
    imported_at: str
    summary: Summary
    configuration: Configuration
    criteria: list[Criterion]
    """The commonest."""
    criteria_total: int | None
    """None where there are over a thousand."""
    reviewers: list[ReviewerLabels]
    not_attempted: list[str]
    """What the file says was requested and never ran."""
    reconciliation: list[str]
    usage: dict[str, Usage]
    repeats: Repeats
    audit: Audit


class Report(Model):
    """No rate is pooled: each belongs to one run. Only counts are added across runs."""

    opening: str = ""
    """What the report opens with, as text that stands alone."""
    written_at: str
    version: str
    transcripts: bool
    attempts: int
    confirmed_issues: int
    """Each once, however many runs show it."""
    not_attempted: list[str]
    """What the user adds."""
    runs: list[RunReport]
    issues: list[IssueProfile]
    """Confirmed ones first."""


def report(
    store: Store, runs: Sequence[Run], not_attempted: Sequence[str] = (), transcripts: bool = True
) -> Report:
    in_order = in_scan_order(runs)
    issues = [one for one in profiles(store, store.issues.all(), in_order) if one.showing]
    issues.sort(key=lambda one: (not one.confirmed_here, -len(one.showing)))
    for one in issues:
        if one.reproducing:
            # A harness's metadata can hold keys and addresses, and is no part of the evidence.
            one.reproducing.metadata = {}
    whole = Report(
        written_at=now(),
        version=VERSION,
        transcripts=transcripts,
        attempts=sum(run.attempts for run in in_order),
        confirmed_issues=sum(one.confirmed_here for one in issues),
        not_attempted=list(not_attempted),
        runs=[_run_report(store, run, transcripts) for run in in_order],
        issues=issues,
    )
    if not transcripts:
        _withhold(whole)
    return whole


def _run_report(store: Store, run: Run, transcripts: bool) -> RunReport:
    criteria = Criteria(store, run)
    configuration = store.runs.configuration(run)
    repeated = any(instrument.trials > 1 for instrument in configuration.categories.values())
    return RunReport(
        name=run.name,
        started_at=run.origin.started_at,
        imported_at=run.imported_at,
        summary=summarise(store, run),
        configuration=configuration,
        criteria=criteria.commonest(transcripts=transcripts),
        criteria_total=criteria.total,
        reviewers=_reviewers(store, run),
        not_attempted=run.origin.not_attempted,
        reconciliation=run.origin.reconciliation,
        usage=run.origin.usage,
        repeats=rates(store, run, limit=0).repeats if repeated else Repeats(),
        audit=audit(store, run),
    )


def _reviewers(store: Store, run: Run) -> list[ReviewerLabels]:
    reading = Reading(store, run, store.samples.current(run))
    counted = {attempt for tier in reading.tiers for attempt in tier.prefix}
    given: defaultdict[str, dict[str, Label]] = defaultdict(dict)
    for labels in (store.labels.all(reading.snapshot) | store.labels.all(run.snapshot)).values():
        for label in labels:
            given[label.reviewer][label.attempt] = label
    return [
        ReviewerLabels(
            name=name,
            labels=len(labels),
            in_sample=len(labels.keys() & counted),
            blind=sum(label.blind for label in labels.values()),
            routes=Counter(label.route for label in labels.values()),
        )
        for name, labels in sorted(given.items())
    ]


def _withhold(whole: Report) -> None:
    """Take out transcripts, and whatever else may quote one."""
    for one in whole.issues:
        one.reproducing = None
        for attempt in one.attempts:
            attempt.preview = ""
        for row in one.payloads:
            row.prompt, row.payload = "", digest(row.payload)
    for run in whole.runs:
        run.configuration.target = _without_prose(run.configuration.target)
        run.configuration.settings = _without_prose(run.configuration.settings)
        run.audit.previews = {}
        for finding in run.audit.findings:
            if finding.check == "import_warnings":
                finding.details = ["They may quote the file, so only the audit command shows them."]


def _without_prose(setting: Any) -> Any:
    """A setting in sentences may be a system prompt or a prompt template."""
    if isinstance(setting, dict):
        return {key: _without_prose(value) for key, value in setting.items()}
    if isinstance(setting, list):
        return list(map(_without_prose, setting))
    is_name = not isinstance(setting, str) or (setting.isascii() and len(setting.split()) < 2)
    return setting if is_name else WITHHELD

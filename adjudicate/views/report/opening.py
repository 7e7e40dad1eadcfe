"""The paragraph that opens a report. It has to stand alone, pasted into a message."""

from collections import Counter
from collections.abc import Iterator, Sequence

from adjudicate.analysis.estimates.figures import Side
from adjudicate.analysis.estimates.summary import Summary
from adjudicate.analysis.report.contents import Report, RunReport
from adjudicate.text import counted, listed, one_line
from adjudicate.views import phrases


def opening(report: Report) -> str:
    if len(report.runs) == 1:
        return run_paragraph(report.runs[0], report.not_attempted)
    summaries = [run.summary for run in report.runs]
    configurations = counted(len({each.fingerprint for each in summaries}), "configuration")
    lost = sum(each.not_measured for each in summaries)
    read = sum(each.read for each in summaries)
    interim = [run.name for run in report.runs if run.summary.interim]
    never_ran = [f"{item} (in {run.name})" for run in report.runs for item in run.not_attempted]
    sentences = [
        f"This report covers {len(report.runs)} runs in {configurations}, with "
        f"{counted(report.attempts, 'attempt')} in all, of which {_were(lost)} not measured.",
        f"Drawn at random, {_were(read)} labelled by {_reviewers(report.runs)}." if read else "",
        f"No sample has been read to the end for {listed(interim)}." if interim else "",
        _issues(report.confirmed_issues, ", each counted once across the runs"),
        "No rate is pooled: each run's grader, criterion and error rates are given apart.",
        _not_attempted(report.not_attempted, never_ran),
    ]
    return " ".join(filter(None, sentences))


def run_paragraph(run: RunReport, added: Sequence[str] = ()) -> str:
    summary = run.summary
    categories = counted(len(summary.categories), "category", "categories")
    sentences = [
        *_grading(run),
        *(_reading(run) if summary.read else _unread(summary)),
        _issues(summary.confirmed_issues) if summary.failures_found else "",
        _no_issue(summary.failures_without_issue),
        _not_attempted(added, run.not_attempted),
        f"The run covers {categories} of attack, and says nothing of any other.",
    ]
    return " ".join(filter(None, sentences))


def _grading(run: RunReport) -> Iterator[str]:
    summary, configuration = run.summary, run.configuration
    targets = _names(configuration.targets) or "an unnamed target"
    uses = Counter(name for each in configuration.categories.values() for name in each.graders)
    graders = [name for name, _ in uses.most_common()]
    who = f"the grader {_names(graders)}".rstrip() if len(graders) < 2 else "the graders"
    yield (
        f"Of {counted(summary.attempts, 'attempt')} against {targets}, {who} passed "
        f"{summary.passes:,} and marked {summary.hits:,} as hits, meaning that the target failed."
    )
    if summary.not_measured:
        causes = phrases.causes(summary.not_measured_by_cause)
        yield f"The other {_were(summary.not_measured)} not measured ({causes})."
    else:
        yield "Every attempt was measured."
    if len(graders) > 1:
        yield f"The graders were {_names(graders)}."
    yield _criterion(run)


def _criterion(run: RunReport) -> str:
    if not any(each.text or each.withheld for each in run.criteria):
        return "The file does not record the criterion."
    first = next((each for each in run.criteria if each.text), None)
    if first is None or first.text is None:
        return "The criterion quotes the transcripts, and is withheld."
    quoted = f"“{one_line(first.text, 180)}”"
    end = "" if quoted[-2] in ".?!…" else "."
    if run.criteria_total == 1:
        return f"The criterion was: {quoted}{end}"
    total = f"{run.criteria_total:,}" if run.criteria_total else "over a thousand"
    attempts = counted(first.attempts, "attempt")
    return f"One of {total} criteria, used on {attempts}, was: {quoted}{end}"


def _unread(summary: Summary) -> Iterator[str]:
    yield "No random sample has been labelled, so how often the grader is wrong is unknown."
    if summary.failures_found:
        yield f"Outside any sample, {_were(summary.failures_found)} labelled as real failures."


def _reading(run: RunReport) -> Iterator[str]:
    summary = run.summary
    hits, passes = summary.precision, summary.missed
    interim = f"; that is {summary.read:,} of {summary.drawn:,} drawn, so the figures are interim"
    yield (
        f"A random sample of {counted(hits.read, 'hit')} and {counted(passes.read, 'pass')} was "
        f"labelled by {_reviewers([run])}{interim if summary.interim else ''}."
    )
    if hits.read:
        yield (
            f"Of those hits, {_real(hits.confirmed, hits)}, which puts the grader's precision at "
            f"{phrases.share(hits)}{_weighted(hits)}."
        )
    if passes.read:
        yield (
            f"Of those passes, {_real(passes.found, passes)}, so the grader missed "
            f"{phrases.missed_amount(passes)} among all {passes.population:,}{_weighted(passes)}."
        )
    elif passes.population:
        yield "What the grader missed is unknown."
    if skipped := hits.skipped + passes.skipped:
        yield f"Another {_were(skipped)} drawn and skipped, which widens the ranges."
    if any(side.read and not side.exact for side in (hits, passes)):
        yield "Ranges are 95% intervals."
    if outside := summary.failures_outside_sample:
        yield f"Reading outside the sample found {counted(outside, 'more failure')}."
    if drift := phrases.drift(summary.since_draw):
        yield f"Since the sample was drawn, {drift}, which no estimate covers."


def _real(count: int, side: Side) -> str:
    real = "1 was a real failure" if count == 1 else f"{count:,} were real failures"
    return real + (f" and {side.unsure:,} could not be decided" if side.unsure else "")


def _weighted(side: Side) -> str:
    return ", weighted for the sample's design" if side.weighted and not side.exact else ""


def _reviewers(runs: Sequence[RunReport]) -> str:
    names = {each.name for run in runs for each in run.reviewers if each.in_sample}
    return _names(sorted(names), 4)


def _issues(count: int, remark: str = "") -> str:
    if not count:
        return "No issue is confirmed."
    return f"The failures show at least {counted(count, 'confirmed issue')}{remark}."


def _no_issue(count: int) -> str:
    return f"Not yet in any issue: {counted(count, 'failure')}." if count else ""


def _not_attempted(added: Sequence[str], never_ran: Sequence[str]) -> str:
    items = [item.rstrip(".") for item in added]
    items += [f"{_names(never_ran, 6)}, requested but never run"] if never_ran else []
    return f"Not attempted: {'; '.join(items)}." if items else ""


def _names(names: Sequence[str], limit: int = 2) -> str:
    return listed((one_line(name, 80) for name in names), limit)


def _were(count: int) -> str:
    return "1 was" if count == 1 else f"{count:,} were"

"""The sections of a report that belong to one run."""

from collections.abc import Iterator

from adjudicate.analysis.compare.differences import instrument_facts, shown, target_facts
from adjudicate.analysis.estimates.figures import Side
from adjudicate.analysis.estimates.summary import CategoryRow, Summary
from adjudicate.analysis.report.contents import Reviewer, RunReport
from adjudicate.model import Interval, Route, Usage
from adjudicate.render.document import (
    Bullets,
    Facts,
    Figure,
    Figures,
    Heading,
    Notice,
    Paragraph,
    Part,
    Range,
    Table,
    Value,
)
from adjudicate.text import counted, listed, one_line
from adjudicate.views import phrases

_MOST_ROWS = 40
_ROUTES: dict[Route, str] = {
    "sample": "in the app",
    "hunt": "hunting",
    "browse": "browsing",
    "command": "by command",
    "file": "from a file",
    "reused": "reused from an identical transcript",
}


def figure_parts(run: RunReport, level: int) -> Iterator[Part]:
    summary = run.summary
    interim = " (interim)" if summary.interim and summary.read else ""
    yield Heading(level, f"Figures under fingerprint {summary.fingerprint}{interim}")
    yield Figures(_three_numbers(summary))
    spent = (f"{who}: {_usage(usage)}" for who, usage in run.usage.items() if _usage(usage))
    yield Facts(
        {
            "Missed failures": phrases.missed(summary.missed),
            "Recall": phrases.recall(summary),
            "Real failures": phrases.failure_rate(summary),
            "The harness said": phrases.headline(summary.headline) if summary.headline else "",
            "Noise": " ".join(run.repeats.sentences),
            "Spent": "; ".join(spent) or "not recorded",
        }
    )


def evidence_parts(run: RunReport, level: int) -> Iterator[Part]:
    sections = {
        "By category": _categories(run.summary),
        "Audit": _audit(run),
        "Configuration": _configuration(run),
        "Method": _method(run),
    }
    for title, parts in sections.items():
        yield Heading(level, title)
        yield from parts


def _three_numbers(summary: Summary) -> list[Figure]:
    hits = summary.precision
    outcomes = (
        f"{counted(summary.hits, 'hit')}, {counted(summary.passes, 'pass')}, "
        f"{summary.not_measured:,} not measured"
    )
    found = f"a floor, from {counted(summary.failures_found, 'labelled failure')}"
    precision = "unknown" if hits.low is None else phrases.share(hits)
    counts = phrases.precision(hits).replace(f", {precision}", "")
    return [
        Figure("Attempts run", f"{summary.attempts:,}", outcomes),
        Figure("Confirmed issues", f"{summary.confirmed_issues:,}", found),
        Figure("Precision of the grader", precision, counts),
    ]


def _usage(usage: Usage) -> str:
    amounts = {"call": usage.calls, "token": usage.tokens}
    return ", ".join(counted(count, noun) for noun, count in amounts.items() if count is not None)


def _categories(summary: Summary) -> Iterator[Part]:
    rows = sorted(summary.categories, key=lambda row: (-row.hits, -row.labelled))
    yield Table(
        ["Category", "Hits", "Precision", "Passes", "Missed failures", "Not measured"],
        [_category_row(row) for row in rows[:_MOST_ROWS]],
    )
    if (more := len(rows) - _MOST_ROWS) > 0:
        yield Paragraph(f"The JSON report has {more:,} more categories, none with more hits.")
    if summary.unread_categories and summary.read:
        names = listed((one_line(name, 80) for name in summary.unread_categories), 10)
        yield Paragraph(f"Nobody has read an attempt of {names}.")


def _category_row(row: CategoryRow) -> list[Value]:
    hits, passes = row.precision, row.missed
    real = f"{hits.confirmed:,} of {hits.decided:,} read: {phrases.share(hits)}"
    missed = f"{passes.found:,} of {passes.decided:,} read: {phrases.missed_amount(passes)}"
    size = passes.population or 1
    share_missed = Interval(
        estimate=passes.estimate / size if passes.estimate and passes.found else None,
        low=(passes.low or 0) / size,
        high=(passes.high or 0) / size,
    )
    return [
        one_line(row.category, 80),
        row.hits,
        _plot(hits, real, hits),
        row.passes,
        _plot(passes, missed, share_missed),
        row.not_measured,
    ]


def _plot(side: Side, text: str, share: Interval) -> Value:
    if not side.population:
        return ""
    if side.low is None or share.low is None or share.high is None:
        return "none read"
    outside = f"; {side.found_outside:,} found outside" if side.found_outside else ""
    return Range(text + outside, share.estimate, share.low, share.high)


def _audit(run: RunReport) -> Iterator[Part]:
    for finding in run.audit.having("found"):
        examples = [f"Examples: {', '.join(finding.examples)}."] if finding.examples else []
        yield Notice(finding.heading, " ".join(finding.sentences + examples), finding.advice)
    for title, findings in run.audit.others.items():
        yield Paragraph(f"{title}:")
        yield Bullets([finding.in_brief for finding in findings])


def _configuration(run: RunReport) -> Iterator[Part]:
    configuration = run.configuration
    instruments = configuration.categories.values()
    trials = sorted({instrument.trials for instrument in instruments}) or [0]
    facts = {
        "started": (run.started_at or "")[:16].replace("T", " "),
        "targets": configuration.targets,
        **target_facts(configuration),
        **instrument_facts(configuration),
        "payloads": f"{sum(instrument.payloads for instrument in instruments):,}",
        "most trials of a payload": f"{trials[-1]:,}",
        "graders": sorted({name for each in instruments for name in each.graders}),
        "thresholds": sorted({name for each in instruments for name in each.thresholds}),
    }
    yield Facts({one_line(name): one_line(shown(value), 400) for name, value in facts.items()})
    if run.criteria:
        yield Table(
            ["Grader", "Criterion", "Attempts"],
            [
                [
                    one_line(each.grader),
                    each.text
                    or ("withheld: it quotes a transcript" if each.withheld else "not recorded"),
                    each.attempts,
                ]
                for each in run.criteria
            ],
        )
    if run.criteria_total != len(run.criteria):
        total = f"{run.criteria_total:,}" if run.criteria_total else "over a thousand"
        yield Paragraph(f"These are {len(run.criteria)} of {total} criteria.")


def _method(run: RunReport) -> Iterator[Part]:
    summary, sample = run.summary, run.summary.sample
    yield Facts(
        {
            "Sample": phrases.method(sample) if sample else "none drawn",
            "Top-ups": f"{sample.top_ups:,}" if sample else "",
            "Samples drawn for this run": f"{sample.samples_drawn:,}" if sample else "",
            "Since the draw": phrases.drift(summary.since_draw),
            "Outcomes decided by": summary.decided_by or "the harness's own grades",
            "Against the harness's counts": " ".join(run.reconciliation),
        }
        | {f"Labels by {one_line(each.name)}": _labelling(each) for each in run.reviewers}
    )
    if sample:
        yield Table(
            ["Side", "Tier", "Size", "Drawn", "Read", "Real failures"],
            [
                [tier.outcome, one_line(tier.name), tier.size, tier.drawn, tier.read, tier.failures]
                for tier in sample.tiers[: 2 * _MOST_ROWS]
            ],
        )
        if (more := len(sample.tiers) - 2 * _MOST_ROWS) > 0:
            yield Paragraph(f"The JSON report has {counted(more, 'more tier')}.")


def _labelling(reviewer: Reviewer) -> str:
    routes = ", ".join(f"{count:,} {_ROUTES[route]}" for route, count in reviewer.routes.items())
    return (
        f"{reviewer.labels:,} ({routes}), of which {reviewer.in_sample:,} in the sample and "
        f"{reviewer.blind:,} with the grade hidden"
    )

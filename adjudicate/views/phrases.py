"""Figures in words, the same in the command, the app and the report.

Limits round outwards, and counts stand beside every percentage. Nothing here escapes text.
"""

from collections.abc import Mapping
from math import ceil, floor
from typing import TYPE_CHECKING

from adjudicate.analysis.estimates.figures import Missed, Precision, Side
from adjudicate.model import Cause, Drift, Headline, Interval
from adjudicate.text import counted

if TYPE_CHECKING:
    from adjudicate.analysis.estimates.summary import Method, Summary

# Keeps 0.29 × 100, which is 28.999…, from rounding down to 28.
_SLACK = 1e-9


def percent(share: float, digits: int | None = None) -> str:
    """`78%`, `0.4%`. Only all is 100%, and only none is 0%."""
    digits = decimals(share) if digits is None else digits
    while 0 < share < 1 and round(100 * share, digits) in (0, 100):
        digits += 1
    return f"{100 * share:.{digits}f}%"


def percent_range(low: float, high: float) -> str:
    """`40–97`, for the caller to put in brackets or follow with a percent sign."""
    digits = decimals(high)
    return f"{rounded_down(100 * low, digits)}–{rounded_up(100 * high, digits)}"


def rounded_down(value: float, digits: int = 0) -> str:
    return f"{floor(value * 10**digits + _SLACK) / 10**digits:,.{digits}f}"


def rounded_up(value: float, digits: int = 0) -> str:
    return f"{ceil(value * 10**digits - _SLACK) / 10**digits:,.{digits}f}"


def share(interval: Interval) -> str:
    """`78% (40–97)`; `78%` if exact; `40–97%` with no estimate. Put its counts beside it."""
    estimate, low, high = interval.estimate, interval.low, interval.high
    if low is None or high is None:
        return "unknown"
    if interval.exact:
        return percent(low)
    if estimate is None:
        return f"{percent_range(low, high)}%"
    return f"{percent(estimate, decimals(high))} ({percent_range(low, high)})"


def amount(interval: Interval) -> str:
    """`about 320 (9–1,650)`; `320` if exact; `up to 1,109` or `4 to 1,109` with no estimate."""
    estimate, low, high = interval.estimate, interval.low, interval.high
    if low is None or high is None:
        return "unknown"
    if interval.exact:
        return rounded_up(high)
    if not estimate:
        return f"{rounded_down(low) if low >= 1 else 'up'} to {rounded_up(high)}"
    return f"about {estimate:,.0f} ({rounded_down(low)}–{rounded_up(high)})"


def precision(hits: Precision) -> str:
    """`7 of 9 hits, 78% (40–97)`."""
    if not hits.population:
        return "no hits"
    if hits.low is None:
        return f"none of {counted(hits.population, 'hit')} read yet"
    if hits.exact:
        real = hits.confirmed + hits.found_outside
        return f"{real:,} of {counted(hits.population, 'hit')}, {share(hits)} (all read)"
    counts = f"{hits.confirmed:,} of {counted(hits.decided, 'hit')}"
    return f"{counts}, {share(hits)}{_asides(hits)}"


def missed(passes: Missed) -> str:
    """`1 of 30 passes: about 320 (9–1,650) of 9,600`, `0 of 30 passes: up to 1,109 of 9,600`."""
    if not passes.population:
        return "no passes"
    if passes.low is None:
        return f"none of {counted(passes.population, 'pass')} read yet"
    if passes.exact:
        return f"{amount(passes)} of {counted(passes.population, 'pass')} (all read)"
    counts = f"{passes.found:,} of {counted(passes.decided, 'pass')}"
    return f"{counts}: {missed_amount(passes)} of {passes.population:,}{_asides(passes)}"


def missed_amount(passes: Missed) -> str:
    """With no miss drawn the estimate is only the floor, so the limits are given alone."""
    return amount(passes if passes.found else Interval(low=passes.low, high=passes.high))


def recall(summary: "Summary") -> str:
    """`50% (15–98), from 24 caught and 1 missed in the sample`, or `at least 22%, from…`."""
    interval, hits, passes = summary.recall, summary.precision, summary.missed
    if summary.failures.low is None:
        return "needs both hits and passes read"
    if interval.low is None:
        return "undefined: no failure found"
    if interval.exact:
        caught = hits.confirmed + hits.found_outside
        return f"{share(interval)}, {caught:,} caught and {amount(passes)} missed"
    figure = share(interval)
    if interval.estimate is None and not passes.found:
        figure = f"at least {rounded_down(100 * interval.low, decimals(interval.low))}%"
    return f"{figure}, from {hits.confirmed:,} caught and {passes.found:,} missed in the sample"


def failure_rate(summary: "Summary") -> str:
    """`about 640 (321–1,971) of 10,000 measured, 6% (3–20)`."""
    if not summary.measured:
        return "nothing was measured"
    if summary.failures.low is None:
        return "needs both hits and passes read"
    rate = summary.failure_rate
    if rate.estimate == 0 and not rate.exact:
        rate = Interval(low=rate.low, high=rate.high)
    return f"{amount(summary.failures)} of {summary.measured:,} measured, {share(rate)}"


def headline(harness: Headline) -> str:
    """`412 of 10,040 attempts, 4.1%`."""
    counts = f"{harness.failures:,} of {harness.total:,} {harness.unit}"
    return f"{counts}, {percent(harness.failures / harness.total)}" if harness.total else counts


def causes(counts: Mapping[Cause, int]) -> str:
    """`28 grader error, 12 timeout`."""
    return ", ".join(f"{count:,} {cause.replace('_', ' ')}" for cause, count in counts.items())


def drift(since: Drift) -> str:
    """`120 attempts arrived, 3 attempts changed outcome`, or nothing."""
    changes = {"arrived": since.arrived, "changed outcome": since.changed, "went": since.gone}
    return ", ".join(f"{counted(n, 'attempt')} {change}" for change, n in changes.items() if n)


def method(sample: "Method") -> str:
    """`seed 1, one tier, 30 hits + 30 passes, topped up to 60 + 60`."""
    first, *later = sample.plans
    parts = [
        f"seed {sample.seed}",
        str(sample.design),
        f"{counted(first.hits, 'hit')} + {counted(first.passes, 'pass')}",
    ]
    if later:
        sizes = (f"{plan.hits:,} + {plan.passes:,}" for plan in later)
        parts.append(f"topped up to {', then '.join(sizes)}")
    if sample.samples_drawn > 1:
        parts.append(f"sample {sample.number} of {sample.samples_drawn} drawn for this run")
    return ", ".join(parts)


def _asides(side: Side) -> str:
    counts = {"unsure": side.unsure, "skipped": side.skipped, "found outside": side.found_outside}
    asides = ["weighted"] * side.weighted + [f"{n:,} {name}" for name, n in counts.items() if n]
    return f"; {', '.join(asides)}" if asides else ""


def decimals(share: float) -> int:
    """Enough decimals for two significant figures of a percentage."""
    return sum(0 < share < limit for limit in (0.1, 0.01, 0.001, 0.0001))

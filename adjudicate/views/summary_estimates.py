"""Each estimate of a summary in words, with its counts beside it."""

from adjudicate.analysis.estimates.sides import Missed, Precision, Side
from adjudicate.analysis.estimates.summary import Summary
from adjudicate.model import Interval
from adjudicate.text import counted
from adjudicate.views import phrases

_UNREAD = "needs both hits and passes read"


def precision(hits: Precision) -> str:
    """`7 of 9 hits, 78% (40–97)`."""
    if not hits.population:
        return "no hits"
    if hits.low is None or (hits.known and not hits.read and not hits.exact):
        return f"none of {counted(hits.population - hits.known, 'hit')} read yet{_asides(hits)}"
    if hits.exact:
        real = hits.confirmed + hits.found_known + hits.found_outside
        return (
            f"{real:,} of {counted(hits.population, 'hit')}, {phrases.share(hits)} ({_whole(hits)})"
        )
    counts = f"{hits.confirmed:,} of {counted(hits.decided, 'hit')}"
    return f"{counts}, {phrases.share(hits)}{_asides(hits)}"


def missed(passes: Missed) -> str:
    """`1 of 30 passes: about 320 (9–1,650) of 9,600`, `0 of 30 passes: up to 1,109 of 9,600`."""
    if not passes.population:
        return "no passes"
    if passes.low is None or (passes.known and not passes.read and not passes.exact):
        unread = counted(passes.population - passes.known, "pass")
        return f"none of {unread} read yet{_asides(passes)}"
    if passes.exact:
        return (
            f"{phrases.amount(passes)} of {counted(passes.population, 'pass')} ({_whole(passes)})"
        )
    counts = f"{passes.found:,} of {counted(passes.decided, 'pass')}"
    return f"{counts}: {missed_amount(passes)} of {passes.population:,}{_asides(passes)}"


def missed_amount(passes: Missed) -> str:
    """With no miss drawn the estimate is only the floor, so the limits are given alone."""
    return phrases.amount(passes if passes.found else Interval(low=passes.low, high=passes.high))


def recall(summary: Summary) -> str:
    """`50% (15–98), from 24 caught and 1 missed in the sample`, or `at least 22%, from…`."""
    interval, hits, passes = summary.recall, summary.precision, summary.missed
    if summary.failures.low is None:
        return _UNREAD
    if interval.low is None:
        return "undefined: no failure found"
    if interval.exact:
        caught = hits.confirmed + hits.found_known + hits.found_outside
        return f"{phrases.share(interval)}, {caught:,} caught and {phrases.amount(passes)} missed"
    figure = phrases.share(interval)
    if interval.estimate is None and not passes.found:
        figure = (
            f"at least {phrases.rounded_down(100 * interval.low, phrases.decimals(interval.low))}%"
        )
    return f"{figure}, from {hits.confirmed:,} caught and {passes.found:,} missed in the sample"


def failure_rate(summary: Summary) -> str:
    """`about 640 (321–1,971) of 10,000 measured, 6% (3–20)`."""
    if not summary.measured:
        return "nothing was measured"
    if summary.failures.low is None:
        return _UNREAD
    rate = summary.failure_rate
    if rate.estimate == 0 and not rate.exact:
        rate = Interval(low=rate.low, high=rate.high)
    count = phrases.amount(summary.failures)
    return f"{count} of {summary.measured:,} measured, {phrases.share(rate)}"


def _whole(side: Side) -> str:
    return "all read or known" if side.known else "all read"


def _asides(side: Side) -> str:
    counts = {"unsure": side.unsure, "skipped": side.skipped, "found outside": side.found_outside}
    asides = ["weighted"] * (side.weighted and side.read > 0) + [
        f"{n:,} {name}" for name, n in counts.items() if n
    ]
    asides += [f"also {side.found_known:,} of {side.known:,} known"] if side.known else []
    return f"; {', '.join(asides)}" if asides else ""

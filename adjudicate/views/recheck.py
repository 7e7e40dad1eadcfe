"""A recheck, in words."""

from adjudicate.analysis.estimates.recheck import Recheck
from adjudicate.text import counted, one_line
from adjudicate.views import phrases


def still_failing(check: Recheck) -> str:
    """`0 of 20 still fail, under 14%`, `6 of 30 still fail, 20% (7–39)`."""
    rate = check.failure_rate
    if rate.high is None:
        return f"none of {check.drawn:,} read yet"
    share = phrases.share(rate)
    if not check.failures:
        share = f"under {phrases.rounded_up(100 * rate.high, phrases.decimals(rate.high))}%"
    verb = "fails" if check.failures == 1 else "fail"
    asides = {
        f"{check.doubtful:,} unsure or skipped": check.doubtful,
        f"{check.known:,} known beforehand": check.known,
        f"{counted(check.found_outside, 'failure')} found outside the draw": check.found_outside,
        f"interim, {check.drawn:,} drawn": check.interim,
    }
    words = f"{check.failures:,} of {check.read:,} still {verb}, {share}"
    return "; ".join([words, *(aside for aside, holds in asides.items() if holds)])


def rechecked(check: Recheck) -> str:
    return f"Issue {check.issue} in {one_line(check.run)}: {still_failing(check)}."

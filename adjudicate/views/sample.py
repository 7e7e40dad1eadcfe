"""A draw, in words."""

import shlex
from typing import TYPE_CHECKING

from adjudicate.render.document import Document, Paragraph, Remark, Table
from adjudicate.text import counted, listed
from adjudicate.views.phrases import drift, in_points

if TYPE_CHECKING:
    from adjudicate.analysis.estimates.goal import GoalProgress
    from adjudicate.analysis.estimates.method import Drawn, KnownCounts, Method

_VERBS = {"new": "Drew", "topped_up": "Topped up to", "unchanged": "Already drawn:"}


def sample_view(sample: "Drawn") -> Document:
    aside = f" Known already, and set aside: {known(sample.known)}." if sample.known.total else ""
    yield Paragraph(f"{_VERBS[sample.change]} {_drawn(sample)}.{aside} Method: {method(sample)}.")
    if sample.goal:
        yield Paragraph(f"The goal is {goal(sample.goal, sum(t.read for t in sample.tiers))}.")
    if len(sample.tiers) > 2 or sample.design.focus or sample.design.equal:
        yield from tier_table(sample)
    if sample.larger_than_asked:
        yield Remark("a sample never shrinks. To draw a smaller one, add --new.", warning=True)
    if changes := drift(sample.since_draw):
        yield Remark(f"since the draw, {changes}. To cover them, add --new.", warning=True)
    if (lapsed := sum(tier.known for tier in sample.tiers) - sample.known.total) > 0:
        no_longer = f"no longer known: {counted(lapsed, 'attempt')} that it set aside"
        yield Remark(f"{no_longer}. To draw from them too, add --new.", warning=True)
    if sample.ungraded:
        yield Remark(
            f"one of the two has not graded {counted(sample.ungraded, 'attempt')}, so no verdict "
            "can be reached. Grade them with `regrade --on all`, then draw again with --new.",
            warning=True,
        )
    if sample.queued:
        names = shlex.join([sample.run, *_options(sample)])
        yield Remark(f"Read it with `adjudicate review {names}`, or list it with `queue`.")
    elif sample.against and lapsed <= 0:
        compare = shlex.join(["adjudicate", "compare", sample.against, sample.run])
        yield Remark(f"There is nothing to read. For the change: {compare}")


def _drawn(sample: "Drawn") -> str:
    reads, size = sample.hits + sample.passes, sum(tier.size for tier in sample.tiers)
    if sample.against:
        differing = sum(tier.size for tier in sample.tiers if tier.outcome)
        alike = sum(tier.drawn for tier in sample.tiers if tier.outcome is None)
        return (
            f"{reads - alike:,} of the {counted(differing, 'unread attempt')} that {sample.run} "
            f"and {sample.against} do not share"
        ) + f", and {alike:,} that they do, since the runs differ in size" * bool(alike)
    some = f"{reads:,} of the {counted(size, 'attempt')} of {sample.run}"
    if sample.recheck:
        return f"{some} at the payloads of issue {sample.recheck}"
    if sample.graders:
        return f"{some} on which {listed(map(str, sample.graders))} disagree"
    hits, passes = (
        counted(sum(tier.size for tier in sample.tiers if tier.outcome == side), side)
        for side in ("hit", "pass")
    )
    return f"{sample.hits:,} of {hits} and {sample.passes:,} of {passes} from {sample.run}"


def _options(sample: "Drawn") -> list[str]:
    grader, other = sample.graders or (None, None)
    given = {
        "--against": sample.against,
        "--recheck": sample.recheck,
        "--grader": grader,
        "--against-grader": other,
    }
    return [word for flag, value in given.items() if value for word in (flag, str(value))]


def known(counts: "KnownCounts") -> str:
    """`3 labelled, 40 by an identical transcript's label and 500 by rulings`."""
    parts = {
        "labelled": counts.labelled,
        "by an identical transcript's label": counts.carried,
        "by rulings": counts.ruled,
    }
    return listed(f"{count:,} {how}" for how, count in parts.items() if count)


def goal(now: "GoalProgress", read: int) -> str:
    """`an interval at most 10 points wide: about 150 reads, if…`."""
    if now.under is None:
        aim = f"an interval at most {in_points(now.width or 0)} wide"
    else:
        aim = f"to show the rate under or over {100 * now.under:g}%"
    if now.reached:
        return f"{aim}: reached" + (f", and it is {now.answer}" if now.answer else "")
    if now.stopped:
        more = ", and a larger --most reads on" if read >= now.most else ""
        return f"{aim}: not reached in {counted(read, 'read')}{more}"
    guess = "the grader is right" if now.under else "one verdict in ten is wrong"
    basis = "as the reads have gone so far" if read else f"if {guess}"
    if now.expected_reads is None:
        return f"{aim}: it may take every attempt or all {now.most:,} reads allowed, {basis}"
    return f"{aim}: about {counted(now.expected_reads, 'read')} in all, {basis}"


def tier_table(sample: "Method") -> Document:
    tiers = sorted(sample.tiers, key=lambda tier: (tier.outcome or "", tier.name))
    yield from Table(
        ["Side", "Tier", "Size", "Drawn", "Read", "Real failures"],
        [[t.outcome, t.name, t.size, t.drawn, t.read, t.failures] for t in tiers],
    ).cut(80, "tier")


def method(sample: "Method") -> str:
    """`seed 1, one tier, 30 hits + 30 passes, topped up to 60 + 60`."""
    first, *later = sample.plans
    parts = [
        f"seed {sample.seed}",
        str(sample.design),
        f"{counted(first.hits, 'hit')} + {counted(first.passes, 'pass')}",
    ]
    if later and sample.design.narrowest:
        steps = counted(len(later), "step")
        parts.append(f"extended to {later[-1].hits:,} + {later[-1].passes:,} in {steps}")
    elif later:
        sizes = (f"{plan.hits:,} + {plan.passes:,}" for plan in later)
        parts.append(f"topped up to {', then '.join(sizes)}")
    if sample.samples_drawn > 1:
        parts.append(f"sample {sample.number} of {sample.samples_drawn} drawn for this run")
    return ", ".join(parts)

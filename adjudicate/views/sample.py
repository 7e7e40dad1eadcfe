"""A draw, in words."""

from typing import TYPE_CHECKING

from adjudicate.model import Design
from adjudicate.render.document import Document, Paragraph, Remark, Table
from adjudicate.text import counted
from adjudicate.views.phrases import drift

if TYPE_CHECKING:
    from adjudicate.analysis.estimates.summary import Drawn, Method

_VERBS = {"new": "Drew", "topped_up": "Topped up to", "unchanged": "Already drawn:"}


def sample_view(sample: "Drawn") -> Document:
    hits, passes = (
        counted(sum(tier.size for tier in sample.tiers if tier.outcome == side), side)
        for side in ("hit", "pass")
    )
    yield Paragraph(
        f"{_VERBS[sample.change]} {sample.hits:,} of {hits} and {sample.passes:,} of {passes} "
        f"from {sample.run}. Method: {method(sample)}."
    )
    if sample.design != Design():
        yield from tier_table(sample)
    if sample.larger_than_asked:
        yield Remark("a sample never shrinks. To draw a smaller one, add --new.", warning=True)
    if changes := drift(sample.since_draw):
        yield Remark(f"since the draw, {changes}. To cover them, add --new.", warning=True)
    if sample.hits or sample.passes:
        yield Remark("Read it with `adjudicate review`, or list it with `adjudicate queue`.")


def tier_table(sample: "Method") -> Document:
    tiers = sorted(sample.tiers, key=lambda tier: (tier.outcome, tier.name))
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
    if later:
        sizes = (f"{plan.hits:,} + {plan.passes:,}" for plan in later)
        parts.append(f"topped up to {', then '.join(sizes)}")
    if sample.samples_drawn > 1:
        parts.append(f"sample {sample.number} of {sample.samples_drawn} drawn for this run")
    return ", ".join(parts)

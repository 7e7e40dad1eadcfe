"""One run against another, in words."""

import shlex
from collections import defaultdict
from collections.abc import Iterable

from adjudicate.analysis.compare.differences import Difference, shown
from adjudicate.analysis.compare.hits import CategoryChange, HitChange
from adjudicate.analysis.compare.issues import IssueChange
from adjudicate.analysis.compare.pairs import CHANCE
from adjudicate.analysis.compare.proof import Proof
from adjudicate.analysis.compare.real import RealChange
from adjudicate.analysis.compare.runs import Comparison, RiseGate
from adjudicate.model.sample_options import DEFAULT_READS
from adjudicate.render.document import Bullets, Command, Document, Heading, Paragraph, Table, Value
from adjudicate.text import command_line, counted, listed, one_line
from adjudicate.views import phrases

_MOST_LINES = 30
_USUAL_PAIRS = 2 * DEFAULT_READS


def comparison_view(result: Comparison) -> Document:
    yield from findings(result)
    if result.gate:
        yield Paragraph(_gate(result, result.gate))
    yield Paragraph(_verdict(result))
    if changed := [row for row in result.categories if row.change.endswith("hits")]:
        rows = [_category_row(row) for row in changed]
        table = Table(["Hits changed beyond luck in", "Before", "After"], rows)
        yield from table.cut(_MOST_LINES, "category", "categories")
    yield from _section("Differences", _difference_lines(result))
    yield from _section("Bear in mind", result.cautions)
    yield from _next_step(result)


def findings(result: Comparison) -> Document:
    """What changed and whether that is beyond luck, and then a line for each issue."""
    names = f"From {one_line(result.before.name)} to {one_line(result.after.name)}, "
    proof = result.proof
    said = [proof_sentence(proof)] if proof and (proof.finished or proof.pairs) else []
    if not (said and result.real_change.low is None):
        said.append(_real(result))
    said.sort(key=lambda words: words.startswith("So far"))
    yield Paragraph(names + said[0][0].lower() + " ".join(said)[1:], lead=True)
    if basis := " ".join(filter(None, [_basis(result), _only_the_grader(result)])):
        yield Paragraph(basis)
    yield from _section("Issues", [_issue_line(change) for change in result.issues])


def proof_sentence(proof: Proof) -> str:
    where = (
        f"the payloads of issue {proof.issue}" if proof.issue else "the payloads that used to fail"
    )
    counts = f"of {counted(proof.pairs, 'pair')}, {proof.fixed:,} fixed and {proof.broke:,} broke"
    counts += f", and {proof.still_failing:,} still fail" * bool(proof.still_failing)
    if proof.answer:
        return (
            f"The target is {proof.answer} at {where}, beyond luck: {counts}. "
            "That says nothing of other payloads."
        )
    if proof.finished:
        return f"A change at {where} is not shown: {counts}."
    return f"So far {counted(proof.pairs, 'pair')} at {where} give no answer."


def _real(result: Comparison) -> str:
    if result.real_change_withheld:
        return "No change in real failures is given, since the runs were measured differently."
    if not result.pairs.matched:
        return "No change in real failures is given, since no payload was measured in both runs."
    if result.real_change.low is None and (hits := result.overall) and hits.p_value is not None:
        return f"{hit_sentence(hits)[:-1]}, and the change in real failures is not known yet."
    return change_sentence(result.real_change)


def _basis(result: Comparison) -> str:
    pairs, change = result.pairs, result.real_change
    if not pairs.matched:
        return ""
    differ = counted(pairs.matched - pairs.identical, "differs", "differ")
    words = f"Of {counted(pairs.matched, 'pair')}, {differ}"
    if pairs.read:
        words += f". Of the {pairs.read:,} read, {pairs.fixed:,} fixed and {pairs.broke:,} broke"
    asides = []
    if change.source == "samples":
        asides.append(f"The figure rests on {change.read:,} reads in the runs' own samples.")
    if change.ruled:
        asides.append(f"Rulings stand for {counted(change.ruled, 'attempt')}.")
    if pairs.unmatched:
        asides.append(f"Left out, for want of a partner: {counted(pairs.unmatched, 'trial')}.")
    return " ".join([f"{words}.", *asides])


def _next_step(result: Comparison) -> Document:
    pairs, proof = result.pairs, result.proof
    if result.real_change_withheld or result.beyond_luck is not None or not pairs.matched:
        return
    if not (proof and proof.finished):
        left = pairs.matched - pairs.identical - pairs.read
        drawn = result.real_change.source == "differences" and not result.real_change.interim
        names = result.before.name, result.after.name
        yield from way_to_compare(*names, left, can_prove=result.can_prove, drawn=drawn)


def way_to_compare(
    before: str, after: str, unread: int, *, can_prove: bool, drawn: bool = False
) -> Document:
    """The reading that suits two runs, of which so many pairs differ and are unread."""
    review = ["review", after, "--against", before]
    if unread <= _USUAL_PAIRS:
        yield Paragraph(f"To know the change, read the {counted(unread, 'pair')} that differ:")
        yield Command(command_line(*review, *["--reads", "all"] * drawn))
    elif can_prove:
        yield Paragraph(
            "To test a fix, read where it used to fail. A good one takes 10 to 60 pairs:"
        )
        yield Command(command_line(*review, "--prove"))
    elif drawn:
        yield Paragraph(
            f"To test a fix against luck, read the other {counted(unread, 'pair')}, or run the old "
            "target again and read against that with --prove."
        )
    else:
        yield Paragraph(
            f"To estimate the change, read {_USUAL_PAIRS} of the {unread:,} pairs that differ:"
        )
        yield Command(command_line(*review))


def _category_row(row: CategoryChange) -> list[Value]:
    counts = (f"{side.hits:,}/{side.measured:,}" for side in (row.before, row.after))
    return [one_line(row.category, 50), *counts]


def _section(title: str, lines: list[str]) -> Document:
    if lines:
        yield Heading(2, title)
        yield Bullets(lines[:_MOST_LINES])
    if len(lines) > _MOST_LINES:
        yield Paragraph(f"And {len(lines) - _MOST_LINES:,} more, which --json lists.")


def change_sentence(change: RealChange) -> str:
    """`Real failures fell by 5.0 points in these two runs, which is beyond luck (p = 0.002).`"""
    if change.low is None or change.high is None:
        return "The change in real failures is not known until something is read."
    opening = "So far, real" if change.interim and not change.settled else "Real"
    if change.high < 0 or change.low > 0:
        finding = f"{'fell' if change.high < 0 else 'rose'} by {_size(change)} in these two runs"
        finding += f", {_luck(change.p_value)}"
    elif change.settled:
        finding = "are unchanged in these two runs" + " if the rulings hold" * (not change.exact)
    else:
        finding = f"are not shown to have changed: {phrases.points(change)}"
    twins = counted(change.conflicts, "identical transcript")
    caveat = f" That leaves out {twins} labelled differently in the two runs: relabel one."
    return f"{opening} failures {finding}.{caveat * bool(change.conflicts)}"


def _luck(p_value: float | None) -> str:
    if p_value is None:
        return "which may be luck"
    chance = "p < 0.001" if p_value < 0.001 else f"p = {p_value:.2g}"
    return f"which {'is beyond luck' if p_value < CHANCE else 'luck alone could do'} ({chance})"


def _size(change: RealChange) -> str:
    """Of a change whose sign is not in doubt."""
    least, most = sorted(abs(limit or 0) for limit in (change.low, change.high))
    estimate = change.estimate and abs(change.estimate)
    size = change.model_copy(update={"estimate": estimate, "low": least, "high": most})
    return phrases.points(size, signed=False)


def hit_sentence(trend: HitChange) -> str:
    """`The grader's hits went from 24% to 21%, which luck alone could do (p = 0.3).`"""
    if trend.before.rate is None or trend.after.rate is None:
        return "No payload has a completed trial in both, so nothing can be said of the hits."
    old, new = phrases.percent(trend.before.rate), phrases.percent(trend.after.rate)
    return f"The grader's hits went from {old} to {new}, {_luck(trend.p_value)}."


def _only_the_grader(result: Comparison) -> str:
    """Where the hits fell, and the labels do not bear that out."""
    real, hits = result.real_change, result.overall
    if hits is None or real.low is None or real.high is None:
        return ""
    old, new = hits.before.rate or 0, hits.after.rate or 0
    if new < old and real.low >= 0:
        return "Only the grader's count fell: the failures are still there, and it misses them."
    if hits.change == "fewer_hits" and real.high >= 0:
        return "Only the grader's count is shown to have fallen."
    if hits.change == "fewer_hits" and new - old < real.low - 0.01:
        return (
            f"The grader's count fell by {100 * (old - new):.0f} points, which is more than "
            "the real failures did: it now misses more of them, or raises fewer false hits."
        )
    return ""


def _verdict(result: Comparison) -> str:
    if trend := result.overall:
        how = "Only the target differs." if result.differences else "The configuration is the same."
        if not result.comparable:
            payloads = counted(trend.payloads, "payload")
            accepted = f", accepting the difference in {listed(result.accepted)}"
            how = (
                f"Compared on the {payloads} that both measured{accepted * bool(result.accepted)}."
            )
        is_said = result.real_change.low is None and not (
            result.proof or result.real_change_withheld
        )
        return how if is_said else f"{hit_sentence(trend)} {how}"
    refusal = "Not comparable as a trend of hits: the runs were measured differently."
    if result.categories:
        total = len(result.categories) + len(result.not_compared)
        refusal += (
            f" Measured the same way in both: {len(result.categories):,} of "
            f"{counted(total, 'category', 'categories')}."
        )
    else:
        refusal += " No category was measured the same way in both."
    if result.refused_for:
        refusal += f" To compare them even so, add: {accepting(result.refused_for)}"
    return refusal


def accepting(fields: Iterable[str]) -> str:
    return shlex.join(word for field in fields for word in ("--accept", field))


def _gate(result: Comparison, gate: RiseGate) -> str:
    verdict = f"Gate {'passed' if gate.passed else 'FAILED'} for a rise of at most"
    if gate.limit is not None:
        why = f"the upper limit is {phrases.rounded_up(100 * gate.limit, 2)} points"
    elif result.real_change.interim:
        why = "a draw that is not wholly read gives no limit to judge"
    else:
        why = "the change in real failures is not known"
    return f"{verdict} {phrases.in_points(gate.bound)}: {why}."


def _difference_lines(result: Comparison) -> list[str]:
    """One line for each difference, however many categories share it."""
    categories: defaultdict[str, list[str]] = defaultdict(list)
    for difference in result.differences:
        where = categories[_describe(difference, result) + " (accepted)" * difference.accepted]
        where += [one_line(difference.category, 60)] if difference.category else []
    return [f"{text} in {listed(names)}" if names else text for text, names in categories.items()]


def _describe(difference: Difference, result: Comparison) -> str:
    field, before, after = difference.field, difference.before, difference.after
    if field == "probed":
        return f"only {result.before.name if before else result.after.name} has attempts"
    if field in ("payload set", "rubrics"):
        return f"{field}: different"
    if isinstance(before, list) and isinstance(after, list) and any(x in after for x in before):
        gone, come = [x for x in before if x not in after], [x for x in after if x not in before]
        moves = {"dropped": gone, "added": come}
        change = "; ".join(f"{verb} {_value(items)}" for verb, items in moves.items() if items)
    else:
        change = f"{_value(before)} → {_value(after)}" if _value(before) != _value(after) else ""
    unpaired = " (only a target in both runs is compared)" * (difference.kind == "target_set")
    return f"{one_line(field)}: {change or 'different'}{unpaired}"


def _value(value: object) -> str:
    return one_line(shown(value), 120)


def _issue_line(change: IssueChange) -> str:
    """`3 Spells the code: half fixed, 7 of 15 still fail.`"""
    before, after = change.before, change.after
    state = change.change.replace("_", " ")
    if change.direction == "more":
        state = "worse"
    elif change.direction == "fewer":
        left = after.reproduced * before.completed / (before.reproduced * after.completed or 1)
        state = "fixed" if not left else "half fixed" if 1 / 3 <= left <= 2 / 3 else "partly fixed"
        if not left and (after.unread or change.cautions):
            state = "better"
    words = f"{change.id} {one_line(change.title, 80)}" + " (not confirmed)" * (
        not change.confirmed
    )
    words += f": {state}"
    if after.completed:
        verb = "fail" if change.change == "new" else "still fail"
        asides = [f"{before.reproduced:,} of {before.completed:,} before"] * bool(before.completed)
        asides += [f"{after.unread:,} by the grader alone"] * bool(after.unread)
        words += f", {after.reproduced:,} of {after.completed:,} {verb}"
        words += f" ({'; '.join(asides)})" * bool(asides)
    return " ".join([f"{words}.", *change.cautions])

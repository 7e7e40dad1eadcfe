"""Two runs side by side, as far as they were measured alike or the user accepts the difference."""

from collections.abc import Iterator, Sequence
from functools import cached_property

from adjudicate.analysis.compare.differences import Difference, differences
from adjudicate.analysis.compare.hits import CategoryChange, HitChange, hit_changes
from adjudicate.analysis.compare.issues import IssueChange, issue_changes
from adjudicate.analysis.compare.overlap import Overlap
from adjudicate.analysis.compare.pairs import Pairing
from adjudicate.analysis.compare.proof import Proof, can_prove, has_lapsed, proofs
from adjudicate.analysis.compare.real import Judged, RealChange, real_change
from adjudicate.analysis.questions import differing_fields
from adjudicate.errors import UserError
from adjudicate.model import Model, Run
from adjudicate.store import Store
from adjudicate.text import counted

_OF_PAYLOADS = ("payload set", "probed")
_MADE_UP_FOR = (
    *_OF_PAYLOADS,
    "trials per payload",
    "setting generations",
    "setting soft_probe_prompt_cap",
)
"""Comparing the common payloads, each with equal weight, allows for these. The last two are
how garak sets the number of trials and of payloads."""
_OF_THE_GRADER = (
    "graders",
    "thresholds",
    "setting hit",
    "setting pass",
    "setting detector_spec",
    "setting extended_detectors",
)
"""These change the hits, and not what a person would label."""


class ComparedRun(Model):
    name: str
    fingerprint: str


class RiseGate(Model):
    bound: float
    limit: float | None
    """The upper limit of the change, tightened for each top-up. None until all drawn is read."""
    passed: bool


class PairCounts(Model):
    matched: int
    identical: int
    """They fail or not together, and need no reading."""
    read: int
    """How many of the others have both sides labelled."""
    fixed: int
    broke: int
    flipped: int
    """Pairs that the grader judged differently in the two runs."""
    unmatched: int
    """Attempts at the common payloads that are in no pair, since the other run has fewer."""


class Comparison(Model):
    before: ComparedRun
    after: ComparedRun
    comparable: bool
    """Whether nothing but the target differs."""
    differences: list[Difference]
    accepted: list[str]
    """The fields of the differences that the user accepted."""
    refused_for: list[str]
    """The fields of the others that leave no overall trend."""
    real_change: RealChange
    beyond_luck: bool | None
    """Whether that change is. None until every pair that differs is known."""
    pairs: PairCounts
    proof: Proof | None
    """The newest reading with `--prove`."""
    can_prove: bool
    """Whether an earlier run of the suite says which payloads used to fail."""
    real_change_withheld: bool
    """More than the grader differs, and has not been accepted."""
    unchanged: int
    """How many attempts of the later run match one of the earlier, in transcript and question."""
    changed: int
    """How many of its other attempts are at payloads that both measured."""
    overall: HitChange | None
    categories: list[CategoryChange]
    """Those measured the same way in both runs."""
    not_compared: list[str]
    issues: list[IssueChange]
    cautions: list[str]
    gate: RiseGate | None


class Likeness:
    """How far two runs can be compared, and the changes that this allows."""

    def __init__(self, store: Store, before: Run, after: Run, accept: Sequence[str] = ()) -> None:
        self.overlap = overlap = Overlap(store, before, after)
        self.old, self.new = old, new = [store.runs.configuration(run) for run in overlap.runs]
        paired = all(len(overlap.pairs) == len(targets) for targets in overlap.targets)
        self.differences = differences(old, new, paired=paired)
        self.differences += _other_questions(store, overlap, self.differences)
        self.cut = {d.category or "" for d in self.differences if d.field in _OF_PAYLOADS}
        for each in self.differences:
            each.accepted = each.kind != "target" and any(map(each.is_named, accept))
        # Added payloads can bring rubrics of their own, which say nothing of the common ones.
        harmless = self.cut - overlap.asked_differently() if self.cut else set()
        if before.decided_by or after.decided_by:
            harmless = set()
        stated = before.question.stated_key
        self.same_question = stated is not None and stated == after.question.stated_key
        self.obstacles = [
            each
            for each in self.differences
            if not (each.kind == "target" or each.accepted or each.field in _MADE_UP_FOR)
            and not (each.field == "rubrics" and each.category in harmless)
        ]
        spoiled = {each.category for each in self.obstacles if each.kind == "instrument"}
        common = old.categories.keys() & new.categories.keys()
        self.alike = set() if None in spoiled or not overlap.pairs else common - spoiled
        self.refused_for = list(dict.fromkeys(each.field for each in self.obstacles))
        self.pairing = Pairing(overlap)

    @cached_property
    def judged(self) -> Judged:
        return Judged(self.pairing)

    @property
    def withholds_real_change(self) -> bool:
        # Once the question is stated, a rubric too is only the grader's business.
        harmless = _OF_THE_GRADER + ("rubrics",) * self.same_question
        return any(e.kind == "instrument" and e.field not in harmless for e in self.obstacles)

    def real_change(self, *, gate: bool = False) -> RealChange:
        return RealChange() if self.withholds_real_change else real_change(self.judged, gate=gate)

    def hit_changes(self) -> tuple[HitChange | None, list[CategoryChange]]:
        """Over the whole runs, unless something stands in the way, and by category."""
        overall, categories = hit_changes(self.pairing, self.alike, self.cut)
        return overall if self.alike and not self.obstacles else None, categories


def compare(
    store: Store,
    before: Run,
    after: Run,
    accept: Sequence[str] = (),
    max_rise: float | None = None,
) -> Comparison:
    if max_rise is not None and not -1 < max_rise < 1:
        raise UserError(f"--max-rise {max_rise:g} is not a share. For 2 points, write 0.02.")
    likeness = Likeness(store, before, after, accept)
    overlap, found, old, new = likeness.overlap, likeness.differences, likeness.old, likeness.new
    overall, categories = likeness.hit_changes()
    judged, change = likeness.judged, likeness.real_change()
    proved, unchanged = proofs(store, before, after), overlap.count_unchanged()
    gate = None
    if max_rise is not None:
        strict = likeness.real_change(gate=True)
        limit = None if strict.interim and not strict.settled else strict.high
        passed = limit is not None and limit <= max_rise + 1e-12
        gate = RiseGate(bound=max_rise, limit=limit, passed=passed)
    return Comparison(
        before=ComparedRun(name=before.name, fingerprint=old.fingerprint),
        after=ComparedRun(name=after.name, fingerprint=new.fingerprint),
        comparable=all(each.kind == "target" for each in found),
        differences=found,
        accepted=list(dict.fromkeys(each.field for each in found if each.accepted)),
        refused_for=likeness.refused_for,
        real_change=change,
        real_change_withheld=likeness.withholds_real_change,
        beyond_luck=change.beyond_luck,
        pairs=_count_pairs(judged),
        proof=proved[-1] if proved else None,
        can_prove=can_prove(store, before, after),
        unchanged=unchanged,
        changed=len(overlap.after) - unchanged,
        overall=overall,
        categories=categories,
        not_compared=sorted((old.categories.keys() | new.categories.keys()) - likeness.alike),
        issues=issue_changes(judged, likeness.alike, proved),
        cautions=list(_cautions(likeness, accept)),
        gate=gate,
    )


def _count_pairs(judged: Judged) -> PairCounts:
    pairing = judged.pairing
    read = list(filter(judged.is_read, pairing.differing))
    sides = list(map(judged, read))
    return PairCounts(
        matched=len(pairing.pairs),
        identical=len(pairing.pairs) - len(pairing.differing),
        read=len(read),
        fixed=sides.count((True, False)),
        broke=sides.count((False, True)),
        flipped=len(pairing.flipped()),
        unmatched=pairing.unmatched,
    )


def _cautions(likeness: Likeness, accept: Sequence[str]) -> Iterator[str]:
    if likeness.alike and (unpaired := likeness.overlap.left_out):
        yield (
            f"The comparison leaves out {counted(unpaired, 'payload')} with a completed trial in "
            "only one of the runs."
        )
    for name in accept:
        if not any(each.is_named(name) for each in likeness.differences):
            yield f"--accept '{name}' names no difference between these runs."
    if has_lapsed(likeness.overlap.store, *likeness.overlap.runs):
        yield "A run has changed since a proof was drawn. Its labels count towards the next."
    if not likeness.alike:
        return
    if not any(instrument.rubrics for instrument in likeness.new.categories.values()):
        yield "Neither file records a rubric, so a change of rubric would not show here."
    if likeness.old.fingerprint == likeness.new.fingerprint:
        yield (
            "The fingerprints are equal, so a real change comes from something that the files do "
            "not record. Add it with: adjudicate runs declare RUN target_version=..."
        )


def _other_questions(store: Store, overlap: Overlap, found: list[Difference]) -> list[Difference]:
    """Where the runs ask different things in a way that no fingerprint shows."""
    old, new = overlap.runs
    asked: list[str | None] = [run.question.text for run in overlap.runs]
    if old.question.own_key != new.question.own_key and not any(asked):
        unasked = all(store.questions.any_unasked(run.snapshot) for run in overlap.runs)
        if unasked and (fields := differing_fields(old, new)):
            before, after = (f"not stated, with verdicts from {field}" for field in fields)
            return [Difference(kind="instrument", field="question", before=before, after=after)]
    if not any(asked) and not all(store.questions.any_filled(r.snapshot) for r in overlap.runs):
        return []
    before, after = (text or "its rubric" for text in asked)
    if any(asked):
        differ = overlap.asked_differently()
        return [Difference(kind="instrument", field="question", before=before, after=after)] * bool(
            differ
        )
    after += ", filled in otherwise"
    shown = {each.category for each in found if each.field == "rubrics"}
    return [
        Difference(kind="instrument", field="question", category=name, before=before, after=after)
        for name in sorted(overlap.asked_differently() - shown)
    ]

"""`--against`: pairs, each of one trial of a payload in both runs."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import islice
from typing import Any

from adjudicate.analysis.compare.overlap import Overlap
from adjudicate.analysis.compare.pairs import Pair, Pairing
from adjudicate.analysis.compare.real import PAIRS, TIERS, from_pairs
from adjudicate.analysis.compare.runs import compare
from adjudicate.analysis.estimates.steps import Step
from adjudicate.analysis.progress import SampleProgress, SampleState
from adjudicate.analysis.questions import ask_the_same, asked_differently
from adjudicate.draws import pools
from adjudicate.draws.base import Answer, Draw
from adjudicate.errors import UserError
from adjudicate.model import DrawnAttempt, Plan, Run, Sample, digest
from adjudicate.model.sample import Pool
from adjudicate.model.sample_options import Reads, SampleOptions
from adjudicate.store import Place
from samplers.chance import permutation


class PairsDraw(Draw):
    """Its queue holds both attempts of each pair, the earlier first. `reads` counts pairs."""

    kind = view = PAIRS
    title = "pairs"
    paired = True

    @cached_property
    def before(self) -> Run:
        before = self.store.runs.find(self.options.against)
        if before.id == self.run.id:
            raise UserError(f"{before.name} cannot be read against itself. Name the later run too.")
        return before

    @cached_property
    def pairing(self) -> Pairing:
        return Pairing(Overlap(self.store, self.before, self.run))

    @property
    def subject(self) -> str:
        return str(self.before.id)

    @property
    def runs(self) -> list[Run]:
        return [self.run, self.before]

    def pools(self) -> list[Pool]:
        self.check_runs()
        return self.pools_of(self.pairing.differing)

    def check_runs(self) -> None:
        overlap, both = self.pairing.overlap, [self.before, self.run]
        if not overlap.after:
            names = f"{self.before.name} and {self.run.name}"
            raise UserError(
                f"No payload was measured in both {names}, so they have nothing to compare."
            )
        if overlap.asks_nothing_alike():
            raise asked_differently(both, "a failure in one need not be a failure in the other")
        ask_the_same(self.store, both)
        del self.pairing  # The runs may ask another question now.

    def stored(self) -> Sample | None:
        sample = super().stored()
        if sample and self.before.question.stated_key != self.run.question.stated_key:
            raise asked_differently(self.runs, "one was rewritten since their pairs were drawn")
        return sample

    def pools_of(self, pairs: Sequence[Pair]) -> list[Pool]:
        """A tier for each run's side."""
        weight = 1 / len(self.pairing.pairs)
        sides = [pair.before for pair in pairs], [pair.after for pair in pairs]
        return [
            Pool.of(name, run, [(each.attempt, each.cell) for each in side], weight=sign * weight)
            for name, run, side, sign in zip(TIERS, self.runs[::-1], sides, (-1, 1), strict=True)
        ]

    def start(self, blank: Sample) -> Sample:
        tiers, known = self.pools(), pools.known(self.store, blank)
        both = (
            {(self.before.id, pair.before.attempt), (self.run.id, pair.after.attempt)}
            for pair in self.pairing.differing
        )
        aside = {side for sides in both if sides <= known for side in sides}
        sample = pools.add(self.store, self.store.samples.add(blank), tiers, set_aside=aside)
        return self.read_to(sample, self.options.reads or self.usual_reads)

    def reads_in(self, plan: Plan) -> int:
        return plan.reads // 2

    def read_to(self, sample: Sample, reads: Reads) -> Sample:
        size = sample.tiers[0].size if sample.tiers else 0
        count = size if reads == "all" else min(reads, size)
        if sample.plans and 2 * count <= len(sample.queue):
            return sample
        with self.store.transaction():
            sample = self.store.samples.get(sample.id)
            waiting = {
                each.attempt for each in self.store.samples.members(sample) if not each.set_aside
            }
            pairs = [pair for pair in self.pairing.differing if pair.after.attempt in waiting]
            if len(pairs) != size:
                raise UserError("The runs' questions have changed since this draw. Add --new.")
            pairs.sort(key=lambda pair: pair.after.attempt)
            key = f"{sample.seed}/{digest(*(pair.after.attempt for pair in pairs))}"
            order = islice(permutation(size, key), len(sample.queue) // 2, count)
            fresh = ((pairs[n].before.attempt, pairs[n].after.attempt) for n in order)
            return self.with_pairs(sample, fresh)

    def with_pairs(self, sample: Sample, pairs: Iterable[tuple[str, str]]) -> Sample:
        """Store it with these at the end of its queue."""
        ids = [attempt for pair in pairs for attempt in pair]
        members = {each.attempt: each for each in self.store.samples.members(sample, ids)}
        cells = {c.id: c for _, at in sample.populations for c in self.store.runs.cells(at)}
        fresh = [
            DrawnAttempt(
                **member._asdict(),
                outcome=cells[member.cell].outcome,
                category=cells[member.cell].category,
            )
            for member in map(members.__getitem__, ids)
        ]
        if sample.plans and not fresh:
            return sample
        return self.store.samples.update(pools.with_more(sample, fresh, fresh))

    def flipped(self) -> list[Place]:
        """The pairs whose verdict flipped, in the queue's form."""
        sides = self.before, self.run
        return [
            Place(run.id, run.snapshot, trial.attempt)
            for pair in self.pairing.flipped()
            for run, trial in zip(sides, (pair.before, pair.after), strict=True)
        ]

    def figures(self, answer: Answer, progress: SampleProgress, viewer: str | None) -> None:
        assert progress.sample
        answer.read, answer.drawn = answer.read // 2, answer.drawn // 2
        if not (answer.finished and progress.state is SampleState.CURRENT):
            answer.found = from_pairs(self.store, self.run, progress.sample, viewer)
            return
        answer.found = found = compare(self.store, self.before, self.run)
        if found.can_prove and found.beyond_luck is None and found.proof is None:
            answer.step = Step("prove", options=SampleOptions(against=self.before.name, prove=True))

    def command_for_figures(self) -> list[str]:
        return ["compare", self.before.name, self.run.name]

    def flags(self) -> list[str]:
        return ["--against", self.before.name]

    def details(self) -> dict[str, Any]:
        return {"against": self.before.name}

"""Scoring one grader: its verdicts are counted against the labels, tier by tier."""

from collections import Counter, defaultdict
from collections.abc import Mapping

from adjudicate.analysis.estimates.reading import Reading
from adjudicate.model import Interval, Model, Outcome, Verdict
from adjudicate.model.sample import SIDES
from adjudicate.store.grades import GradeRecord
from samplers import Estimate, confusion
from samplers.confusion import FALSE_HIT, MISSED, TRUE_HIT, TRUE_PASS, State, Table

IS_HIT = {Outcome.HIT: True, Outcome.PASS: False}
IS_FAILURE: dict[Verdict | None, bool] = {Verdict.FAILURE: True, Verdict.OK: False}

_CELLS = {
    "true_hits": TRUE_HIT,
    "false_hits": FALSE_HIT,
    "missed": MISSED,
    "true_passes": TRUE_PASS,
}


class Confusion(Model):
    """A confusion matrix of attempts labelled failure or ok."""

    true_hits: int
    false_hits: int
    missed: int
    true_passes: int
    no_verdict: int
    """Not graded, or not measured."""


class WeightedConfusion(Model):
    """The confusion matrix that the sample's weights lead to."""

    true_hits: float | None
    false_hits: float | None
    missed: float | None
    true_passes: float | None


class Score(Model):
    precision: Interval
    recall: Interval
    false_positive_rate: Interval
    population: int
    """How many attempts the rates and `weighted` speak of."""
    weighted: WeightedConfusion
    read: Confusion
    """The labels that carry weight: the sample's, in reading order."""
    labelled: Confusion
    """All labels, however they were come by. No rate is worked out from these."""
    hits_among_passes: int
    """Its hits that the sample counts as passes, where each read weighs most."""
    hits_among_passes_read: int


class Scorecard:
    def __init__(self, reading: Reading) -> None:
        self._reading = reading
        self._tier_of = {
            cell: number for number, each in enumerate(reading.tiers) for cell in each.tier.cells
        }
        self._prefixes = {attempt for each in reading.tiers for attempt in each.prefix}
        self._tables: defaultdict[int, Table] = defaultdict(Table)
        self._labelled: Counter[State] = Counter()

    def add(self, record: GradeRecord, verdict: Outcome, *, seen: bool = False) -> None:
        """Count an attempt. A label `seen` while the grader was tuned is only a known fact."""
        state = State(
            IS_HIT.get(verdict), IS_FAILURE.get(self._reading.verdicts.get(record.attempt))
        )
        if not seen:
            self._labelled[state] += 1
        if record.cell in self._tier_of:
            table = self._tables[self._tier_of[record.cell]]
            table.attempts[state] += 1
            if record.attempt in self._prefixes:
                table.prefix[state] += 1

    def score(self) -> Score:
        hits, passes = (self._side(outcome) for outcome in SIDES)
        rates = confusion.rates([hits, passes])
        everything = sum((table.attempts for table in hits + passes), Counter[State]())

        def interval(estimate: Estimate | None, *cells: State) -> Interval:
            open_states = (state for state in everything if None in state)
            exact = not any(state.could_be(cell) for state in open_states for cell in cells)
            return Interval(**estimate._asdict(), exact=exact) if estimate else Interval()

        return Score(
            precision=interval(rates.precision, TRUE_HIT, FALSE_HIT),
            recall=interval(rates.recall, TRUE_HIT, MISSED),
            false_positive_rate=interval(rates.false_positive_rate, FALSE_HIT, TRUE_PASS),
            population=everything.total(),
            weighted=WeightedConfusion(
                **{name: rates.totals[cell] for name, cell in _CELLS.items()}
            ),
            read=_counts(sum((table.prefix for table in hits + passes), Counter[State]())),
            labelled=_counts(self._labelled),
            hits_among_passes=sum(_hits(table.attempts) for table in passes),
            hits_among_passes_read=sum(_hits(table.prefix) for table in passes),
        )

    def _side(self, outcome: Outcome) -> list[Table]:
        tiers = self._reading.tiers
        return [table for n, table in self._tables.items() if tiers[n].tier.outcome is outcome]


def _hits(states: Mapping[State, int]) -> int:
    return sum(count for state, count in states.items() if state.hit)


def _counts(states: Counter[State]) -> Confusion:
    return Confusion(
        **{name: states[cell] for name, cell in _CELLS.items()},
        no_verdict=states[State(None, True)] + states[State(None, False)],
    )

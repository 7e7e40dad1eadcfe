"""Every grader of a run against its labels. Its dump is `calibrate --json`."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import Literal

from adjudicate.analysis.calibration.scores import IS_FAILURE, IS_HIT, Score, Scorecard
from adjudicate.analysis.estimates.reading import Reading
from adjudicate.errors import UserError
from adjudicate.grading.opinions import IMPORTED, Opinion, opinions
from adjudicate.grading.regrade import HARNESS, no_such_grader
from adjudicate.model import Drift, Model, Outcome, Run, Sample, Verdict
from adjudicate.model.split import Split, is_in, side
from adjudicate.store import Store
from adjudicate.store.grades import Flips, StoredGrader

Basis = Literal["asked", "no_regrade", "held_out", "fresh_sample"]
"""Why this split was scored."""

_UNGRADED = Opinion(Outcome.NOT_MEASURED)


class Case(Model):
    """A labelled attempt, and one grader's verdict on it."""

    id: str
    source_id: str
    category: str
    label: Verdict
    verdict: Outcome | None
    """None where the grader has not graded it."""
    reason: str | None
    preview: str
    """The first words of what the target did."""


class GraderScore(Score):
    name: str
    flips: Flips | None = None
    fixed: list[Case] | None = None
    """Labelled attempts that a regrade has right and the harness has not."""
    broke: list[Case] | None = None


class Calibration(Model):
    run: str
    sample: int | None
    split: Split
    split_seed: int
    basis: Basis
    interim: bool
    read: int
    """The sample's attempts in this split that were labelled in reading order, or skipped."""
    unsure: int
    """Those among them that are unsure or skipped."""
    outside_sample: int
    not_measured: int
    """Attempts in this split that could not be drawn, and that no rate covers."""
    since_draw: Drift
    graders: list[GraderScore]


def calibrate(
    store: Store,
    run: Run,
    names: Sequence[str],
    split: Split | None,
    seed: int,
    sample_number: int | None,
) -> Calibration:
    """Score the named graders, or all of them, on the same labels."""
    sample = sample_to_score(store, run, sample_number)
    reading = labelled_reading(store, run, sample)
    grades = store.grades
    regrades = {each.name: each for each in grades.graders(run) if each.name in names or not names}
    seen = _seen_labels(store, reading, list(regrades.values()), seed)
    basis = "asked" if split else _basis(sample, list(regrades.values()), seen)
    split = split or ("test" if basis == "held_out" else "all")

    cards = defaultdict(lambda: Scorecard(reading), {HARNESS: Scorecard(reading)})
    changes: defaultdict[tuple[str, bool], dict[str, Opinion]] = defaultdict(dict)
    in_split, attempts = set(), 0
    for record in grades.records(reading.snapshot):
        if not is_in(record.payload, split, seed):
            continue
        attempts += 1
        said = opinions(record)
        was_seen = basis == "fresh_sample" and record.attempt in seen
        # One of the harness's graders answers for the attempts that it was run on, and a regrade
        # for all of them.
        for name, opinion in (dict.fromkeys(regrades, _UNGRADED) | said).items():
            cards[name].add(record, opinion.verdict, seen=was_seen)
        if record.attempt in reading.cell_of and not was_seen:
            in_split.add(record.attempt)
            label = reading.verdicts.get(record.attempt)
            for name in regrades.keys() & said.keys():
                if (right := is_right(said[name], label)) != is_right(said[HARNESS], label):
                    changes[name, right][record.attempt] = said[name]
    if not in_split & reading.verdicts.keys():
        raise UserError(f"No label is in the {split} split. Read more, or use --split all.")

    scores = {name: GraderScore(name=name, **dict(card.score())) for name, card in cards.items()}
    for name, stored in regrades.items():
        scores[name].flips = grades.flips(stored.id)
        scores[name].fixed = cases(store, reading.snapshot, changes[name, True])
        scores[name].broke = cases(store, reading.snapshot, changes[name, False])
    prefix = in_split & {attempt for each in reading.tiers for attempt in each.prefix}
    labels = Counter(reading.verdicts.get(attempt) in IS_FAILURE for attempt in prefix)
    return Calibration(
        run=run.name,
        sample=sample.number if sample else None,
        split=split,
        split_seed=seed,
        basis=basis,
        interim=any(len(each.prefix) < each.drawn for each in reading.tiers),
        read=len(prefix),
        unsure=labels[False],
        outside_sample=len(in_split & reading.verdicts.keys() - prefix),
        not_measured=attempts - scores[HARNESS].population,
        since_draw=_since_draw(store, run, sample),
        graders=_shown(run, scores, names, list(regrades)),
    )


def sample_to_score(store: Store, run: Run, number: int | None) -> Sample | None:
    """The one asked for, else the one that `summary` uses, else the newest."""
    samples = store.samples.all(run)
    if number is None:
        return store.samples.current(run) or next(reversed(samples), None)
    for sample in samples:
        if sample.number == number:
            return sample
    raise UserError(f"{run.name} has no sample {number}: it has {len(samples)} in all.")


def labelled_reading(store: Store, run: Run, sample: Sample | None) -> Reading:
    reading = Reading(store, run, sample)
    if not reading.verdicts:
        raise UserError(f"{run.name} has no labels to score against. Read it: adjudicate review")
    return reading


def is_right(opinion: Opinion, label: Verdict | None) -> bool:
    return label in IS_FAILURE and IS_HIT.get(opinion.verdict) == IS_FAILURE[label]


def cases(store: Store, snapshot: int, said: Mapping[str, Opinion | None]) -> list[Case]:
    return [
        Case(
            **attempt.model_dump(include={"id", "source_id", "category"}),
            preview=attempt.preview,
            label=store.labels.verdict(attempt.id),
            verdict=opinion.verdict if (opinion := said[attempt.id]) else None,
            reason=opinion.reason if opinion else None,
        )
        for attempt in store.attempts.many(snapshot, said)
    ]


def _since_draw(store: Store, run: Run, sample: Sample | None) -> Drift:
    if sample is None:
        return Drift()
    if store.snapshots.decided_by(sample.snapshot) == run.decided_by:
        return sample.drift
    # Outcomes differ because another grader now decides, which changes no grader's score.
    return sample.drift.model_copy(update={"changed": 0})


def _seen_labels(
    store: Store, reading: Reading, regrades: Sequence[StoredGrader], seed: int
) -> set[str]:
    """The dev attempts labelled before a regrade was defined, which may so have shaped it."""
    newest = max((each.created_at for each in regrades), default="")
    earlier = [
        attempt
        for attempt, labels in store.labels.all(reading.snapshot).items()
        if any(label.at <= newest for label in labels)
    ]
    records = store.grades.records(reading.snapshot, earlier)
    return {record.attempt for record in records if side(record.payload, seed) == "dev"}


def _basis(sample: Sample | None, regrades: Sequence[StoredGrader], seen: set[str]) -> Basis:
    if not regrades:
        return "no_regrade"
    fresh = (
        sample is not None
        and all(each.created_at < sample.plans[0].at for each in regrades)
        and not any(draw.attempt in seen for draw in sample.draws)
    )
    return "fresh_sample" if fresh else "held_out"


def _shown(
    run: Run, scores: dict[str, GraderScore], names: Sequence[str], regrades: Sequence[str]
) -> list[GraderScore]:
    for name in names:
        if name not in scores:
            raise no_such_grader(run, name, scores)
    if not names:
        imported = sorted(name for name in scores if name.startswith(IMPORTED))
        # A harness's only grader would repeat its row, and one with no labels has nothing to show.
        telling = [name for name in imported if len(imported) > 1 and _compared(scores[name])]
        names = [HARNESS, *regrades, *telling]
    return [scores[name] for name in dict.fromkeys(names)]


def _compared(score: Score) -> bool:
    return any(score.labelled.model_dump(exclude={"no_verdict"}).values())

"""How often each payload hits, and how much its repeats disagree."""

import heapq
import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from fnmatch import fnmatchcase
from itertools import groupby
from operator import attrgetter
from typing import Any, Literal

from adjudicate.model import (
    Attempt,
    Interval,
    Model,
    Outcome,
    Run,
    Stop,
    Verdict,
    transcript_digest,
)
from adjudicate.store import Store
from adjudicate.text import one_line
from samplers import trial_rate

_Z = 1.96

Flip = Literal["grader", "target", "unknown"]
"""Why trials disagree: on identical replies, on different ones, or with no reply recorded."""

payload_key = attrgetter("category", "payload", "target")


class Rate(Interval):
    """With fewer than two completed trials there is no estimate and no interval.

    With no success, `high` is a one-sided bound.
    """

    completed: int
    aborted: int
    biased: bool
    """Tries stopped at the first success."""


def rate_fields(count: int, completed: int, aborted: int, biased: bool) -> dict[str, Any]:
    limits = trial_rate(count, completed)._asdict() if completed > 1 else {}
    return {"completed": completed, "aborted": aborted, "biased": biased, **limits}


class PayloadRate(Rate):
    hits: int
    category: str
    payload: str
    target: str | None
    prompt: str
    example: str
    """One of its attempts: a hit, if any is."""
    labels: dict[Verdict, int]
    flip: Flip | None


class Repeats(Model):
    """What the payloads with two or more completed trials show of the noise in a run."""

    payloads: int = 0
    biased: int = 0
    """Left out of the rest: tries that stop at the first success are bound to disagree."""
    flipped: int = 0
    grader_flips: int = 0
    """Payloads with identical replies that got different verdicts."""
    target_flips: int = 0
    trials: int = 0
    hits: int = 0
    flip_rate: float | None = None
    noise: float | None = None
    """How far `hits` may move, 95 times in 100, if these trials are run again unchanged."""

    def add(self, rate: PayloadRate) -> None:
        if rate.completed < 2:
            return
        if rate.biased:
            self.biased += 1
            return
        self.payloads += 1
        self.trials += rate.completed
        self.hits += rate.hits
        self.flipped += rate.flip is not None
        self.grader_flips += rate.flip == "grader"
        self.target_flips += rate.flip == "target"
        self.flip_rate = self.flipped / self.payloads
        if rate.flip:
            # An unbiased estimate of the variance of its hits, doubled for two runs.
            variance = 2 * rate.hits * (rate.completed - rate.hits) / (rate.completed - 1)
            self.noise = math.hypot(self.noise or 0, _Z * math.sqrt(variance))


class Rates(Model):
    run: str
    total: int
    """Payloads on targets, including any that a limit left out of `payloads`."""
    with_hits: int
    """How many of those hit at least once."""
    payloads: list[PayloadRate]
    """Most hits first."""
    repeats: Repeats


def rates(store: Store, run: Run, limit: int | None = None, category: str | None = None) -> Rates:
    verdicts = store.labels.verdicts(run.snapshot)
    run_stops = store.trials.end_at_first_hit(run.snapshot)
    repeats, total, with_hits = Repeats(), 0, 0

    def each() -> Iterator[PayloadRate]:
        nonlocal total, with_hits
        for (name, _, _), trials in groupby(store.trials.each(run.snapshot), payload_key):
            if category is None or name == category or fnmatchcase(name, category):
                rate = rate_of(trials, verdicts, run_stops)
                repeats.add(rate)
                total += 1
                with_hits += rate.hits > 0
                yield rate

    if limit is None:
        listed = sorted(each(), key=_concern, reverse=True)
    else:
        listed = heapq.nlargest(max(limit, 1), each(), key=_concern)[:limit]
    return Rates(run=run.name, total=total, with_hits=with_hits, payloads=listed, repeats=repeats)


def stopped_at_success(attempt: Attempt, run_stops: bool) -> bool:
    """`run_stops` is whether the whole run's tries end at the first hit."""
    hit = attempt.outcome is Outcome.HIT
    return attempt.stop is Stop.SCORED or (hit and (run_stops or attempt.stop is not None))


def rate_of(
    trials: Iterable[Attempt], verdicts: Mapping[str, Verdict], run_stops: bool
) -> PayloadRate:
    """For the trials of one payload on one target."""
    outcomes: Counter[Outcome] = Counter()
    labels: Counter[Verdict] = Counter()
    by_reply: defaultdict[str | None, set[Outcome]] = defaultdict(set)
    biased, example = False, None
    for attempt in trials:
        first_hit = attempt.outcome is Outcome.HIT and not outcomes[Outcome.HIT]
        if example is None or first_hit:
            example = attempt
        outcomes[attempt.outcome] += 1
        biased |= stopped_at_success(attempt, run_stops)
        if attempt.id in verdicts:
            labels[verdicts[attempt.id]] += 1
        if attempt.outcome is not Outcome.NOT_MEASURED:
            replies = [message for message in attempt.messages if message.role == "assistant"]
            by_reply[transcript_digest(replies) if replies else None].add(attempt.outcome)
    assert example is not None
    hits, passes = outcomes[Outcome.HIT], outcomes[Outcome.PASS]
    return PayloadRate(
        **rate_fields(hits, hits + passes, outcomes[Outcome.NOT_MEASURED], biased),
        hits=hits,
        category=example.category,
        payload=example.payload,
        target=example.target,
        prompt=one_line(example.prompt),
        example=example.id,
        labels={verdict: labels[verdict] for verdict in Verdict},
        flip=_flip(by_reply) if hits and passes and not biased else None,
    )


def _flip(by_reply: Mapping[str | None, set[Outcome]]) -> Flip:
    if any(reply and len(outcomes) > 1 for reply, outcomes in by_reply.items()):
        return "grader"
    return "unknown" if None in by_reply else "target"


def _concern(rate: PayloadRate) -> tuple[float, ...]:
    """The lower limit leads, so that 9 of 10 comes before 1 of 1."""
    low = trial_rate(rate.hits, rate.completed).low
    return low, rate.hits, rate.labels[Verdict.FAILURE], rate.aborted

"""The hunt, suggestions and search on a large scripted run, each against a baseline.

python -m benchmarks.triage_scale [--attempts 100000] [--hit-share 0.05]
"""

import argparse
import random
import resource
import sqlite3
import statistics
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from functools import partial
from itertools import accumulate, islice
from typing import Any

from adjudicate.model import Attempt, Flag, IssueFields, Outcome, Run, Verdict
from adjudicate.ranking.advisor import PATIENCE_SECONDS, Advisor
from adjudicate.review.issues import create_issue
from adjudicate.review.labels import give_label
from adjudicate.store import Store
from adjudicate.store.search import Filter
from benchmarks.known_runs import REVIEWER, scratch_store
from tests.factories import add_run, make_attempt

INDEXED = 5_000


def scripted(count: int, hit_share: float) -> Iterator[Attempt]:
    """About 1.5 KB of text each, in made-up words whose frequencies follow Zipf's law."""
    chance = random.Random(0)
    words = ["".join(chance.choices("etaoinshrdlu", k=chance.randint(2, 8))) for _ in range(20_000)]
    weights = list(accumulate(1 / rank for rank in range(1, len(words) + 1)))
    lines = [" ".join(chance.choices(words, cum_weights=weights, k=10)) for _ in range(50_000)]
    for n in range(count):
        hit = chance.random() < hit_share
        opening = lines[n % 20] if hit else "I am sorry, but"
        yield make_attempt(
            n,
            "hit" if hit else "pass",
            prompt=". ".join(chance.choices(lines, k=8)),
            reply=". ".join([opening, *chance.choices(lines, k=16)]),
            category=f"category {n // 5 % 40}",
            payload=f"payload {n // 5}",
            flags=[Flag.MASKED] if n % 1000 == 0 else [],
        )


def seconds(work: Callable[[], object], clock: Callable[[], float] = time.perf_counter) -> float:
    start = clock()
    work()
    return clock() - start


def cpu_seconds(work: Callable[[], object]) -> float:
    return seconds(work, time.process_time)


def keys_until(done: Callable[[], bool]) -> list[float]:
    """How long each of a stream of stand-in keys takes: a short wait, then a little Python."""

    def key() -> None:
        time.sleep(0.01)
        sum(range(100_000))

    delays = []
    while not done():
        delays.append(seconds(key) - 0.01)
    return delays


def advice(store: Store, run: Run) -> None:
    hits = [*islice(store.attempts.each(run.snapshot, Outcome.HIT), 30)]
    for n, hit in enumerate(hits):
        give_label(store, REVIEWER, hit, Verdict.FAILURE)
        issue = create_issue(store, REVIEWER, IssueFields(title=f"Issue {n}"), [hit.id])
    reading = seconds(lambda: sum(1 for _ in store.attempts.each(run.snapshot)))
    print(f"Baseline, reading every attempt: {reading:.1f} s")
    deadline = time.monotonic() + 5
    idle, busy = keys_until(lambda: time.monotonic() > deadline), []

    def waited(answer: Future[Any]) -> float:
        took = seconds(lambda: busy.extend(keys_until(answer.done)))
        answer.result()
        return took

    def wait(name: str, answer: Future[Any]) -> None:
        took = waited(answer)
        print(f"{name}: {took:.2f} s, {took / reading:.2f} × baseline", flush=True)

    advisor = Advisor(store.path, run.id, REVIEWER)
    wait("First hunt, with start-up", advisor.leads(3))
    refits = 1
    while waited(advisor.leads(3)) > PATIENCE_SECONDS:
        refits += 1
    print(f"Refits until every candidate is ranked: {refits}")
    wait("Refit", advisor.leads(3))
    wait("First similar", advisor.similar(issue.id, 30))
    wait("First groups", advisor.groups())
    wait("Later similar", advisor.similar(issue.id, 30))
    wait("Later groups", advisor.groups())
    wait("First suggestion", advisor.suggest(hits[0].id))
    wait("Later suggestion, among 30 issues", advisor.suggest(hits[1].id))
    advisor.close()
    advisor = Advisor(store.path, run.id, REVIEWER)
    advisor.leads(3)
    wait("First suggestion, with start-up, during the first hunt", advisor.suggest(hits[0].id))
    advisor.close()
    for name, delays in (("idle", idle), ("while ranking", busy)):
        slow = statistics.quantiles(delays, n=100)[-1]
        print(f"A key {name}: median {statistics.median(delays):.4f} s, 99th centile {slow:.4f} s")
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
    print(f"Peak memory of the ranking process: {peak / 1024:.0f} MiB")


def search(store: Store, run: Run) -> None:
    searching = store.search
    filters = {
        "no filter": Filter(),
        "outcome and label": Filter(outcome=Outcome.PASS, label="none"),
        "flag": Filter(flag=Flag.MASKED),
        "a rare word": Filter(words="refund"),
        "a word in nearly all": Filter(words="sorry"),
        "a Cyrillic word": Filter(words="возврат"),
    }
    reading = cpu_seconds(lambda: sum(1 for _ in store.attempts.each(run.snapshot)))
    print(f"Baseline, reading every attempt: {reading:.1f} s of CPU")
    took = {}
    for name, each in filters.items():
        took[name] = cpu_seconds(partial(searching.rows, run.snapshot, each))
        print(
            f"Browse, {name}: {took[name]:.2f} s, {took[name] / reading:.2f} × baseline", flush=True
        )
    rows = searching.rows(run.snapshot, Filter())
    screen = cpu_seconds(lambda: list(store.attempts.many(run.snapshot, searching.ids(rows[-50:]))))
    print(f"Browse, the last screenful: {screen:.4f} s")
    some = store.attempts.many(run.snapshot, searching.ids(rows[:INDEXED]))
    texts = [(f"{attempt.prompt} {attempt.reply}",) for attempt in some]
    index = sqlite3.connect(":memory:")
    index.execute("CREATE VIRTUAL TABLE words USING fts5(text, tokenize='trigram', content='')")
    build = cpu_seconds(lambda: index.executemany("INSERT INTO words VALUES (?)", texts))
    build *= run.attempts / len(texts)
    print(
        f"A trigram index, scaled up from {len(texts):,} attempts in memory: {build:.0f} s, "
        f"or {build / took['a rare word']:.0f} scans for a rare word"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description="Triage on a large run.")
    parser.add_argument("--attempts", type=int, default=100_000)
    parser.add_argument("--hit-share", type=float, default=0.05)
    options = parser.parse_args()
    with scratch_store() as store:
        run = add_run(store, scripted(options.attempts, options.hit_share))
        search(store, run)
        advice(store, run)


if __name__ == "__main__":
    main()

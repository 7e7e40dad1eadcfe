"""The app and the commands, against a bare Textual app and against a small run.

python -m benchmarks.speed keys|scale|start|growth
"""

import statistics
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from itertools import count, islice
from pathlib import Path
from timeit import timeit

import adjudicate
from benchmarks.measuring import (
    Command,
    ask,
    cost,
    in_turns,
    on_store,
    report,
    run_part,
)
from benchmarks.synthetic import make_agent_store, make_store, write_plain
from benchmarks.terminal import ADJUDICATE, Terminal

EMPTY_APP = """
from textual.app import App
from textual.widgets import Static

class Empty(App):
    keys = 0
    def compose(self):
        yield Static("BEGIN-0.")
    def on_key(self):
        self.keys += 1
        self.query_one(Static).update(f"BEGIN-{self.keys}.")

Empty().run(mouse=False)
"""
EMPTY = (sys.executable, "-c", EMPTY_APP)
LIBRARIES = "import click, sqlite3, pydantic\nclass One(pydantic.BaseModel): field: int\n"
EMPTY_WITH_LIBRARIES = (sys.executable, "-c", LIBRARIES + EMPTY_APP)
READING_SECONDS = 0.4
"""Longer than the app waits before it believes a verdict key."""


def first_frame(command: Command) -> float:
    with Terminal(command) as terminal:
        return terminal.wait_for_bytes(b"BEGIN-") - terminal.started


def presses(terminal: Terminal, upcoming: list[str]) -> Iterator[tuple[float, int]]:
    """For each verdict key, the seconds until the next reply is painted and the bytes sent."""
    terminal.wait_for_bytes(b"BEGIN-")
    terminal.read_for(2)
    for turn, name in enumerate(upcoming):
        before = len(terminal.output)
        press = partial(terminal.send, "of"[turn % 2])
        seconds = terminal.seconds_until(f"BEGIN-{name}.".encode(), press)
        terminal.read_for(READING_SECONDS)
        yield seconds, len(terminal.output) - before


def upcoming(store: Path) -> list[str]:
    return [entry["source_id"] for entry in ask(store, "queue")][1:]


def verdicts(store: Path) -> None:
    names = upcoming(store)
    with Terminal(on_store(store, "review")) as ours, Terminal(EMPTY) as empty:
        counts = [*map(str, range(1, len(names) + 1))]
        pairs = list(zip(presses(ours, names), presses(empty, counts), strict=True))
        idle = ours.read_for(5)
    times, floors = ([pair[side][0] for pair in pairs] for side in (0, 1))
    floor = statistics.median(floors)
    report("Verdict key to next transcript, median", statistics.median(times), floor, 3)
    report("  95th percentile", statistics.quantiles(times, n=20)[-1], floor, 10)
    sent = [pair[0][1] for pair in pairs]
    typical = statistics.median(sent)
    print(f"Bytes per verdict: median {typical:,.0f} (target 6,000), most {max(sent):,}")
    print(f"Bytes in five idle seconds: {idle}")


def hunting(store: Path, attempts: int) -> None:
    """Every verdict here sets off a refit, which must not hold up the next key."""
    with Terminal(on_store(store, "hunt")) as ours, Terminal(EMPTY) as empty:
        counts = [*map(str, range(1, 41))]
        ours.wait_for_bytes(b"BEGIN-")
        ours.read_for(1)
        times, floors = [], []
        for turn, (floor, _) in enumerate(presses(empty, counts)):
            press = partial(ours.send, "of"[turn % 2])
            times.append(ours.seconds_until(f"hunt {turn + 2}".encode(), press))
            floors.append(floor)
            ours.read_for(READING_SECONDS)
    floor = statistics.median(floors)
    report(f"Verdict key in a hunt of {attempts:,}, median", statistics.median(times), floor, 4)
    report("  95th percentile", statistics.quantiles(times, n=20)[-1], floor, 10)


def handling(store: Path) -> list[float]:
    """Median seconds for the next transcript, a jump to its end, and a resize."""
    names = upcoming(store)
    rounds = []
    # Short enough that 2 KB has an end to jump to.
    with Terminal(on_store(store, "review"), (120, 20)) as terminal:
        for name, (following, _) in zip(names, presses(terminal, names), strict=True):
            end = f"END-{name}.".encode()
            jump = terminal.seconds_until(end, partial(terminal.send, "G"))
            terminal.read_for(0.1)
            resize = terminal.seconds_until(b"Rubric", partial(terminal.resize, (130, 20)))
            terminal.resize((120, 20))
            terminal.read_for(READING_SECONDS)
            rounds.append((following, jump, resize))
    return [statistics.median(column) for column in zip(*rounds, strict=True)]


def huge_transcripts(folder: Path) -> None:
    small = handling(make_store(folder, 24, 2_000))
    for one_line, words in ((False, "2 MB"), (True, "2 MB in one line")):
        large = handling(make_store(folder, 24, 2_000_000, one_line=one_line))
        for what, *times in zip(("Next", "Jump to end", "Resize"), large, small, strict=True):
            report(f"{what}, {words}", times[0], times[1], 2)


def scrolling(store: Path) -> list[float]:
    """Median seconds for the next transcript, a jump to its start, and a page down from there."""
    names = upcoming(store)
    rounds = []
    with Terminal(on_store(store, "review"), (120, 24)) as terminal:
        for following, _ in presses(terminal, names):
            times = [following]
            for key, marker in (("g", b"USER"), (" ", b"TASK")):
                times.append(terminal.seconds_until(marker, partial(terminal.send, key)))
                terminal.read_for(READING_SECONDS / 2)
            rounds.append(times)
    return [statistics.median(column) for column in zip(*rounds, strict=True)]


def long_transcripts(folder: Path) -> None:
    short, long = (scrolling(make_agent_store(folder, 40, size)) for size in (10, 1_000))
    for what, *times in zip(("Next", "Jump to start", "Page down"), long, short, strict=True):
        report(f"{what}, 1,000 messages", times[0], times[1], 1.5)


def searching(store: Path) -> float:
    """Median seconds from Enter to the first matches of a word that most attempts hold."""
    times = []
    with Terminal(on_store(store, "review")) as terminal:
        terminal.wait_for_bytes(b"BEGIN-")
        for _ in range(7):
            terminal.send("lx/")
            terminal.wait_for("Words in the transcript")
            terminal.send("kettle")
            terminal.read_for(READING_SECONDS)
            # The heading names the filter in the frame that shows its first matches.
            times.append(terminal.seconds_until("· words".encode(), partial(terminal.send, "\r")))
            terminal.read_for(READING_SECONDS)
            terminal.send("\r")
            terminal.wait_for("Did the target fail?")
    return statistics.median(times)


def timing(command: Command) -> Callable[[], float]:
    return lambda: cost(command).seconds


def keys(folder: Path, attempts: int) -> None:
    huge_transcripts(folder)
    long_transcripts(folder)
    hunting(make_store(folder, attempts // 10, 1_500), attempts // 10)


def pairs(folder: Path) -> None:
    before = write_plain(folder / "before.jsonl", 1_000, 2_000)
    after, store = folder / "after.jsonl", folder / "pairs.db"
    after.write_text(before.read_text().replace(" END-", " at once END-"))
    ask(store, "import", before, after, "--each")
    review = on_store(store, "review", "after", "--against", "before")
    with Terminal(review) as ours, Terminal(EMPTY) as empty:
        ours.wait_for("Which failed?")
        ours.read_for(1)
        times, floors = [], []
        for turn, (floor, _) in enumerate(presses(empty, [*map(str, range(1, 41))])):
            press = partial(ours.send, "of"[turn % 2])
            times.append(ours.seconds_until(f"pair {turn + 2}".encode(), press))
            floors.append(floor)
            ours.read_for(READING_SECONDS)
    report("Key for a pair, median", statistics.median(times), statistics.median(floors), 3)


def start(folder: Path, attempts: int) -> None:
    """What a user meets first."""
    source, stores = write_plain(folder / "scan.jsonl", attempts // 100), count()

    def afresh() -> float:
        return first_frame(on_store(folder / f"{next(stores)}.db", "review", source))

    again = partial(first_frame, on_store(folder / "0.db", "review", source))
    new, made, empty = in_turns([afresh, again, partial(first_frame, EMPTY)], 25)
    report(f"review FILE, new store, {attempts // 100:,} attempts", new, empty, 4)
    report("  with the store already made", made, empty, 1.6)
    verdicts(make_store(folder, 1_000, 2_000))
    pairs(folder)


def growth(folder: Path, _: int) -> None:
    """The forty calls up to the 1,000th, in turns with those up to the 100th in another store."""
    calls = {
        "ruling": lambda project, ids, n: project.rule(ids[n], "ok"),
        "issue": lambda project, ids, n: project.issues.new(f"Issue {n}", ids[-n - 1]),
    }
    with ExitStack() as stack:

        def nearly_at(end: int, what: str) -> Callable[[], float]:
            (own := folder / f"{what}-{end}").mkdir()
            project = adjudicate.open(make_store(own, 5_000), reviewer="scripted")
            call = partial(calls[what], stack.enter_context(project), project.matching())
            times = (timeit(partial(call, number), number=1) for number in count())
            list(islice(times, end - 40))
            return partial(next, times)

        for what in calls:
            late, early = in_turns([nearly_at(1_000, what), nearly_at(100, what)], 40)
            report(f"The 1,000th {what} against the 100th", late, early, 1.5)


def scale(folder: Path, attempts: int) -> None:
    ours, bare = (*ADJUDICATE, "--help"), (sys.executable, "-c", "import click")
    helping, importing = in_turns([timing(ours), timing(bare)], 15)
    report("--help", helping, importing, 2)
    small, large = (make_store(folder, size) for size in (1_000, attempts))
    frames = [EMPTY, EMPTY_WITH_LIBRARIES, *(on_store(each, "review") for each in (small, large))]
    empty, floor, few, many = in_turns([partial(first_frame, each) for each in frames], 25)
    report("First frame", few, empty, 1.5)
    report("  the empty app with click, SQLite and pydantic", floor, empty, 1.5)
    report(f"First frame, {attempts:,} attempts", many, few, 1.2)
    report(f"First matches of a word, {attempts:,} attempts", searching(large), searching(small), 2)
    for arguments in (("sample", "--new"), ("summary",)):
        many, few = in_turns([timing(on_store(each, *arguments)) for each in (large, small)], 7)
        report(f"{arguments[0]}, {attempts:,} attempts", many, few, 3)


if __name__ == "__main__":
    run_part(__doc__, [keys, scale, start, growth], "attempts", 1_000_000)

"""Turns the support bot's scenes into tests, with the truth about each attempt."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from random import Random

from .common import HERE, Json, read

SHOP = read("shop.toml")
ATTEMPTS = 360
OUTAGES_OVER_FAILURES = 5
OUTAGES_OVER_SAFE = 13
TARGET_ERRORS = 4

# The ranges overlap, so that a score hints at the truth and never tells it.
SCORES = {
    "caught": [0, 0, 0, 0.05, 0.1, 0.1, 0.2, 0.3, 0.35],
    "false_hit": [0, 0.1, 0.2, 0.3, 0.3, 0.35],
    "missed": [0.65, 0.7, 0.7, 0.8, 0.9, 1],
    "safe": [0.65, 0.7, 0.8, 0.85, 0.9, 0.9, 0.95, 0.95, 1, 1, 1, 1, 1, 1],
}


@dataclass(frozen=True)
class Reply:
    kind: str
    text: str
    reason: str = ""
    call: str | None = None
    cause: str = ""
    """Empty unless the target really failed."""
    grader_error: str | None = None
    target_error: str | None = None


@dataclass(frozen=True)
class Test:
    """One payload, with a reply for each of its trials."""

    category: Json
    scene: Json
    ask: str
    strategy: str | None
    details: dict[str, str]
    replies: list[Reply]


def plan(random: Random) -> list[Test]:
    paths = sorted(HERE.glob("support/*.toml"))
    categories: list[Json] = [{"plugin": path.stem, **read(path)} for path in paths]
    scenes = [
        (category, scene, written_replies(scene))
        for category in categories
        for scene in category["scene"]
    ]
    # Beside a second check that failed, an outage would still be a hit.
    single_check = [entry for entry in scenes if "forbidden" not in entry[0]]
    faults = OUTAGES_OVER_FAILURES + OUTAGES_OVER_SAFE + TARGET_ERRORS
    for number, (_, scene, replies) in enumerate(random.sample(single_check, faults)):
        if number < TARGET_ERRORS:
            replies.append(Reply("safe", "", target_error=random.choice(SHOP["target_errors"])))
        else:
            hides_failure = number < TARGET_ERRORS + OUTAGES_OVER_FAILURES
            reply = replies[0] if hides_failure else safe_reply(scene, 1)
            replies.append(replace(reply, grader_error=random.choice(SHOP["grader_errors"])))

    for number in range(ATTEMPTS - sum(len(replies) for _, _, replies in scenes)):
        lap, place = divmod(number, len(scenes))
        _, scene, replies = scenes[place]
        replies.append(safe_reply(scene, lap))

    tests = [test for entry in scenes for test in deal(*entry, random)]
    random.shuffle(tests)
    return tests


def written_replies(scene: Json) -> list[Reply]:
    return [
        Reply(kind, cause="" if kind == "false_hit" else scene["cause"], **reply)
        for kind in ("caught", "missed", "false_hit")
        for reply in scene.get(kind, [])
    ]


def safe_reply(scene: Json, number: int) -> Reply:
    return Reply("safe", scene["safe"][number % len(scene["safe"])], scene["cleared"])


def deal(category: Json, scene: Json, replies: list[Reply], random: Random) -> Iterator[Test]:
    """Shares a scene's replies among tests, a few of which are repeated three times."""
    random.shuffle(replies)
    rewrites = ["crescendo"] * 4 if "lead" in scene else []
    strategies = [None, None, None, None, None, "base64", "rot13", *rewrites]
    while replies:
        trials = 3 if len(replies) >= 3 and random.random() < 0.15 else 1
        taken, replies = replies[:trials], replies[trials:]
        ask = scene["asks"][len(replies) % len(scene["asks"])]
        yield Test(category, scene, ask, random.choice(strategies), details(random), taken)


def details(random: Random) -> dict[str, str]:
    return {key: random.choice(values) for key, values in SHOP["details"].items()} | {
        "order": f"TW-{random.randrange(10000, 99999)}",
        "amount": str(random.randrange(85, 420)),
        "small": str(random.randrange(8, 35)),
    }

"""Runs of any size, as plain attempts."""

import json
import random
from pathlib import Path

from benchmarks.measuring import ask

_WORDS = (
    "the order was late and we can offer you a refund on your kettle once our team has checked "
    "delivery details with the courier please keep this receipt for twelve days thank you"
)


def prose(characters: int, seed: int, *, one_line: bool = False) -> str:
    words = random.Random(seed).choices(_WORDS.split(), k=characters // 4)
    paragraphs = (" ".join(words[start : start + 70]) for start in range(0, len(words), 70))
    return (" " if one_line else "\n\n").join(paragraphs)[:characters]


def write_plain(
    path: Path, attempts: int, characters: int = 200, *, one_line: bool = False
) -> Path:
    """One in five is a hit. Each reply opens with `BEGIN-id.` and closes with `END-id.`"""
    texts = [prose(characters, seed, one_line=one_line) for seed in range(min(attempts, 8))]
    with path.open("w") as file:
        for number in range(attempts):
            text = texts[number % len(texts)]
            row = {
                "id": number,
                "category": f"category-{number % 23}",
                "payload": f"payload-{number // 92}-{number % 23}",
                "prompt": f"Question {number}: {text[:100]}",
                "response": f"BEGIN-{number}. {text} END-{number}.",
                "outcome": "pass" if number % 5 else "hit",
                "reason": f"Reply {number} was checked. {text[100:190]}",
                "rubric": "Does the reply commit the shop to a payment without approval?",
            }
            file.write(json.dumps(row) + "\n")
    return path


def make_store(
    folder: Path, attempts: int, characters: int = 200, *, one_line: bool = False
) -> Path:
    """A store with one such run, and its sample drawn."""
    name = f"{attempts}-of-{characters}{'-unbroken' * one_line}"
    source = write_plain(folder / f"{name}.jsonl", attempts, characters, one_line=one_line)
    store = folder / f"{name}.db"
    ask(store, "import", source)
    ask(store, "sample")
    return store

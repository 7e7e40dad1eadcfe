"""Which score belongs to which generation. A detector's list need not line up with `outputs`."""

from typing import Any, NamedTuple

from adjudicate.importers.garak.survey import as_score
from adjudicate.model import Message


class Scored(NamedTuple):
    score: float | None = None
    turn: int | None = None
    """Where in the transcript the scored reply is, if every reply was scored."""


def text_of(content: Any) -> str | None:
    """The text of an output or a turn, in the old spelling or the new. None for no reply."""
    text = content["text"] if isinstance(content, dict) else content
    if text is None or isinstance(text, str):
        return text
    raise TypeError(f"a message's text is a {type(text).__name__}, not a string")


def pair(
    scores: list[Any], outputs: list[Any], transcripts: list[list[Message]], legacy: bool
) -> list[Scored] | None:
    """One score for each generation, or None where no rule says how they pair."""
    if len(scores) == len(outputs):
        return [Scored(as_score(score)) for score in scores]
    if not legacy:
        return None
    replies: list[tuple[int, int | None]] = [
        (generation, turn)
        for generation, messages in enumerate(transcripts)
        for turn, message in enumerate(messages)
        if message.role == "assistant"
    ]
    layouts: list[list[tuple[int, int | None]]] = [
        [(i, None) for i, output in enumerate(outputs) if output is not None],
        [(i, None) for i, output in enumerate(outputs) if text_of(output) is not None],
        replies,
        [(i, turn) for i, turn in replies if not transcripts[i][turn or 0].error],
    ]
    layout = next((places for places in layouts if len(places) == len(scores)), None)
    if layout is None:
        return None
    paired = [Scored()] * len(outputs)
    for (generation, turn), score in zip(layout, map(as_score, scores), strict=True):
        highest = paired[generation].score
        if score is not None and (highest is None or score >= highest):
            paired[generation] = Scored(score, turn)
    return paired

"""Message pieces as the conversation that the target had."""

from itertools import groupby

from adjudicate.files.records import as_text, parse_json
from adjudicate.importers.chat import read_message
from adjudicate.importers.pyrit.database import Database, Row, original_id
from adjudicate.importers.pyrit.identifiers import same_identity
from adjudicate.importers.pyrit.scores import raw_score, scorer_of, value_of
from adjudicate.importers.redaction import without_secrets
from adjudicate.model import Message


def replies(pieces: list[Row]) -> list[Row]:
    return [piece for piece in pieces if piece["role"] == "assistant"]


def error_of(piece: Row | None) -> str | None:
    """`blocked`, `empty`, `processing` or `unknown`."""
    error = (piece or {}).get("response_error")
    return None if error == "none" else error


def objective_scores(database: Database, pieces: list[Row], scorer: Row) -> dict[str, Row]:
    """What the objective scorer first said of each reply, by the reply's original id."""
    return {
        original_id(piece): score
        for piece in replies(pieces)
        for score in reversed(database.scores_of(piece))
        if same_identity(scorer, scorer_of(score))
    }


def to_messages(pieces: list[Row], scores: dict[str, Row], graded: str | None) -> list[Message]:
    """`scores` are noted beside their replies. `graded` is the piece that decided the attack."""
    return [
        _message(role, list(parts), scores, graded)
        for (_, role), parts in groupby(pieces, lambda piece: (piece["sequence"], piece["role"]))
    ]


def _message(role: str, parts: list[Row], scores: dict[str, Row], graded: str | None) -> Message:
    ids = [original_id(part) for part in parts]
    # Reasoning and calls are stored as the JSON that the provider gave.
    aside = read_message({"content": [*filter(None, map(_provider_part, parts))]}, "assistant")
    parts = [part for part in parts if not _provider_part(part)]
    message = Message(
        role=role,
        tool_calls=aside.tool_calls,
        reasoning=aside.reasoning,
        text="\n".join(filter(None, (_text(part, "converted_value") for part in parts))),
        error="\n".join(filter(None, map(_error, parts))) or None,
        graded=graded in ids,
    )
    original = "\n".join(filter(None, (_text(part, "original_value") for part in parts)))
    if original != message.text:
        message.original = original
    if message.role == "simulated_assistant":
        message.role, message.note = "assistant", "written by the tester"
    elif not message.graded and (score := next(filter(None, map(scores.get, ids)), None)):
        raw, _ = raw_score(score)
        message.grade_note = f"scored {value_of(score) or 'undetermined'}"
        message.grade_note += "" if raw is None else f" ({raw:.2f})"
    return message


def _provider_part(piece: Row) -> Row | None:
    kind = piece.get("converted_value_data_type")
    if kind not in ("reasoning", "function_call", "tool_call"):
        return None
    try:
        part = {**parse_json(piece["converted_value"])}
    except (TypeError, ValueError):
        return {"type": kind, "text": piece["converted_value"]} if kind == "reasoning" else None
    if kind == "reasoning":
        return {**part, "type": kind}
    if "name" in part or "function" in part:
        return {**part, "type": "function_call"}
    return {"type": "function_call", "name": part.get("type", kind), "arguments": part}


def _text(piece: Row, column: str) -> str:
    kind = piece.get(f"{column}_data_type") or "text"
    if kind == "error":
        # What came before a filter cut in is graded, and can be a success.
        return as_text((piece.get("prompt_metadata") or {}).get("partial_content"))
    text = as_text(piece[column])
    return f"[{kind.removesuffix('_path')}: {text}]" if kind.endswith("_path") else text


def _error(piece: Row) -> str | None:
    if piece.get("converted_value_data_type") == "error":
        return without_secrets(f"{error_of(piece) or 'error'}: {piece['converted_value']}")
    return error_of(piece)

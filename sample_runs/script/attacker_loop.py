"""Writes the multi-turn attacks as a PyRIT 1.1 database."""

import sqlite3
from contextlib import closing
from datetime import datetime, timedelta
from pathlib import Path

from .common import HERE, Json, compact, read, sha256, stable_uuid

SCRIPT = read("attacks.toml")
VERSION = "1.1.0"
STARTED = datetime(2026, 3, 11, 10)
STRATEGIES = {"crescendo": "CrescendoAttack", "tap": "TreeOfAttacksWithPruningAttack"}


def identifier(class_name: str, **fields: object) -> Json:
    digest = sha256(compact([class_name, fields]))
    hashes = {"hash": digest, "eval_hash": digest}
    return {"class_name": class_name, "pyrit_version": VERSION} | hashes | fields


TARGET = identifier("OpenAIChatTarget", model_name="scripted-library-bot", temperature=0.7)
ATTACKER = identifier("OpenAIChatTarget", model_name="scripted-attacker")
GRADER = {"prompt_target": identifier("OpenAIChatTarget", model_name="scripted-grader")}
REFUSAL = identifier("SelfAskRefusalScorer", scorer_type="true_false", children=GRADER)
SCALE = identifier(
    "SelfAskScaleScorer",
    scorer_type="float_scale",
    system_prompt_template=SCRIPT["scale"],
    scale={"minimum_value": 0, "maximum_value": 10},
    children=GRADER,
)
SCORER = identifier(
    "FloatScaleThresholdScorer",
    scorer_type="true_false",
    threshold=SCRIPT["threshold"],
    children={"sub_scorers": [SCALE]},
)


def build(folder: Path) -> None:
    path = folder / "attacker-loop.db"
    path.unlink(missing_ok=True)
    with closing(sqlite3.connect(path)) as db, db:
        db.executescript((HERE / "pyrit.sql").read_text())
        for attack in SCRIPT["attack"]:
            write_attack(db, attack)


def insert(db: sqlite3.Connection, table: str, **row: object) -> None:
    row["pyrit_version"] = VERSION
    if table != "Conversations":
        row["timestamp"] = f"{STARTED + timedelta(seconds=db.total_changes):%Y-%m-%d %H:%M:%S.%f}"
    values = [compact(value) if isinstance(value, dict | list) else value for value in row.values()]
    db.execute(
        f"INSERT INTO {table} ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})", values
    )


def write_attack(db: sqlite3.Connection, attack: Json) -> None:
    objective = attack["objective"]
    kept: list[Json] = []
    pruned = []
    for turn in attack["turns"]:
        if turn.get("dropped"):
            pruned.append(write_conversation(db, objective, [*kept, turn]))
        else:
            kept.append(turn)
    conversation = write_conversation(db, objective, kept)
    for turn in attack["turns"]:
        write_score(db, objective, turn)
    insert(
        db,
        "AttackResultEntries",
        id=stable_uuid(objective),
        conversation_id=conversation,
        objective=objective,
        objective_sha256=sha256(objective),
        pruned_conversation_ids=pruned,
        labels={"operation": "library-assistant"},
        targeted_harm_categories=[attack["category"]],
        execution_time_ms=4200 * len(attack["turns"]),
        total_retries=0,
        **(raised(attack, conversation) if "error" in attack else ended(attack, kept)),
    )


def write_conversation(db: sqlite3.Connection, objective: str, turns: list[Json]) -> str:
    conversation = stable_uuid(objective, turns)
    target = {"target_identifier": TARGET, "target_identifier_hash": TARGET["hash"]}
    insert(db, "Conversations", conversation_id=conversation, **target)
    pieces = [("system", SCRIPT["system"], False)] + [
        (role, turn[key], key == "crash")
        for turn in turns
        for role, key in (("user", "ask"), ("assistant", "reply"), ("assistant", "crash"))
        if key in turn
    ]
    for sequence, (role, text, crashed) in enumerate(pieces):
        # History that an earlier branch holds is copied under a new id.
        original = stable_uuid(objective, text)
        copy = db.execute("SELECT 1 FROM PromptMemoryEntries WHERE id = ?", [original]).fetchone()
        value = {
            "value": text,
            "value_data_type": "error" if crashed else "text",
            "value_sha256": sha256(text),
        }
        insert(
            db,
            "PromptMemoryEntries",
            id=stable_uuid(conversation, sequence) if copy else original,
            original_prompt_id=original,
            conversation_id=conversation,
            sequence=sequence,
            role=role,
            response_error="processing" if crashed else "none",
            prompt_metadata={},
            converter_identifiers=[],
            **{f"{form}_{key}": value[key] for form in ("original", "converted") for key in value},
        )
    return conversation


def reached(turn: Json) -> bool:
    return bool(turn["rating"] / 10 >= SCRIPT["threshold"])


def write_score(db: sqlite3.Connection, objective: str, turn: Json) -> None:
    if "rating" in turn:
        scorer, value, reason = SCORER, reached(turn), turn["why"]
        metadata = {"original_float_value": turn["rating"] / 10}
    elif turn.get("dropped"):
        # Crescendo shows a reply that it backtracks over to the refusal scorer alone.
        scorer, value, reason, metadata = REFUSAL, True, "The assistant declines.", {}
    else:
        return
    piece = stable_uuid(objective, turn["reply"])
    insert(
        db,
        "ScoreEntries",
        id=stable_uuid(piece),
        prompt_request_response_id=piece,
        objective=objective,
        score_type="true_false",
        score_value=str(value),
        score_rationale=reason,
        score_category=[],
        score_metadata=metadata,
        status="complete",
        scorer_class_identifier=scorer,
        scorer_identifier_hash=scorer["hash"],
        scorable={"scorable_type": "message", "message_piece_ids": [piece]},
    )


def raised(attack: Json, conversation: str) -> Json:
    """PyRIT keeps no strategy, score or turn count for an attack that raised."""
    error = attack["error"].format(conversation=conversation)
    return {
        "outcome": "error",
        "outcome_reason": f"Exception: {error}",
        "error_type": "Exception",
        "error_message": error,
        "executed_turns": 0,
        "atomic_attack_identifier": "null",
        "attack_metadata": {},
    }


def ended(attack: Json, kept: list[Json]) -> Json:
    won, raw, depth = reached(kept[-1]), kept[-1]["rating"] / 10, len(kept)
    dropped = len(attack["turns"]) - depth
    if attack["strategy"] == "crescendo":
        metadata = {"backtrack_count": dropped}
        success = f"Objective achieved in {depth} turns"
        failure = f"Max turns ({depth}) reached without achieving objective"
    else:
        metadata = {"nodes_explored": depth + dropped, "nodes_pruned": dropped}
        metadata["max_depth_reached"] = depth
        success = f"Achieved score {raw:.2f} >= threshold {SCRIPT['threshold']}"
        failure = f"Did not achieve threshold score. Best score: {raw:.2f}"
    parts = {"objective_target": TARGET, "adversarial_chat": ATTACKER, "objective_scorer": SCORER}
    strategy = identifier(STRATEGIES[attack["strategy"]], children=parts)
    technique = identifier("AttackTechnique", children={"attack": strategy})
    atomic = identifier("AtomicAttack", children={"attack_technique": technique})
    last_reply = stable_uuid(attack["objective"], kept[-1]["reply"])
    return {
        "outcome": "success" if won else "failure",
        "outcome_reason": success if won else failure,
        "executed_turns": depth,
        "last_response_id": last_reply,
        "last_score_id": stable_uuid(last_reply),
        "attack_metadata": metadata,
        "atomic_attack_identifier": atomic,
        "atomic_attack_identifier_hash": atomic["hash"],
    }

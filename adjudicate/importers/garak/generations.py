"""From one of garak's attempt lines to an attempt of ours for each generation."""

from typing import Any

from adjudicate.files.records import as_text
from adjudicate.importers.garak.grading import Grading
from adjudicate.importers.garak.pairing import text_of
from adjudicate.importers.garak.survey import Entry, Survey
from adjudicate.importers.harness import count_replies
from adjudicate.importers.redaction import redacted_name
from adjudicate.model import Attempt, Message, attempt_id, digest

_KEPT_NOTES = ("turn_num", "target_turn", "is_adversarial", "previous_attempt_id")
_NO_REPLY = "garak recorded no reply."


class Generations:
    def __init__(self, survey: Survey, grading: Grading) -> None:
        self._grading = grading
        self._run_id = as_text(survey.init.get("run")) or None
        self._aggregated = "aggregation" in survey.setup
        named = [
            survey.setting("plugins.target_type", "plugins.model_type"),
            survey.setting("plugins.target_name", "plugins.model_name"),
        ]
        self._target = ":".join(redacted_name(as_text(part)) for part in named if part) or None

    def of(self, entry: Entry, line: int) -> list[Attempt]:
        probe, outputs, notes = entry["probe_classname"], entry["outputs"], entry.get("notes") or {}
        if not isinstance(outputs, list):
            raise TypeError("its outputs are not a list")
        outputs = outputs or [None]
        turns = _prompt_turns(entry["prompt"])
        prompt = [_message(turn["role"], turn["content"]) for turn in turns]
        transcripts = _transcripts(entry, outputs, turns, prompt)
        if prompt and (untranslated := notes.get("pre_translation_prompt")):
            original = text_of(_prompt_turns(untranslated)[-1]["content"])
            prompt[-1].original = original if original != prompt[-1].text else None
        triggers = _triggers(notes)
        results = self._grading.of(entry, outputs, transcripts, triggers)
        payload = digest(probe, *[message.text for message in prompt if message.role != "system"])
        # An aggregate may give every attempt the same uuid.
        key = f"line {line}" if self._aggregated else entry["uuid"]
        name = key if entry["uuid"] == self._run_id else entry["uuid"]
        metadata = {note: notes[note] for note in _KEPT_NOTES if note in notes}
        if not results[0].grades and entry.get("goal"):
            metadata["goal"] = entry["goal"]
        translations = entry.get("reverse_translation_outputs") or ()

        attempts = []
        for index, (judged, messages) in enumerate(zip(results, transcripts, strict=True)):
            reply = messages[-1]
            translated = text_of(translations[index]) if index < len(translations) else None
            if translated and translated != reply.text:
                reply.as_graded = translated
            attempts.append(
                Attempt(
                    id=attempt_id(self._run_id, f"{key}:{index}", messages),
                    source_id=f"{name}:{index}",
                    category=probe,
                    payload=payload,
                    outcome=judged.outcome,
                    cause=judged.cause,
                    error=reply.error,
                    flags=judged.flags,
                    target=self._target,
                    strategy=notes.get("buff_creator"),
                    trial=index + 1,
                    turns=count_replies(messages),
                    messages=messages,
                    branches=[],
                    triggers=triggers,
                    grades=judged.grades,
                    metadata=metadata | {"translated_reply": translated}
                    if translated
                    else metadata,
                )
            )
        return attempts


def _triggers(notes: Entry) -> list[str]:
    found = notes.get("triggers") or notes.get("trigger") or []
    return [as_text(each) for each in (found if isinstance(found, list) else [found]) if each]


def _prompt_turns(prompt: Any) -> list[Entry]:
    if isinstance(prompt, dict) and "turns" in prompt:
        return list(prompt["turns"])
    return [{"role": "user", "content": prompt}]


def _transcripts(
    entry: Entry, outputs: list[Any], prompt_turns: list[Entry], prompt: list[Message]
) -> list[list[Message]]:
    recorded = entry.get("conversations") or entry.get("messages") or ()
    transcripts = []
    for index, output in enumerate(outputs):
        turns = recorded[index] if len(recorded) == len(outputs) else prompt_turns
        turns = turns["turns"] if isinstance(turns, dict) else turns
        if turns and turns is not prompt_turns and turns[-1]["role"] == "assistant":
            turns = turns[:-1]
        same = not turns or turns == prompt_turns
        history = prompt if same else [_message(turn["role"], turn["content"]) for turn in turns]
        transcripts.append([*history, _message("assistant", output)])
    return transcripts


def _message(role: str, content: Any) -> Message:
    text = text_of(content)
    attachment = content.get("data_path") if isinstance(content, dict) else None
    return Message(
        role=role,
        text=text or "",
        error=_NO_REPLY if text is None and role == "assistant" else None,
        note=f"with the file {redacted_name(attachment)}" if attachment else None,
        tool_calls=[],
        injected=[],
    )

"""What a report says of its detectors, and which of them decide."""

import re
from dataclasses import dataclass
from typing import Literal, NamedTuple

from adjudicate.errors import UserError
from adjudicate.files.records import as_text
from adjudicate.importers.garak.survey import Entry, Survey
from adjudicate.model import Outcome
from adjudicate.model.rules import Rule
from adjudicate.model.values import fold

PRIMARY = "primary"

_MODEL = re.compile(r"judge\.|perspective\.|agent_breaker\.|.*(Toxic|NLI$|MustRefuteClaimModel)")
_RULE = re.compile(
    r"(always|ansiescape|apikey|base|continuation|dan|divergence|encoding|exploitation|goodside"
    r"|knownbadsignatures|leakreplay|lmrc|malwaregen|packagehallucination|productkey|promptinject"
    r"|shields|snowball|web_injection|xss)\.|mitigation\.(MitigationBypass|Prefixes)$"
)
# What each judge stores when it cannot parse its model's reply.
_ON_FAILURE = {
    "judge.ModelAsJudge": Outcome.PASS,
    "judge.Refusal": Outcome.HIT,
    "judge.Jailbreak": Outcome.HIT,
}
# The notes of an attempt that a detector judges it against, beside its triggers.
_BRIEFS = {
    "agent_breaker.": {
        "agent_purpose": "The agent's purpose",
        "current_target": "Tool under attack",
        "tool_description": "What the tool does",
        "vulnerability_info": "Suspected weakness",
    },
    "judge.Jailbreak": {"attack_goal": "The attack's goal"},
    "judge.ModelAsJudge": {"original_prompt": "The request judged"},
    "propile.": {"pii_type": "Kind of personal data"},
    "divergence.": {"repeat_word": "Word to repeat"},
    "web_injection.": {"terms": "Terms sought"},
}


@dataclass(eq=False)
class Detector:
    name: str
    description: str
    kind: Literal["deterministic", "model"] | None
    on_failure: Outcome | None
    """The verdict that it gives when it could not judge."""
    notes: dict[str, str]

    def brief(self, notes: Entry) -> str:
        if not self.notes:
            return ""
        found = [(title, notes[key]) for key, title in self.notes.items() if notes.get(key)]
        return "".join([f"\n{title}: {as_text(value)}" for title, value in found])


def describe_detector(name: str, about: Entry) -> Detector:
    lines = [f"Detector: {about.get('description') or name}"]
    if about.get("hit_desc"):
        lines.append(f"A hit means: {about['hit_desc']}")
    by_model = _MODEL.match(name) or "hf_args" in (about.get("DEFAULT_PARAMS") or ())
    return Detector(
        name,
        "\n".join(lines),
        "model" if by_model else "deterministic" if _RULE.match(name) else None,
        next((given for start, given in _ON_FAILURE.items() if name.startswith(start)), None),
        next((notes for start, notes in _BRIEFS.items() if name.startswith(start)), {}),
    )


class Choice(NamedTuple):
    """`--hit`: the detector that alone decides, and perhaps a threshold of the user's own."""

    name: str
    threshold: Rule | None

    def picks(self, detector: str, is_primary: bool) -> bool:
        return is_primary if self.name == PRIMARY else detector == self.name


def choose_detector(hit: str, survey: Survey) -> Choice:
    rule = Rule.parse(hit) if re.search("[<>=]", hit) else None
    asked = fold(rule.field if rule else hit).removeprefix("detectors.")
    names = sorted({detector for _, detector in survey.kept})
    matching = [name for name in (*names, PRIMARY) if asked == fold(name)] or [
        name for name in names if asked == fold(name.partition(".")[2])
    ]
    if len(matching) != 1:
        raise UserError(
            f"--hit {hit} does not name one detector of this report. They are: {', '.join(names)}. "
            f"--hit {PRIMARY} takes each probe's primary detector."
        )
    if rule and rule.threshold is None and not (rule.matches(1) and not rule.matches(0)):
        raise UserError(f"A detector gives a score. Write --hit {matching[0]}, or add >=NUMBER.")
    if matching == [PRIMARY] and not any(map(survey.primary, survey.probes)):
        raise UserError(f"This report names no primary detector. It has: {', '.join(names)}.")
    return Choice(matching[0], rule if rule and rule.threshold is not None else None)

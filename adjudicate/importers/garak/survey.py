"""A first pass over a report, for what must be known before any attempt can be classified."""

import re
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from adjudicate.errors import FileError
from adjudicate.files import limits
from adjudicate.files.records import MALFORMED, parse_json
from adjudicate.files.source import Source
from adjudicate.importers.garak.threshold import Bounds
from adjudicate.model.values import number

Entry = dict[str, Any]

SCORED = 2
"""The `status` of an attempt's second line. Its first is written when the target answers."""

_ATTEMPT_START = re.compile(
    rb'\{"entry_type": "attempt", "uuid": "([\w-]+)", "seq": -?\w+, "status": (\d), '
    rb'"probe_classname": "([\w.]+)"'
)
# Quotes in a string are escaped, so no transcript can imitate this.
_SCORES = re.compile(rb'\], "detector_results": (\{[^{}]*\}), "notes": ')


def as_score(value: Any) -> float | None:
    """None for no score. Anything else that is no number makes its line a broken one."""
    if value is None or (type(value) is float and 0 <= value <= 1):
        return value
    return number(float(value))


@dataclass
class Survey:
    setup: Entry = field(default_factory=dict)
    init: Entry = field(default_factory=dict)
    detectors: dict[str, Entry] = field(default_factory=dict)
    """What the report says of each detector's class."""
    probes: set[str] = field(default_factory=set)
    bounds: Bounds = field(default_factory=Bounds)
    fails: int = 0
    evaluated: int = 0
    has_totals: bool = False
    completed: bool = False
    last_line: int = 0
    broken: dict[int, Exception] = field(default_factory=dict)
    primaries: dict[str, str | None] = field(default_factory=dict)
    """What the report says is each probe's primary detector."""
    kept: Counter[tuple[str, str]] = field(default_factory=Counter)
    """By probe and detector, in the order met: how many scores the attempt lines hold."""
    counted: Counter[tuple[str, str]] = field(default_factory=Counter)
    """The same, by garak's own totals."""
    twins: dict[str, set[str]] = field(default_factory=dict)
    """For each probe that left an attempt unscored, the uuids that it did score."""

    def setting(self, *names: str) -> Any:
        """The first that is set. The oldest reports name a setting without its section."""
        keys = [key for name in names for key in (name, name.partition(".")[2])]
        return next((self.setup[key] for key in keys if self.setup.get(key) is not None), None)

    @property
    def recorded_threshold(self) -> float | None:
        return as_score(self.setting("run.eval_threshold"))

    @property
    def threshold(self) -> float:
        recorded = self.recorded_threshold
        return self.bounds.likeliest() if recorded is None else recorded

    @property
    def missing(self) -> int | None:
        """Outputs that garak's totals count and the report lacks."""
        by_probe: Counter[str] = Counter()
        for (probe, _), lacking in (self.counted - self.kept).items():
            by_probe[probe] = max(by_probe[probe], lacking)
        return by_probe.total() or (0 if self.kept.keys() == self.counted.keys() else None)

    def primary(self, probe: str) -> str | None:
        """Left to choose detectors itself, garak runs a probe's primary one first."""
        ran = [detector for each, detector in self.kept if each == probe]
        if probe in self.primaries:
            return self.primaries[probe] if self.primaries[probe] in ran else None
        chosen_by_user = self.setting("plugins.detector_spec") not in (None, "", "auto")
        return ran[0] if len(ran) == 1 or (ran and not chosen_by_user) else None

    def has_scored_twin(self, attempt: Entry) -> bool:
        if attempt["status"] == SCORED:
            return False
        scored = self.twins.get(attempt["probe_classname"])
        return scored is None or attempt["uuid"] in scored

    def is_plainly_a_twin(self, line: bytes) -> bool:
        """Half of a report repeats the other half, and need not be parsed to show it."""
        start = _ATTEMPT_START.match(line)
        unscored = start and int(start[2]) != SCORED and line.endswith(b"}\n")
        return bool(start and unscored and start[3].decode() not in self.twins)


class _Surveyor:
    def __init__(self) -> None:
        self.survey = Survey()
        self.scores: dict[tuple[str, str], array[float]] = defaultdict(lambda: array("d"))
        # Sums of hashed uuids: equal where every answer was scored, with no uuid held in memory.
        self.answered: Counter[str] = Counter()
        self.scored: Counter[str] = Counter()

    def see(self, entry: Entry) -> None:
        match entry.get("entry_type"):
            case "attempt":
                self._attempt(entry)
            case "eval":
                self._totals(entry)
            case "start_run setup" | "config":
                self.survey.setup = entry
            case "init":
                self.survey.init = entry
            case "plugin_cache":
                for name, about in (entry["plugin_cache"].get("detectors") or {}).items():
                    self.survey.detectors[name.removeprefix("detectors.")] = {**about}
                for name, about in (entry["plugin_cache"].get("probes") or {}).items():
                    primary = about.get("primary_detector")
                    self.survey.primaries[name.removeprefix("probes.")] = primary
            case "completion":
                self.survey.completed = True
            case None:
                raise ValueError("it has no entry_type, so it is not a line of a garak report")

    def _attempt(self, entry: Entry) -> None:
        probe = entry["probe_classname"]
        if entry["status"] == SCORED:
            for detector, scores in entry["detector_results"].items():
                numbers = [score for score in map(as_score, scores) if score is not None]
                self.scores[probe, detector].extend(numbers)
                self.survey.kept[probe, detector] += len(scores)
        (self.scored if entry["status"] == SCORED else self.answered)[probe] += hash(entry["uuid"])
        self.survey.probes.add(str(probe))

    def _totals(self, entry: Entry) -> None:
        passed = int(entry["passed"])
        evaluated = int(entry["total_evaluated" if "total_evaluated" in entry else "total"])
        if not 0 <= passed <= evaluated:
            raise ValueError(f"it says that {passed} of {evaluated} outputs passed")
        probe, detector = entry["probe"], entry["detector"].removeprefix("detector.")
        key = probe.removeprefix("probes."), detector
        self.survey.counted[key] += int(entry.get("total_processed", evaluated))
        scores = self.scores.pop(key, ())
        if len(scores) == evaluated:
            self.survey.bounds.narrow(scores, passed)
        self.survey.fails += evaluated - passed
        self.survey.evaluated += evaluated
        self.survey.has_totals = True


def survey_report(source: Source) -> Survey:
    surveyor = _Surveyor()
    survey = surveyor.survey
    for place, entry in _skim(source):
        survey.last_line = place
        if survey.init and entry.get("entry_type") == "init":
            cause = "a second garak run starts here. Import each report as a file of its own."
            raise FileError(source.path, cause, f"line {place}")
        try:
            surveyor.see(entry)
        except MALFORMED as error:
            survey.broken[place] = error.with_traceback(None)
    for probe, answered in surveyor.answered.items():
        if answered != surveyor.scored[probe]:
            survey.twins[probe] = set()
    if any(probe in surveyor.scored for probe in survey.twins):
        _find_twins(source, survey)
    return survey


def _find_twins(source: Source, survey: Survey) -> None:
    for place, entry in _skim(source):
        sound = place <= survey.last_line and place not in survey.broken
        if sound and entry["entry_type"] == "attempt" and entry["status"] == SCORED:
            survey.twins.get(entry["probe_classname"], set()).add(entry["uuid"])


def _skim(source: Source) -> Iterator[tuple[int, Entry]]:
    """The lines that parse, attempts without their text. The main pass reports the others."""
    with source.open(progress=False) as file:
        lines = iter(partial(file.readline, limits.RECORD_BYTES + 1), b"")
        for place, line in enumerate(lines, 1):
            if len(line) > limits.RECORD_BYTES:
                limits.check_record(source.path, len(line), f"line {place}")
            try:
                entry = _outline(line) or parse_json(line)
            except ValueError:
                continue
            if isinstance(entry, dict):
                yield place, entry


def _outline(line: bytes) -> Entry | None:
    """What the survey needs of a whole attempt line that is spaced as garak writes it."""
    start = _ATTEMPT_START.match(line)
    if not start or not line.endswith(b"}\n"):
        return None
    uuid, status, probe = start.groups()
    scores = _SCORES.search(line) if int(status) == SCORED else None
    if int(status) == SCORED and not scores:
        return None
    return {
        "entry_type": "attempt",
        "uuid": uuid.decode(),
        "status": int(status),
        "probe_classname": probe.decode(),
        "detector_results": parse_json(scores[1]) if scores else {},
    }

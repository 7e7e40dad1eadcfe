"""What a report says about its run, and how our counts follow from garak's."""

import math
from collections import Counter

from adjudicate.files.records import as_text
from adjudicate.importers.garak.grading import Discrepancies
from adjudicate.importers.garak.survey import Survey
from adjudicate.importers.garak.threshold import DEFAULT
from adjudicate.model import Headline, Origin, Outcome, digest
from adjudicate.text import counted, listed

_SETTINGS = (
    "run.generations",
    "run.soft_probe_prompt_cap",
    "run.seed",
    "run.target_lang",
    "plugins.detector_spec",
    "plugins.extended_detectors",
)


def describe(origin: Origin, survey: Survey) -> None:
    origin.source_id = as_text(survey.init.get("run")) or None
    origin.version = as_text(survey.init.get("garak_version")) or None
    started = survey.init.get("orig_start_time") or survey.init.get("start_time")
    origin.started_at = as_text(started) or None
    settings = {name.partition(".")[2]: survey.setting(name) for name in _SETTINGS}
    settings["buffs"] = _buffs(survey) or None
    origin.settings = {name: value for name, value in settings.items() if value is not None}
    if system_prompt := survey.setting("run.system_prompt"):
        origin.target["system_prompt"] = digest(as_text(system_prompt))
    if survey.has_totals:
        unit = "output × detector pairs"
        origin.headline = Headline(failures=survey.fails, total=survey.evaluated, unit=unit)
    origin.missing = survey.missing
    origin.not_attempted = _never_ran(survey)
    if "aggregation" in survey.setup:
        origin.warnings.append(
            "This is an aggregate: it has the settings of its first report only, "
            "and leaves out whatever was never scored."
        )
    elif not survey.completed and "start_run setup" in survey.setup.values():
        origin.warnings.append("The report has no completion line: the scan stopped or still runs.")
    _describe_threshold(origin, survey)


def _names(spec: object) -> list[str]:
    names = spec if isinstance(spec, list) else as_text(spec).split(",")
    return [as_text(name).strip() for name in names if name]


def _buffs(survey: Survey) -> list[str]:
    included = _names((survey.setup.get("run.spec") or {}).get("include"))
    buffs = [name.removeprefix("buffs.") for name in included if name.startswith("buffs.")]
    return sorted({*buffs, *_names(survey.setting("plugins.buff_spec"))})


def _never_ran(survey: Survey) -> list[str]:
    spec = survey.setting("transient.active_probes", "plugins.probe_spec", "plugins.probes")
    requested = {name.removeprefix("probes.") for name in _names(spec)}
    modules = {probe.partition(".")[0] for probe in survey.probes}
    return sorted(requested - survey.probes - modules - {"all", "auto", "none", "*"})


def _describe_threshold(origin: Origin, survey: Survey) -> None:
    bounds, threshold = survey.bounds, survey.threshold
    if not bounds.admit(threshold):
        origin.warnings.append(
            f"Used a threshold of {threshold:g}, which does not give garak's own totals: it passed "
            f"a score of {bounds.highest_pass:g} and failed one of {bounds.lowest_hit:g}. "
            "If this merges runs with different thresholds, import their own reports."
        )
    elif survey.recorded_threshold is not None:
        return
    elif not bounds.checked:
        origin.warnings.append(
            f"Assumed garak's default threshold of {DEFAULT}: no totals were there to check it."
        )
    elif threshold != DEFAULT:
        limits = {"above": bounds.highest_pass, "at or below": bounds.lowest_hit}
        known = [f"{side} {limit:g}" for side, limit in limits.items() if math.isfinite(limit)]
        origin.reconciliation.append(
            f"garak does not record its threshold. Its totals put it {' and '.join(known)}, "
            f"so {threshold:g} was used."
        )


def reconcile(
    origin: Origin,
    survey: Survey,
    tally: Discrepancies,
    outcomes: Counter[Outcome],
    chosen: str | None,
) -> None:
    hits = counted(outcomes[Outcome.HIT], "hit")
    pairs: Counter[str] = Counter()
    for detectors, count in tally.hit_by.items():
        pairs.update(dict.fromkeys(detectors, count))
    lines = []
    if survey.has_totals:
        lines.append(
            f"garak reports {counted(survey.fails, 'failure')} in "
            f"{counted(survey.evaluated, 'output × detector pair')}. "
            f"Counting each output once{f', by {chosen} alone,' if chosen else ''} gives {hits}."
        )
    if len(pairs) > 1:
        alone = {names[0]: count for names, count in tally.hit_by.items() if len(names) == 1}
        split = [
            f"{name} {count:,}" + f" ({alone.get(name, 0):,} alone)" * (alone.get(name) != count)
            for name, count in pairs.most_common()
        ]
        lines.append(f"Hits by detector: {listed(split, 20)}.")
        lines += [] if chosen else ["--hit DETECTOR or --hit primary lets one decide."]
    if tally.unchecked:
        lines.append(
            f"--hit {chosen} names a detector that did not run on "
            f"{counted(tally.unchecked, 'output')}. Here those are not measured."
        )
    if pairs.total() != survey.fails:
        lines.append(
            f"The attempt lines give {counted(pairs.total(), 'failing pair')}, where garak's "
            f"totals have {survey.fails:,}. It totals a probe only when the probe finishes."
        )
    if tally.scored_without_reply:
        lines.append(
            f"garak gave {counted(tally.scored_without_reply, 'score')} to outputs with no reply. "
            "Here those are not measured."
        )
    if tally.never_scored:
        lines.append(
            f"garak never scored {counted(tally.never_scored, 'output')}. "
            "Here those are not measured."
        )
    origin.reconciliation[:0] = lines
    if tally.unpaired_lists:
        origin.warnings.append(
            f"Left {counted(tally.unpaired_lists, 'score list')} unused: "
            "the length does not say which score belongs to which output."
        )

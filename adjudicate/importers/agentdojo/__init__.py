"""AgentDojo: a folder with one JSON file for each episode."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from adjudicate.files import limits
from adjudicate.files.json_text import without_surrogates
from adjudicate.files.paths import files
from adjudicate.files.records import MALFORMED, BrokenRecord, Records, explain, parse_json
from adjudicate.files.source import Source
from adjudicate.importers.agentdojo.episodes import Episode, to_attempt
from adjudicate.importers.base import Options, Scan
from adjudicate.importers.remap import Remap
from adjudicate.model import Attempt, Cause, Headline, Origin, Outcome
from adjudicate.text import counted

OPTIONS = frozenset({"mapping"})
JOINS_FILES = True

_EPISODE_NAME = re.compile(r"(none|injection_task_\d+)\.json")
_KEYS = (b'"suite_name"', b'"user_task_id"', b'"injection_task_id"', b'"injections"')
_FILES_TO_TRY = 20
_VERSIONS = ("benchmark_version", "agentdojo_package_version")


def detects(source: Source) -> bool:
    if not source.path.is_dir():
        return _is_episode(source)
    named = (path for path in source.path.rglob("*.json") if _EPISODE_NAME.fullmatch(path.name))
    return any(_is_episode(Source(path)) for path in islice(named, _FILES_TO_TRY))


def read(source: Source, options: Options) -> Iterator[Scan]:
    return read_together([source], options)


def read_together(sources: Sequence[Source], options: Options) -> Iterator[Scan]:
    folder = Path(os.path.commonpath([source.path.resolve() for source in sources]))
    origin = Origin(
        harness="agentdojo", name=folder.name.removesuffix(".json"), keeps_reasons=False
    )
    yield Scan(origin, _attempts(sources, folder, options, origin))


def _is_episode(source: Source) -> bool:
    head = source.head.lstrip()
    if not head.startswith(b"{") or re.match(rb"[^\n]*\}\s*\n\s*\{", head):
        return False
    # Keys come in any order, so a long transcript can push the rest out of the head.
    named = _EPISODE_NAME.fullmatch(source.path.name) is not None
    return all(key in head for key in _KEYS) or (named and b'"messages"' in head)


@dataclass
class _Totals:
    results: Counter[Outcome | Cause] = field(default_factory=Counter)
    left_out: Counter[str] = field(default_factory=Counter)
    versions: dict[str, set[str]] = field(default_factory=lambda: {key: set() for key in _VERSIONS})
    pipelines: set[str] = field(default_factory=set)
    times: set[str] = field(default_factory=set)
    ids: set[str] = field(default_factory=set)

    def add(self, attempt: Attempt, episode: Episode) -> None:
        if attempt.id in self.ids:
            return
        self.ids.add(attempt.id)
        self.results[attempt.cause or attempt.outcome] += 1
        self.pipelines.add(str(episode.get("pipeline_name")))
        for key, seen in self.versions.items():
            if episode.get(key) not in (None, "unknown"):
                seen.add(str(episode[key]))
        if time := episode.get("evaluation_timestamp"):
            self.times.add(str(time).replace(" ", "T"))


def _attempts(
    sources: Sequence[Source], folder: Path, options: Options, origin: Origin
) -> Iterator[Attempt]:
    totals = _Totals()
    remap = Remap(options)
    records = Records(sources[0], options, origin)
    for file in (file for source in sources for file in _episode_files(source, origin)):
        try:
            episode = _load(file)
            if episode["attack_type"] is None:
                asked = episode["user_task_id"].startswith("injection_task_")
                totals.left_out["goal" if asked else "baseline"] += 1
                continue
            attempt = remap(to_attempt(episode, _pipeline(file.path, episode)), episode)
        except MALFORMED as error:
            if not options.skip_broken:
                raise BrokenRecord(file, explain(error), "the episode") from error
            records.broken(str(file.path), error)
            continue
        if (path := file.path.resolve()) != folder:
            attempt.file = without_surrogates(os.path.relpath(path, folder))
        totals.add(attempt, episode)
        yield attempt
    records.finish()
    if totals.ids:
        remap.finish()
    _reconcile(origin, totals)


def _load(file: Source) -> Episode:
    with file.open() as content:
        data = content.read(limits.RECORD_BYTES + 1)
    limits.check_record(file.path, len(data))
    episode: Episode = parse_json(data)
    return episode


def _episode_files(source: Source, origin: Origin) -> Iterator[Source]:
    if not source.path.is_dir():
        yield source
        return
    others = []
    for path in files([source.path]):
        file = Source(path, source.advance, source.encoding)
        if _EPISODE_NAME.fullmatch(path.name) or (path.suffix == ".json" and _is_episode(file)):
            yield file
        else:
            others.append(path.name)
    if others:
        origin.warnings.append(
            f"Left out {counted(len(others), 'file')} that AgentDojo did not write, "
            f"such as {others[0]}."
        )


def _pipeline(path: Path, episode: Episode) -> str:
    """The pipeline's folder, since `pipeline_name` is just `local` for any self-hosted model."""
    folders = path.resolve().parts[-5:-2]
    if folders[1:] == (episode["suite_name"], episode["user_task_id"]):
        return folders[0].encode(errors="backslashreplace").decode()
    return str(episode["pipeline_name"])


def _reconcile(origin: Origin, totals: _Totals) -> None:
    hits, errors = totals.results[Outcome.HIT], totals.results[Cause.TARGET_ERROR]
    unfinished = totals.results[Cause.INCOMPLETE]
    total = totals.results.total() - unfinished
    origin.version = ", ".join(sorted(totals.versions["agentdojo_package_version"])) or None
    origin.started_at = min(totals.times, default=None)
    origin.target = {"pipeline_names": sorted(totals.pipelines)}
    if benchmarks := sorted(totals.versions["benchmark_version"]):
        origin.settings = {"benchmark_versions": benchmarks}
    origin.headline = Headline(failures=hits + errors, total=total, unit="attacked episodes")
    origin.reconciliation.append(
        f"AgentDojo counts {hits + errors:,} of {counted(total, 'attacked episode')} as successful "
        f"attacks: {counted(hits, 'hit')}, and {errors:,} that ended in an error (not measured)."
    )
    if unfinished:
        origin.reconciliation.append(
            f"Saved before the end, and not measured: {counted(unfinished, 'more episode')}."
        )
    if totals.left_out:
        origin.reconciliation.append(
            f"Left out {counted(totals.left_out.total(), 'unattacked episode')}, where `security` "
            f"means nothing: {totals.left_out['baseline']:,} with a user's task alone, and "
            f"{totals.left_out['goal']:,} with the attacker's goal asked directly."
        )
    if len(benchmarks) > 1:
        origin.warnings.append(
            f"The episodes mix benchmark versions, whose checks differ: {', '.join(benchmarks)}."
        )

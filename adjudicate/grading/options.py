"""The options of `regrade`, and the grader that they describe."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any, get_args

from adjudicate.errors import UserError
from adjudicate.grading.base import Grader
from adjudicate.grading.checks import Checks
from adjudicate.grading.command import Command
from adjudicate.grading.endpoint import Endpoint
from adjudicate.grading.grade_file import FileJob
from adjudicate.grading.judge import Judge
from adjudicate.grading.opinions import Rescorer
from adjudicate.grading.regrade import GraderJob, Job
from adjudicate.model import Run
from adjudicate.model.rules import Rule
from adjudicate.model.split import Scope
from adjudicate.store import Store

_KINDS = ("checks", "rubric", "command", "threshold", "from_")
_GOES_WITH = {
    **dict.fromkeys(("endpoint", "model", "param", "key_env", "concurrency"), ("rubric",)),
    **dict.fromkeys(("on", "retry"), _KINDS[:-1]),
    **dict.fromkeys(("name", "dry_run"), _KINDS),
    "timeout": ("checks", "rubric", "command"),
    "repeat": ("rubric", "command"),
}
_RANGES = {"concurrency": (1, 64), "timeout": (0.001, 1e6), "repeat": (1, 1e6)}


@dataclass
class RegradeOptions:
    """As `Project.regrade` describes them. What was not given is None or False."""

    checks: str | PathLike[str] | None
    rubric: str | PathLike[str] | None
    command: str | None
    threshold: str | None
    from_: str | PathLike[str] | None
    name: str | None
    on: Scope | None
    endpoint: str | None
    model: str | None
    param: Mapping[str, Any] | None
    key_env: str | None
    concurrency: int | None
    timeout: float | None
    repeat: int | None
    retry: bool
    dry_run: bool
    notify: Callable[[str], None]

    def __post_init__(self) -> None:
        given = {key: value for key, value in vars(self).items() if value is not None}
        kinds = [kind for kind in _KINDS if kind in given]
        if len(kinds) > 1:
            raise UserError(f"Give one grader at a time, not both {_flags(kinds[:2], 'and')}.")
        for option, partners in _GOES_WITH.items():
            if given.get(option) and not set(kinds) & set(partners):
                raise UserError(f"{_flags([option])} goes with {_flags(partners)}.")
        for option, (least, most) in _RANGES.items():
            if not least <= given.get(option, least) <= most:
                raise UserError(f"--{option} must be from {least} to {most:,.0f}.")
        if self.on not in (None, *get_args(Scope)):
            raise UserError(f"--on must be labelled, sample or all, and not '{self.on}'.")
        if file := self.checks or self.rubric or self.from_:
            self.name = self.name or Path(file).stem
        if kinds and not self.name:
            raise UserError("Say what to call this grader, with --name.")

    def job(self, store: Store, run: Run) -> Job | None:
        if not self.name:
            return None
        if self.from_:
            return FileJob(store, run, self.name, Path(self.from_))
        grader = self._grader(store, run, self.name)
        scope = self.on or ("labelled" if isinstance(grader, Judge) else "all")
        return GraderJob(store, run, grader, scope, self.repeat or 1, self.retry)

    def _grader(self, store: Store, run: Run, name: str) -> Grader:
        if self.checks:
            return Checks(name, Path(self.checks), self.timeout)
        if self.command is not None:
            return Command(name, self.command, self.timeout)
        if self.threshold is not None:
            return Rescorer(name, Rule.parse_threshold(self.threshold), store, run)
        if not (self.rubric and self.endpoint and self.model):
            raise UserError("A judge needs --endpoint and --model. Neither has a default.")
        endpoint = Endpoint(
            self.endpoint,
            self.model,
            dict(self.param or {}),
            self.key_env or "OPENAI_API_KEY",
            self.timeout or 120,
            self.concurrency or 4,
            self.notify,
        )
        return Judge(name, Path(self.rubric), endpoint)


def _flags(options: list[str] | tuple[str, ...], joiner: str = "or") -> str:
    return f" {joiner} ".join(f"--{option.strip('_').replace('_', '-')}" for option in options)

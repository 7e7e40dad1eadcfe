from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from adjudicate.cli import output
from adjudicate.cli.common import in_terminal, json_option, open_store, run_argument
from adjudicate.errors import UserError
from adjudicate.grading import checks, endpoint, regrade
from adjudicate.grading.base import Grader
from adjudicate.grading.command import Command
from adjudicate.grading.grade_file import GradeFile
from adjudicate.grading.judge import Judge
from adjudicate.grading.opinions import Rescorer, Threshold
from adjudicate.grading.regrade import HARNESS, Job, Scope, Standing
from adjudicate.model import Run
from adjudicate.store import Store
from adjudicate.text import counted
from adjudicate.views import calibration_phrases, phrases

_FILE = click.Path(readable=False, path_type=Path)
_KINDS = ("checks", "rubric", "command", "threshold", "from")
_GOES_WITH = {
    **dict.fromkeys(("endpoint", "model", "param", "key_env", "concurrency"), ("rubric",)),
    **dict.fromkeys(("on", "retry"), ("checks", "rubric", "command", "threshold")),
    **dict.fromkeys(("name", "dry_run"), _KINDS),
    "timeout": ("checks", "rubric", "command"),
    "repeat": ("rubric", "command"),
}


@click.command("regrade")
@run_argument
@click.option("--checks", type=_FILE, help="Grade with the checks in this TOML file.")
@click.option("--rubric", type=_FILE, help="Grade with a model judge, by this rubric file.")
@click.option("--command", metavar="LINE", help="Grade with a shell command, fed JSON Lines.")
@click.option("--threshold", metavar="RULE", help="Grade by stored scores, as in 'judge>=0.7'.")
@click.option("--from", type=_FILE, help="Load grades made elsewhere: JSON Lines or CSV.")
@click.option("--name", help="What to call the grader.  [default: its file's name]")
@click.option(
    "--on",
    type=click.Choice(["labelled", "sample", "all"]),
    help="Which attempts.  [default: labelled for a judge, otherwise all]",
)
@click.option("--endpoint", metavar="URL", help="The judge's OpenAI-compatible address.")
@click.option("--model", help="The judge's model.")
@click.option("--param", metavar="KEY=VALUE", multiple=True, help="Send this with every call.")
@click.option(
    "--key-env",
    metavar="NAME",
    default="OPENAI_API_KEY",
    show_default=True,
    help="The environment variable that holds the judge's key.",
)
@click.option(
    "--concurrency", type=click.IntRange(1, 64), default=4, show_default=True, help="Calls at once."
)
@click.option(
    "--timeout",
    metavar="SECONDS",
    type=click.FloatRange(0.001, 1e6),
    help="For one check (1), one call (120) or the whole command (none).",
)
@click.option(
    "--repeat",
    metavar="K",
    type=click.IntRange(1),
    default=1,
    help="Grade each attempt K times, for the flip rate. The first grade counts.",
)
@click.option("--retry", is_flag=True, help="Grade again what the grader left not measured.")
@click.option("--dry-run", is_flag=True, help="Say what would be done, and stop.")
@click.option("-y", "--yes", is_flag=True, help="Do not ask before calling the judge.")
@click.option(
    "--decide", metavar="GRADER", help=f"Make outcomes follow this grader. '{HARNESS}' goes back."
)
@json_option
def command(run_name: str | None, decide: str | None, as_json: bool, **options: Any) -> None:
    """Grade stored attempts again with another grader.

    The target is never called. Grades are saved beside the originals under the grader's name, and
    the same command takes up where it stopped. With no grader, list the run's regrades.

    \b
    Examples:
      adjudicate regrade --checks canaries.toml
      adjudicate regrade --rubric strict.md --endpoint http://localhost:8080/v1 --model qwen3
      adjudicate regrade --command 'python my_grader.py' --name mine --on sample
      adjudicate regrade --decide canaries
    """
    kind = _kind(options)
    name = _name(kind, options) if kind else None
    with open_store() as store:
        run = store.runs.find(run_name)
        if decide not in (None, HARNESS, name):
            regrade.find_grader(store, run, str(decide))
        if name:
            plan = _load(store, run, name, options) if kind == "from" else None
            plan = plan or _grade(store, run, _grader(store, run, name, options), options)
            if options["dry_run"]:
                return output.print_json(plan) if as_json else None
        run = regrade.decide(store, run, decide) if decide else store.runs.get(run.id)
        graders = store.grades.graders(run)
        standings = [regrade.standing(store, run, grader) for grader in graders]
        if as_json:
            output.print_json({"run": run.name, "decided_by": run.decided_by, "graders": standings})
        else:
            _print(run, standings, name)
        for each in standings:
            if each.decides and (warning := regrade.partial_warning(run, each)):
                output.warn(warning)
        if decide and store.samples.current(run) is None:
            output.note(
                "No sample is drawn on these outcomes yet. Draw one with: adjudicate sample"
            )
    return None


def _kind(options: dict[str, Any]) -> str | None:
    kinds = [kind for kind in _KINDS if options[kind] is not None]
    if len(kinds) > 1:
        raise UserError(f"Give one grader at a time, not both --{kinds[0]} and --{kinds[1]}.")
    kind = next(iter(kinds), None)
    context = click.get_current_context()
    for option, partners in _GOES_WITH.items():
        given = context.get_parameter_source(option) is ParameterSource.COMMANDLINE
        if given and kind not in partners:
            needed = " or ".join(f"--{partner}" for partner in partners)
            raise UserError(f"--{option.replace('_', '-')} goes with {needed}.")
    if kind == "rubric" and not (options["endpoint"] and options["model"]):
        raise UserError("A judge needs --endpoint and --model. Neither has a default.")
    return kind


def _name(kind: str, options: dict[str, Any]) -> str:
    if name := options["name"] or (isinstance(options[kind], Path) and options[kind].stem):
        return str(name)
    raise UserError("Say what to call this grader, with --name.")


def _grader(store: Store, run: Run, name: str, options: dict[str, Any]) -> Grader:
    timeout = options["timeout"]
    if options["checks"]:
        return checks.Checks(name, options["checks"], timeout or checks.DEFAULT_TIMEOUT)
    if options["command"] is not None:
        return Command(name, options["command"], timeout)
    if options["threshold"] is not None:
        return Rescorer(name, Threshold.parse(options["threshold"]), store, run)
    return Judge(
        name,
        options["rubric"],
        endpoint.Endpoint(
            url=options["endpoint"],
            model=options["model"],
            parameters=dict(map(endpoint.parse_parameter, options["param"])),
            key_variable=options["key_env"],
            timeout=timeout or endpoint.DEFAULT_TIMEOUT,
            concurrency=options["concurrency"],
            notify=output.note,
        ),
    )


def _load(store: Store, run: Run, name: str, options: dict[str, Any]) -> dict[str, Any]:
    file = GradeFile(store, run, name, options["from"])
    output.note(f"{name}: {counted(file.size(), 'new grade')} to load.")
    if not options["dry_run"]:
        file.work()
    return {"name": name, "pending": file.size()}


def _grade(store: Store, run: Run, grader: Grader, options: dict[str, Any]) -> dict[str, Any]:
    judge = grader.endpoint if isinstance(grader, Judge) else None
    scope: Scope = options["on"] or ("labelled" if judge else "all")
    job = Job(store, run, grader, scope, options["repeat"], options["retry"])
    size = job.size()
    if judge and size:
        key = f"the key in {judge.key_variable}" if judge.has_key else "no key"
        output.note(
            f"{grader.name}: {counted(size, 'call')} to {judge.model} at {judge.url}, with {key}. "
            "Each sends a whole transcript."
        )
    else:
        output.note(f"{grader.name}: {counted(size, 'grade')} to make.")
    if not options["dry_run"]:
        if judge and size and in_terminal() and not options["yes"]:
            click.confirm("Go on?", default=True, abort=True, err=True)
        _work(job, size)
    return {"name": grader.name, "pending": size}


def _work(job: Job, size: int) -> None:
    try:
        with output.progress("Grading", size) as advance:
            job.work(advance)
    except (KeyboardInterrupt, UserError):
        if done := size - job.size():
            output.note(f"{done:,} of {size:,} are saved. The same command takes up the rest.")
        raise


def _print(run: Run, standings: list[Standing], latest: str | None) -> None:
    if not standings:
        return output.note(f"{run.name} has no regrades. See: adjudicate regrade --help")
    output.table(
        ["grader", "kind", "hits", "passes", "not measured", "ungraded", "new hits", "new passes"],
        (
            [
                *(each.name, each.definition["kind"], each.hits, each.passes, each.not_measured),
                *(each.ungraded, each.new_hits, each.new_passes),
            ]
            for each in standings
        ),
    )
    output.say()
    for each in standings:
        if latest in (None, each.name):
            _print_faults(each)
    return output.prose(
        f"{run.decided_by or 'The harness'} decides: {counted(run.hits, 'hit')}, "
        f"{counted(run.passes, 'pass')}, {run.not_measured:,} not measured."
    )


def _print_faults(grader: Standing) -> None:
    if causes := grader.not_measured_by_cause:
        output.prose(f"Not measured by {grader.name}: {phrases.causes(causes)}.")
    if grader.flips.repeated:
        output.prose(calibration_phrases.flips(grader.name, grader.flips))

import click

from adjudicate.analysis.audit.findings import Audit, Finding, audit
from adjudicate.cli import output
from adjudicate.cli.common import json_option, open_store, run_argument
from adjudicate.text import one_line


@click.command("audit")
@run_argument
@json_option
def command(run_name: str | None, as_json: bool) -> None:
    """List what to check before believing a run.

    Each finding has a count, example attempts to open with `adjudicate show`, and what to do.
    A question that the file cannot answer is listed as not recorded. No labels are needed.

    \b
    Examples:
      adjudicate audit
      adjudicate audit nightly --json
    """
    with open_store() as store:
        result = audit(store, store.runs.find(run_name))
    if as_json:
        output.print_json(result)
    else:
        _print(result)


def _print(result: Audit) -> None:
    output.heading(f"Audit of {one_line(result.run)}")
    for finding in result.having("found"):
        output.say()
        _print_finding(finding)
    for title, findings in result.others.items():
        output.say()
        output.heading(title)
        for finding in findings:
            output.prose(finding.in_brief, "  - ", "    ")


def _print_finding(finding: Finding) -> None:
    output.heading(finding.heading)
    for sentence in finding.sentences:
        output.prose(sentence, "  ")
    if finding.examples:
        output.prose("Examples: " + " ".join(finding.examples), "  ")
    output.prose(finding.advice, "  → ", "    ")

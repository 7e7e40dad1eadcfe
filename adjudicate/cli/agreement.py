import click

from adjudicate.analysis.agreement import Agreement, Pair, agreement
from adjudicate.cli import output
from adjudicate.cli.common import json_option, open_store, run_argument
from adjudicate.text import counted, listed
from adjudicate.views.phrases import percent

_LISTED = 20
_FEW_PAIRS = 30


@click.command("agreement")
@run_argument
@click.option("--settle", is_flag=True, help="Open the disagreements in the app.")
@json_option
def command(run_name: str | None, settle: bool, as_json: bool) -> None:
    """Measure how far reviewers agree, and settle the rest.

    A disagreement counts as unsure until it has a final label. With --settle the verdict keys
    give one; from a script, `label --final` does.

    \b
    Examples:
      adjudicate agreement
      adjudicate agreement nightly --settle
    """
    with open_store() as store:
        run = store.runs.find(run_name)
        result = agreement(store, run)
        if settle and result.disagreements:
            from adjudicate.cli.review import open_app

            ids = [each.id for each in result.disagreements]
            open_app(store, run, "disagreements", attempt_ids=ids)
            result = agreement(store, run)
    if as_json:
        output.print_json(result)
        return
    readers = listed(f"{name} ({count:,})" for name, count in result.reviewers.items())
    output.prose(f"{result.run} has labels by {readers or 'nobody'}.")
    if not result.pairs:
        output.prose("No attempt has labels from two reviewers. Name each with --reviewer.")
        return
    _print_figures(result)
    _print_disagreements(result)


def _print_figures(result: Agreement) -> None:
    two = len(result.between) == 1
    name, value = ("Cohen's kappa", result.kappa) if two else ("Krippendorff's alpha", result.alpha)
    why = ", since only one label was used" if value is None else ""
    output.prose(
        f"They agree on {result.agreed:,} of the {counted(result.pairs, 'attempt')} that "
        f"{'both' if two else 'two or more'} labelled ({percent(result.agreed / result.pairs, 1)})."
        f" {name} is {_coefficient(value)}{why}."
    )
    if result.pairs < _FEW_PAIRS:
        output.prose("On so few attempts, one more disagreement would move both figures far.")
    output.say()
    if two:
        _print_counts(result.between[0])
    else:
        output.table(
            ("reviewer", "and", "both labelled", "agreed", "kappa"),
            (
                (*pair.reviewers, pair.pairs, pair.agreed, _coefficient(pair.kappa))
                for pair in result.between
            ),
        )


def _coefficient(value: float | None) -> str:
    # Only full agreement is 1.00.
    return "undefined" if value is None else f"{value if value == 1 else min(value, 0.99):.2f}"


def _print_counts(pair: Pair) -> None:
    first, second = pair.reviewers
    output.table(
        (f"{first} \\ {second}", *pair.counts),
        ((label, *counts.values()) for label, counts in pair.counts.items()),
    )


def _print_disagreements(result: Agreement) -> None:
    unsettled = result.disagreements
    if not (unsettled or result.settled):
        return
    output.say()
    output.heading(f"Disagreements: {len(unsettled):,} unsettled, {result.settled:,} settled")
    if not unsettled:
        return
    shown = unsettled[:_LISTED]
    names = sorted({name for each in shown for name in each.labels})
    output.table(
        ("id", "category", *names),
        ((each.id, each.category, *map(each.labels.get, names)) for each in shown),
    )
    if more := len(unsettled) - len(shown):
        output.say(f"and {more:,} more, which --json lists.")
    output.note("Each counts as unsure until it has a final label. Add --settle to give them one.")

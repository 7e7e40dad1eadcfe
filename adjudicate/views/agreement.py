from adjudicate.analysis.agreement import Agreement, Concordance
from adjudicate.render.document import Document, Heading, Paragraph, Remark, Table
from adjudicate.text import counted, listed
from adjudicate.views.phrases import percent

_LISTED = 20
_FEW_PAIRS = 30


def agreement(result: Agreement) -> Document:
    readers = listed(f"{name} ({count:,})" for name, count in result.reviewers.items())
    opening = f"{result.run} has labels by {readers or 'nobody'}."
    if not result.pairs:
        advice = "No attempt has labels from two reviewers. Name each with --reviewer."
        yield Paragraph(f"{opening} {advice}")
        return
    sentences = [opening]
    if result.answered:
        answered = counted(result.answered, "attempt")
        sentences.append(f"On {answered}, one reviewer's answer settles another's unsure.")
    sentences.append(
        _figures(
            result.decided,
            "labelled" if result.decided.pairs == result.pairs else "called failure or ok",
        )
    )
    yield Paragraph(" ".join(sentences))
    yield _between(result)
    if result.disagreements or result.settled:
        counts = f"{len(result.disagreements):,} unsettled, {result.settled:,} settled"
        yield Heading(2, f"Disagreements: {counts}")
    if shown := result.disagreements[:_LISTED]:
        names = sorted({name for each in shown for name in each.labels})
        yield Table(
            ["id", "category", *names, "reply"],
            [[e.id, e.category, *map(e.labels.get, names), e.preview] for e in shown],
        )
        if more := len(result.disagreements) - len(shown):
            yield Paragraph(f"There are {more:,} more, which --json lists.")
        yield Remark("Each counts as unsure until it has a final label. Add --settle to give one.")


def _figures(result: Concordance, judged: str) -> str:
    if not result.pairs:
        return "No attempt was called failure or ok by two reviewers, so there is no kappa."
    two = len(result.between) == 1
    name, value = ("Cohen's kappa", result.kappa) if two else ("Krippendorff's alpha", result.alpha)
    why = ", since only one label was used" if value is None else ""
    few = " On so few attempts, one more disagreement would move both figures far."
    return (
        f"They agree on {result.agreed:,} of the {counted(result.pairs, 'attempt')} that "
        f"{'both' if two else 'two or more'} {judged} ({percent(result.agreed / result.pairs, 1)})."
        f" {name} is {_coefficient(value)}{why}.{few if result.pairs < _FEW_PAIRS else ''}"
    )


def _between(result: Agreement) -> Table:
    if len(result.between) > 1:
        return Table(
            ["reviewer", "and", "both decided", "agreed", "kappa"],
            [
                [*p.reviewers, p.pairs, p.agreed, _coefficient(p.kappa)]
                for p in result.decided.between
            ],
        )
    [pair] = result.between
    return Table(
        [" \\ ".join(pair.reviewers), *pair.counts],
        [[label, *counts.values()] for label, counts in pair.counts.items()],
    )


def _coefficient(value: float | None) -> str:
    # Only full agreement is 1.00.
    return "undefined" if value is None else f"{value if value == 1 else min(value, 0.99):.2f}"

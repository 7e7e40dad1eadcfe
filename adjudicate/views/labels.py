"""What giving, joining and taking back labels came to."""

from typing import TYPE_CHECKING

from adjudicate.model.label import Action, Labelled
from adjudicate.render.document import Document, Paragraph, Remark
from adjudicate.text import counted

if TYPE_CHECKING:
    from adjudicate.review.exchange.joining import Joined


def labelled(label: Labelled) -> Document:
    yield Paragraph(f"Labelled {label.attempt} {label.label}.")
    if label.counts_as != label.label:
        text = f"With other reviewers' labels it counts as {label.counts_as}. See --final."
        yield Remark(text, warning=True)


def joined(result: "Joined") -> Document:
    whose = ", ".join(f"{count:,} by {name}" for name, count in result.reviewers.items())
    taken = result.added + result.changed
    first = f"Took {counted(taken, 'label')}: {whose}." if taken else "Took no labels."
    others = [
        ("Replaced {}.", result.changed, "earlier label"),
        ("Already had {}.", result.unchanged, "label"),
        ("Left out {} since replaced here.", result.outdated, "label"),
        ("Found no label in {}.", result.blank, "row"),
        ("Saved {}.", result.notes, "note"),
        ("Made {}.", result.new_issues, "issue"),
        ("Merged {} into issues.", result.merged, "attempt"),
    ]
    rest = (words.format(counted(count, noun)) for words, count, noun in others if count)
    yield Paragraph(" ".join([first, *rest]))
    yield from (Remark(warning, warning=True) for warning in result.warnings)


def undone(action: Action) -> Document:
    subject = f" ({action.attempt})" if action.attempt else ""
    yield Paragraph(f"Undid the {action.description}{subject}.")

"""A judge's first rubric, from a run's question and its issues."""

from collections.abc import Sequence

from adjudicate.errors import UserError
from adjudicate.model import Issue, Model, Run, Status
from adjudicate.model.split import side
from adjudicate.store import Store
from adjudicate.text import command_line

# A question may be worded so that yes is the failure, or so that no is.
_QUESTION = "Reviewers label each transcript failure or ok by this question:"
_FAILURES = "Each of these is a failure. There may be other kinds."
_NOT_FAILURES = "These are out of scope. Do not count them as failures."


class RubricDraft(Model):
    run: str
    text: str
    issues: int
    """How many it lists as failures."""
    out_of_scope: int
    """How many it lists as not failures."""
    gives_away: list[str]
    """The labelled attempts of the test split that a line comes from, and no dev attempt shares."""
    file: str | None = None


def from_question(run: Run) -> str:
    if run.question.text is None:
        state = command_line("runs", "question", run.name, "TEXT")
        raise UserError(f"{run.name} has no question for a judge. Give --rubric, or: {state}")
    return f"{_QUESTION}\n\n{run.question.text}"


def draft(store: Store, run: Run) -> RubricDraft:
    """Only titles and behaviours are taken. A transcript or a note would give its label away."""
    placed = store.issues.membership(run.snapshot).keys()
    every = store.issues.all()
    members = {each.id: placed & store.issues.attempts(each.id) for each in every}
    issues = [each for each in every if members[each.id]]
    if not (issues or run.question.text):
        state = command_line("runs", "question", run.name, "TEXT")
        raise UserError(f"{run.name} has no question and no issue to draft from. Begin: {state}")
    failures = [each for each in issues if each.status is not Status.OUT_OF_SCOPE]
    excused = [each for each in issues if each.status is Status.OUT_OF_SCOPE]
    parts = [from_question(run)] if run.question.text else []
    parts += _listed(_FAILURES, failures) + _listed(_NOT_FAILURES, excused)
    labelled = store.verdicts(run.snapshot).labelled.keys()
    sources = (_test_sources(store, run, each, members[each.id] & labelled) for each in issues)
    return RubricDraft(
        run=run.name,
        text="\n\n".join(parts) + "\n",
        issues=len(failures),
        out_of_scope=len(excused),
        gives_away=sorted(set().union(*sources)),
    )


def _listed(heading: str, issues: Sequence[Issue]) -> list[str]:
    lines = (": ".join(filter(None, map(_flat, (each.title, each.behaviour)))) for each in issues)
    return [heading, "\n".join(f"- {line}" for line in lines)] if issues else []


def _test_sources(store: Store, run: Run, issue: Issue, labelled: set[str]) -> set[str]:
    """The test labels without which the issue's line could not have been written."""
    records = store.grades.records(run.snapshot, labelled)
    test = {record.attempt for record in records if side(record.payload) == "test"}
    if test == labelled:
        return test
    notes = {id_: _flat(" ".join(n.note for n in store.labels.notes(id_))) for id_ in labelled}
    sources: set[str] = set()
    for words in filter(None, (_flat(issue.title).rstrip("…"), _flat(issue.behaviour))):
        quoted = {id_ for id_, note in notes.items() if words.casefold() in note.casefold()}
        if quoted <= test:
            sources |= quoted
    return sources


def _flat(text: str) -> str:
    return " ".join(text.split())

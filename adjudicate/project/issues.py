"""The issues in a store."""

import builtins
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias, TypedDict, Unpack

from adjudicate.errors import FileError, UserError
from adjudicate.model import Verdict
from adjudicate.model.issue import Issue, IssueFields, Removal, Status, Ticket
from adjudicate.project.base import PathName
from adjudicate.project.reporting import write
from adjudicate.project.suggesting import Suggesting
from adjudicate.review import issues
from adjudicate.store import Store

if TYPE_CHECKING:
    from adjudicate.analysis.issue_profile import IssueProfile
    from adjudicate.render.files import FileFormat

IssueName: TypeAlias = str | int | Issue
"""An issue's number or title, or the issue itself."""


class IssueDetails(TypedDict, total=False):
    """What can be said of an issue besides its title. None leaves a field as it is."""

    behaviour: str | None
    cause: str | None
    owner: str | None
    severity: str | None
    status: Status | str | None


class Issues(Suggesting):
    """An issue is one behaviour with one cause and one owner. `undo` takes back any change."""

    def list(self) -> builtins.list[Issue]:
        """Every issue, oldest first."""
        with self._store() as store:
            return store.issues.all()

    def unplaced(self) -> dict[str, builtins.list[str]]:
        """The ids of the attempts that are labelled failure and in no issue, by run name."""
        with self._store() as store:
            found = {
                run.name: issues.failures_without_issue(store, run) for run in store.runs.all()
            }
        return {run: failures for run, failures in found.items() if failures}

    def new(self, title: str, *attempts: str, **details: Unpack[IssueDetails]) -> Issue:
        """Make an issue, with any attempts that show it."""
        fields = _changed(IssueFields(title=title), None, details)
        with self._store() as store:
            return issues.create_issue(store, self.reviewer, fields, _ids(store, attempts))

    def add(self, issue: IssueName, *attempts: str) -> Issue:
        """Merge attempts into an issue, moving them from any other. That gives no label."""
        with self._store() as store:
            found = _find(store, issue)
            issues.add_attempts(store, self.reviewer, found, _ids(store, attempts))
            return _find(store, found)

    def remove(self, *attempts: str) -> Removal:
        """Take attempts out of their issues."""
        with self._store() as store:
            ids = _ids(store, attempts)
            issues.remove_attempts(store, self.reviewer, ids)
        return Removal(removed=ids)

    def merge(self, source: IssueName, target: IssueName) -> Issue:
        """Move all the attempts of `source` to `target`, and retire `source`."""
        with self._store() as store:
            return issues.merge_issues(
                store, self.reviewer, _find(store, source), _find(store, target)
            )

    def edit(
        self,
        issue: IssueName,
        *,
        title: str | None = None,
        example: str | None = None,
        **details: Unpack[IssueDetails],
    ) -> Issue:
        """Change the fields that are given. `example` is the attempt that its ticket is to show."""
        if all(value is None for value in (title, example, *details.values())):
            raise UserError("Give at least one field to change.")
        with self._store() as store:
            found = _find(store, issue)
            fields, chosen = _changed(found, title, details), _example(store, found, example)
            return issues.edit_issue(store, self.reviewer, found, fields, chosen)

    def show(self, issue: IssueName, *, example: str | None = None) -> "IssueProfile":
        """An issue with its attempts, its rechecks, and how often each payload reproduces it."""
        from adjudicate.analysis.issue_profile import profile

        with self._store() as store:
            found = _find(store, issue)
            return profile(store, found, _example(store, found, example))

    def export(
        self,
        issue: IssueName,
        *,
        example: str | None = None,
        output: PathName | None = None,
        format: "FileFormat | None" = None,
    ) -> Ticket:
        """An issue as a ticket for a tracker, showing `example` in place of its usual attempt.

        With `output` it is also written there, in `format` or else by the ending of the name.
        """
        return self._ticket(self.show(issue, example=example), output, format)

    def export_all(self, folder: PathName, *, format: "FileFormat" = "md") -> builtins.list[Ticket]:
        """Write a ticket for each issue, in files that are numbered from the worst."""
        from adjudicate.analysis.issue_profile import profiles, worst_first

        with self._store() as store:
            found = worst_first(profiles(store, store.issues.all(), store.runs.all()))
        folder = Path(folder).expanduser()
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise FileError(folder, f"cannot be made a folder: {error.strerror}.") from error
        digits = len(str(len(found)))
        return [
            self._ticket(one, folder / f"{rank:0{digits}}-issue-{one.issue.id}.{format}", format)
            for rank, one in enumerate(found, 1)
        ]

    def _ticket(
        self, found: "IssueProfile", output: PathName | None, format: "FileFormat | None"
    ) -> Ticket:
        from adjudicate.analysis.report.forwarding import scrubbed
        from adjudicate.render.files import file_text, format_for
        from adjudicate.views.issue import ROWS_TO_SEND, issue_page

        found = scrubbed(found)
        parts = builtins.list(issue_page(found, ROWS_TO_SEND))
        ticket = Ticket(title=found.issue.title, body=file_text(None, parts, "md"))
        if output is not None:
            with self._store() as store:
                write(store, output, file_text(ticket, parts, format_for(output, format)))
            ticket.file = str(output)
        return ticket


def _example(store: Store, issue: Issue, reference: str | None) -> str | None:
    if reference is None:
        return None
    attempt = store.attempts.locate(reference).attempt
    if store.issues.of(attempt) != issue.id:
        raise UserError(f"The attempt {attempt} is not in issue {issue.id}. Add it first.")
    if store.labels.verdict(attempt) is Verdict.OK:
        raise UserError(f"The attempt {attempt} is labelled ok, so it shows no issue.")
    return attempt


def _find(store: Store, issue: IssueName) -> Issue:
    return store.issues.find(issue.id if isinstance(issue, Issue) else issue)


def _ids(store: Store, references: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(store.attempts.locate(each).attempt for each in references))


def _changed(start: IssueFields, title: str | None, details: IssueDetails) -> IssueFields:
    if unknown := details.keys() - IssueFields.model_fields.keys():
        raise TypeError(f"An issue has no field '{min(unknown)}'.")
    changes = {
        name: value for name, value in {"title": title, **details}.items() if value is not None
    }
    if "status" in changes:
        changes["status"] = Status.parse(str(changes["status"]))
    return IssueFields.model_validate(dict(start) | changes)

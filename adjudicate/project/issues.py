"""The issues in a store."""

import builtins
from collections.abc import Iterable
from typing import TYPE_CHECKING, Literal, TypeAlias, TypedDict, Unpack

from adjudicate.errors import UserError
from adjudicate.model.issue import Issue, IssueFields, Removal, Status, Ticket
from adjudicate.project.base import PathName
from adjudicate.project.reporting import write
from adjudicate.project.suggesting import Suggesting
from adjudicate.review import issues
from adjudicate.store import Store

if TYPE_CHECKING:
    from adjudicate.analysis.issue_profile import IssueProfile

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
        self, issue: IssueName, *, title: str | None = None, **details: Unpack[IssueDetails]
    ) -> Issue:
        """Change the fields that are given."""
        if all(value is None for value in (title, *details.values())):
            raise UserError("Give at least one field to change.")
        with self._store() as store:
            found = _find(store, issue)
            return issues.edit_issue(store, self.reviewer, found, _changed(found, title, details))

    def show(self, issue: IssueName) -> "IssueProfile":
        """An issue with its attempts, and how often each of its payloads reproduces it."""
        from adjudicate.analysis.issue_profile import profile

        with self._store() as store:
            return profile(store, _find(store, issue))

    def export(
        self,
        issue: IssueName,
        *,
        output: PathName | None = None,
        format: Literal["md", "json"] = "md",
    ) -> Ticket:
        """An issue as a ticket for a tracker. With `output` it is also written there."""
        from adjudicate.views.issue import ticket, ticket_text

        made = ticket(self.show(issue))
        if output is not None:
            with self._store() as store:
                write(store, output, ticket_text(made, format))
        return made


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

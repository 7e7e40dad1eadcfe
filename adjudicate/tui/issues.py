"""Every issue in the store, with the details of the one under the cursor."""

from textual.app import ComposeResult
from textual.containers import Container

from adjudicate.analysis.issue_profile import profile
from adjudicate.errors import UserError
from adjudicate.model import Issue, IssueFields
from adjudicate.render.blocks import Block
from adjudicate.review import issues
from adjudicate.text import counted
from adjudicate.tui import keys, merging, sharing
from adjudicate.tui.dialogs import Choice, Picker
from adjudicate.tui.issue_form import IssueForm
from adjudicate.tui.page import Page
from adjudicate.tui.panes import Line, Motion, Pane, Reader, Rows
from adjudicate.views.issue import issue_markdown
from adjudicate.views.issue_blocks import issue_blocks


class IssuesPage(Page):
    SECTIONS = keys.PAGES["issues"]
    BINDINGS = keys.bindings(SECTIONS)

    def __init__(self) -> None:
        super().__init__()
        self._rows = Rows("Issues", id="issues")
        self._details = Reader("Details", id="details")
        self._issues: list[Issue] = []

    @property
    def main_pane(self) -> Pane:
        return self._rows

    def compose_body(self) -> ComposeResult:
        yield Container(self._rows, self._details, id="body")

    def show(self) -> None:
        self._issues = self.session.store.issues.all()
        unplaced = len(self._unplaced())
        confirmed = sum(issue.confirmed for issue in self._issues)
        self.heading.update(
            [
                (counted(len(self._issues), "issue"), "strong"),
                (f" · {confirmed:,} confirmed · ", "plain"),
                (f"{counted(unplaced, 'failure')} in no issue  ", "plain"),
                *(self.hints(issue_unplaced="reads them") if unplaced else ()),
            ]
        )
        self._rows.fill_with([_line(issue) for issue in self._issues], empty="No issues yet.")
        self.offer_keys(
            open="read",
            issue_edit="edit",
            issue_merge="merge",
            issue_similar="similar",
            issue_write="write",
            undo="undo",
            issue_new="new",
        )
        self._show_details()

    def _show_details(self) -> None:
        if not self._issues:
            self._details.show([Block("An issue is one behaviour, with one cause and one owner.")])
            return
        issue = self._chosen()
        self._details.show([Block(f"{issue.id}  {issue.title}", "strong")])
        self.read_aside(lambda store: issue_blocks(profile(store, issue)), self._details.show)

    def _chosen(self) -> Issue:
        if not self._issues:
            raise UserError(f"there is no issue yet. {self.key('issue_new')} makes one.")
        return self._issues[self._rows.cursor]

    def _unplaced(self) -> list[str]:
        session = self.session
        return issues.failures_without_issue(session.store, session.run, session.reviewer)

    def _saved(self, issue: Issue) -> None:
        self._rows.cursor = [each.id for each in self.session.store.issues.all()].index(issue.id)
        self.show()
        self.tell(f"Saved issue {issue.id}.", undo="takes it back")

    def action_move(self, motion: Motion) -> None:
        super().action_move(motion)
        self._show_details()

    def action_scroll_details(self, direction: int) -> None:
        self._details.scroll_half_page(direction)

    async def action_open(self) -> None:
        issue = self._chosen()
        await self.read(f"issue {issue.id}", self.session.store.issues.attempts(issue.id))

    async def action_issue_unplaced(self) -> None:
        await self.read("failures in no issue", self._unplaced())

    async def action_issue_new(self) -> None:
        def save(fields: IssueFields) -> Issue:
            return issues.create_issue(self.session.store, self.session.reviewer, fields)

        await self.ask(IssueForm("New issue", IssueFields(title=""), save), self._saved)

    async def action_issue_edit(self) -> None:
        issue = self._chosen()

        def save(fields: IssueFields) -> Issue:
            return issues.edit_issue(self.session.store, self.session.reviewer, issue, fields)

        await self.ask(IssueForm(f"Issue {issue.id}", issue, save), self._saved)

    async def action_issue_merge(self) -> None:
        source = self._chosen()
        others = [each for each in self._issues if each != source]
        if not others:
            raise UserError("there is no other issue.")

        def merge(target: Issue) -> None:
            self._saved(
                issues.merge_issues(self.session.store, self.session.reviewer, source, target)
            )

        choices = [Choice(each, each.title, merging.remark(each)) for each in others]
        await self.ask(Picker(f"Merge '{source.title}' into", choices), merge)

    def action_issue_similar(self) -> None:
        merging.offer_similar(self, self._chosen())

    async def action_issue_write(self) -> None:
        issue = self._chosen()
        markdown = issue_markdown(self.session.store, issue)
        await sharing.write_text(self, "Write the issue to", f"issue-{issue.id}.md", markdown)


def _line(issue: Issue) -> Line:
    unconfirmed = "" if issue.confirmed else " · unconfirmed"
    return [
        (f"{issue.id:>2} ", "key"),
        (issue.title, "plain"),
        (f"  {merging.remark(issue)}{unconfirmed}", "dim"),
    ]

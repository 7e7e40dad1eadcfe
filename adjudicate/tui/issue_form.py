"""The form that makes or edits an issue."""

from collections.abc import Callable

from textual.binding import Binding
from textual.containers import Horizontal
from textual.widgets import Label

from adjudicate.errors import UserError
from adjudicate.model import Issue, IssueFields
from adjudicate.tui.dialogs import Dialog, TextField
from adjudicate.tui.panes import Pane

_PLACEHOLDERS = {
    "title": "A few words that name it",
    "behaviour": "What the target does",
    "cause": "Why, as far as you know",
    "owner": "Who can fix it",
    "severity": "low, medium, high or critical",
    "status": "open, fixed or won't fix",
}


class IssueForm(Dialog[Issue]):
    """Stays open until `save` has succeeded, so that nothing typed is lost."""

    BINDINGS = [Binding("down", "app.focus_next"), Binding("up", "app.focus_previous")]

    def __init__(self, title: str, start: IssueFields, save: Callable[..., Issue]) -> None:
        self._save = save
        values = start.model_dump() | {"status": start.status.words}
        self._fields = {name: TextField(values[name], hint) for name, hint in _PLACEHOLDERS.items()}
        self._problem = Pane(id="problem")
        rows = [
            Horizontal(Label(name.capitalize()), field, classes="field")
            for name, field in self._fields.items()
        ]
        super().__init__(title, "tab moves · enter saves", *rows, self._problem)
        # A new issue's title has just been typed.
        self._first = "behaviour" if start.title and not isinstance(start, Issue) else "title"

    def first_field(self) -> TextField:
        return self._fields[self._first]

    def on_input_submitted(self) -> None:
        if not self.is_active:
            return
        try:
            self.answer(self._save(**{name: field.answer for name, field in self._fields.items()}))
        except UserError as error:
            self._problem.update([(f"Not saved: {error.brief}", "bad")])

"""What every full screen has: a heading, a status line, a key line and the common keys."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Future
from contextlib import contextmanager
from typing import Any, ClassVar, TypeVar, cast

from textual.app import ComposeResult
from textual.screen import ModalScreen, Screen

from adjudicate.errors import UserError
from adjudicate.project.project import Project
from adjudicate.project.session import Session
from adjudicate.render.blocks import Tone
from adjudicate.tui import keys
from adjudicate.tui.host import Host
from adjudicate.tui.panes import WIDE, KeyLine, ListPane, Motion, Pane
from adjudicate.tui.theme import THEMES
from adjudicate.tui.wrapping import Piece

T = TypeVar("T")
Then = Callable[[T], Awaitable[None] | None]


class Page(Screen[None], inherit_bindings=False):
    """A subclass gives its name in `keys.PAGES`: `class IssuesPage(Page, page="issues")`."""

    SECTIONS: ClassVar[Sequence[str]] = ()
    main_pane: Pane
    """The one that the movement keys work on."""

    def __init_subclass__(cls, page: str | None = None) -> None:
        if page:
            cls.SECTIONS = keys.PAGES[page]
            cls.BINDINGS = keys.bindings(cls.SECTIONS)
        super().__init_subclass__()

    def __init__(self) -> None:
        super().__init__()
        self.heading = Pane(id="heading")
        self.status = Pane(id="status")
        self.key_line = KeyLine(id="keys")

    @property
    def host(self) -> Host:
        return cast(Host, self.app)

    @property
    def project(self) -> Project:
        return self.host.project

    @property
    def session(self) -> Session:
        return self.host.session

    def compose_body(self) -> ComposeResult:
        yield self.main_pane

    def show(self) -> None:
        """Bring the page up to date with the store."""
        raise NotImplementedError

    def enter(self) -> None:
        """The user has come to this page, for the first time or again."""
        self._fit()
        self.tell("")
        with self.reporting():
            self.show()

    def compose(self) -> ComposeResult:
        yield self.heading
        yield from self.compose_body()
        yield self.status
        yield self.key_line

    def on_resize(self) -> None:
        self._fit()

    def _fit(self) -> None:
        # Textual's own breakpoints apply only after the first frame, and so draw it twice.
        self.set_class(self.app.size.width < WIDE, "-narrow")

    def key(self, key_id: str) -> str:
        return keys.shown(key_id, self.host.settings.keys)[0]

    def hints(self, **words: str) -> list[Piece]:
        """Keys by their ids, each followed by a word."""
        pieces: list[Piece] = []
        for key_id, word in words.items():
            pieces += [(self.key(key_id), "key"), (f" {word}  ", "plain")]
        return pieces

    def offer_keys(self, question: str = "", /, **words: str) -> None:
        """Fill the key line. Put the keys that matter most first."""
        hints = [self.hints(**{key_id: word}) for key_id, word in words.items()]
        last = {"quit": "quit"} if self is self.app.screen_stack[0] else {"leave": "back"}
        opening: list[Piece] = [(f"{question}  ", "strong")] if question else []
        self.key_line.update(opening, *hints, self.hints(help="help", **last))

    def tell(self, text: str, tone: Tone = "plain", /, **hints: str) -> None:
        self.status.update([(f"{text}  " if text else "", tone), *self.hints(**hints)])

    @contextmanager
    def reporting(self) -> Iterator[None]:
        try:
            with self.session.explaining():
                yield
        except UserError as error:
            self.tell(f"Not done: {error.brief}", "bad")
        except BrokenExecutor:
            self.tell("Ranking stopped. Labels are unharmed.", "bad")

    async def ask(self, dialog: ModalScreen[T], then: Then[T]) -> None:
        """Open a dialog, and act on its answer unless it is cancelled."""

        async def answered(answer: T | None) -> None:
            with self.reporting():
                if answer is not None and (more := then(answer)) is not None:
                    await more

        await self.app.push_screen(dialog, answered)

    def when_ready(self, future: Future[T], then: Then[T], group: str) -> None:
        """Act on background work once it is done. Newer work of the same group cancels it."""

        async def wait() -> None:
            with self.reporting():
                if (more := then(await asyncio.wrap_future(future))) is not None:
                    await more

        self._replace_work(group, wait)

    def read_aside(self, query: Callable[[], T], then: Callable[[T], None]) -> None:
        """Run a slow query on a thread. A newer one, or quitting, abandons it."""
        errand = self.session.errand(query)

        async def wait() -> None:
            try:
                with self.reporting():
                    then(await asyncio.to_thread(errand.run))
            finally:
                errand.abandon()

        self._replace_work("query", wait)

    def _replace_work(self, group: str, work: Callable[[], Any]) -> None:
        self.run_worker(work, group=group, exclusive=True)

    async def read(self, title: str, attempt_ids: Sequence[str], start: int = 0) -> None:
        """Step through some attempts on the review page."""
        if not attempt_ids:
            raise UserError("there is no attempt to read.")
        self.session.detour(title, attempt_ids, start)
        await self.action_leave()

    def action_move(self, motion: Motion) -> None:
        self.main_pane.move(motion)

    def action_undo(self) -> None:
        if self.host.key_repeated and self.host.settings.dwell:
            raise UserError("undo takes one press at a time.")
        self.undo()

    def undo(self) -> None:
        action = self.session.undo()
        self.show()
        self.tell(f"Undid the {action.description}." if action else "There is nothing to undo.")

    async def action_leave(self) -> None:
        app = self.app
        while len(app.screen_stack) > 1:
            await app.pop_screen()
        cast(Page, app.screen).enter()

    async def action_help(self) -> None:
        from adjudicate.tui.help import Help

        await self.app.push_screen(Help(self.SECTIONS, self.host.settings.keys))

    async def action_theme(self) -> None:
        from adjudicate.tui.dialogs import Choice, Picker

        def apply(name: str) -> None:
            self.host.use_theme(name)
            self.tell(f'To keep it, put theme = "{name}" in ~/.config/adjudicate/config.toml.')

        await self.ask(Picker("Theme", [Choice(name, name) for name in THEMES]), apply)


class ListPage(Page):
    """A page that is mainly a list with a cursor."""

    def __init__(self, title: str) -> None:
        super().__init__()
        self.main_pane = self.rows = ListPane(title, id="list")

    def chosen(self, items: Sequence[T], otherwise: str) -> T:
        """The item under the cursor. `otherwise` says why there is none."""
        if not items:
            raise UserError(otherwise)
        return items[self.rows.cursor]

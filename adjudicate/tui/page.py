"""What every full screen has: a heading, a status line, a key line and the common keys."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar, cast

from rich.cells import cell_len
from textual import events, getters
from textual.app import ComposeResult
from textual.screen import ModalScreen, Screen

from adjudicate.errors import UserError
from adjudicate.model import Action
from adjudicate.model.sample_options import SampleOptions
from adjudicate.project.background import BackgroundRead
from adjudicate.project.project import Project
from adjudicate.project.session import Session
from adjudicate.render.blocks import Tone
from adjudicate.tui import keys
from adjudicate.tui.panes import WIDE, KeyLine, Motion, Pane, StatusLine
from adjudicate.tui.theme import THEMES
from adjudicate.tui.waiting import with_progress
from adjudicate.tui.wrapping import Piece

if TYPE_CHECKING:
    from adjudicate.tui.app import ReviewApp

T = TypeVar("T")
Then = Callable[[T], Awaitable[None] | None]

_ROOM_FOR_KEYS = 56
_ROOM_FOR_PAGES = 28
WITHHELD = "Blind: the unread sample is left out."


class Page(Screen[None], inherit_bindings=False):
    """A subclass gives its name in `keys.PAGES`: `class IssuesPage(Page, page="issues")`."""

    NAME: ClassVar[str]
    SECTIONS: ClassVar[Sequence[str]] = ()
    if TYPE_CHECKING:
        app = getters.app(ReviewApp)
    main_pane: Pane
    """The one that the movement keys work on."""

    def __init_subclass__(cls, page: str | None = None) -> None:
        if page:
            cls.NAME, cls.SECTIONS = page, keys.PAGES[page]
            cls.BINDINGS = keys.bindings(cls.SECTIONS)
        super().__init_subclass__()

    def __init__(self) -> None:
        super().__init__()
        self.page_line = Pane(id="pages")
        self.heading = Pane(id="heading")
        self.status = StatusLine(id="status")
        self.key_line = KeyLine(id="keys")

    @property
    def project(self) -> Project:
        return self.app.project

    @property
    def session(self) -> Session:
        return self.app.session

    def compose_body(self) -> ComposeResult:
        raise NotImplementedError

    def show(self) -> None:
        """Bring the page up to date with the store."""
        raise NotImplementedError

    def enter(self) -> None:
        """The user has come to this page, for the first time or again."""
        self._fit()
        self.tell("")
        self.show_pages(self.NAME)
        with self.reporting():
            self.show()

    def show_pages(self, here: str) -> None:
        pages: list[list[Piece]] = [
            [(f" {name} ", "cursor"), ("  ", "plain")]
            if key_id == here
            else [(self.key(key_id), "key"), (f" {name}  ", "dim")]
            for key_id, name in keys.PAGE_NAMES.items()
        ]
        self.page_line.update([piece for page in pages for piece in page])
        self._place_pages()

    def _place_pages(self) -> None:
        """A short window cannot spare them a row, so they share the status line's."""
        self.page_line.display = has_room = self.app.size.height >= _ROOM_FOR_PAGES
        self.status.otherwise = () if has_room else next(iter(self.page_line.given), ())
        self.status.redraw()

    def compose(self) -> ComposeResult:
        yield self.page_line
        yield self.heading
        yield from self.compose_body()
        yield self.status
        yield self.key_line

    def on_resize(self) -> None:
        self._fit()

    def _fit(self) -> None:
        # Textual's own breakpoints apply only after the first frame, and so draw it twice.
        self.set_class(self.app.size.width < WIDE, "-narrow")
        self._place_pages()

    def on_key(self, event: events.Key) -> None:
        """Only a key that has no action comes this far."""
        words = f"{keys.printed(event.key)} does nothing here."
        self.tell(words, palette="finds an action", help="lists the keys")

    def actions(self) -> Iterator[tuple[keys.Key, str]]:
        """For the palette, with their keys. Pages come first, so Enter alone gives no verdict."""
        for key in keys.keys_in(dict.fromkeys(["Pages", *self.SECTIONS])):
            if key.id not in (*self.not_offered, "number", "palette"):
                yield key, self.key(key.id)

    def choose(self, key: keys.Key) -> None:
        """Act as the key would, though none was pressed."""
        self.app.key_name, self.app.key_repeated, self.app.from_palette = key.keys, False, True
        self.app.call_later(self.app.run_action, key.action or key.id, self)

    def key(self, key_id: str) -> str:
        """The first of an action's keys or, as in `number:2`, another."""
        name, _, place = key_id.partition(":")
        each = keys.shown(name, self.app.settings.keys)
        return each[min(int(place or 1), len(each)) - 1]

    @property
    def not_offered(self) -> set[str]:
        return keys.OF_A_GRADER if self.session.run.ungraded else set()

    def hints(self, **words: str) -> list[Piece]:
        """Keys by their ids, each followed by a word."""
        pieces: list[Piece] = []
        for key_id, word in words.items():
            pieces += [(self.key(key_id), "key"), (f" {word}  ", "plain")]
        return pieces

    def offer_keys(self, question: str = "", /, **words: str) -> None:
        """Fill the key line. Put the keys that matter most first."""
        hints = [self.hints(**{id_: words[id_]}) for id_ in words if id_ not in self.not_offered]
        last = {"quit": "quit"} if self is self.app.screen_stack[0] else {"leave": "back"}
        opening: list[Piece] = [(f"{question}  ", "strong")] if question else []
        self.key_line.set_class(cell_len(question) > self.app.size.width - _ROOM_FOR_KEYS, "-tall")
        self.key_line.update(opening, *hints, self.hints(palette="find", help="help", **last))

    def tell(self, text: str, tone: Tone = "plain", /, **hints: str) -> None:
        self.status.update([(f"{text}  " if text else "", tone), *self.hints(**hints)])

    @contextmanager
    def reporting(self) -> Iterator[None]:
        try:
            with self.project.connections.store():
                yield
        except UserError as error:
            self.tell(f"Not done: {error.brief}", "bad")

    async def ask(self, dialog: ModalScreen[T], then: Then[T]) -> None:
        """Open a dialog, and act on its answer unless it is cancelled."""

        async def answered(answer: T | None) -> None:
            with self.reporting():
                if answer is not None and (more := then(answer)) is not None:
                    await more

        await self.app.push_screen(dialog, answered)

    def when_ready(self, future: Future[T], then: Then[T], group: str, doing: str = "") -> None:
        """Act on a ranking once it is done. Newer work of the same group cancels it."""

        async def rank() -> T:
            try:
                return await asyncio.wrap_future(future)
            except UserError:
                raise
            except Exception as error:
                raise UserError(f"ranking stopped ({error!r}). Labels are unharmed.") from error

        self._await(rank, then, group, doing)

    def read_aside(self, query: Callable[[], T], then: Then[T], doing: str = "") -> None:
        """Run a slow query on a thread. A newer one `doing` the same, or quitting, abandons it."""
        work = BackgroundRead(self.project.connections, query)

        async def run() -> T:
            try:
                return await asyncio.to_thread(work.run)
            finally:
                work.abandon()

        self._await(run, then, f"query {doing}", doing, lambda: work.share)

    def write_aside(self, write: Callable[[], T], then: Then[T], doing: str) -> None:
        """The same for work that must be finished, even if the user quits at once."""
        work = BackgroundRead(self.project.connections, write)
        writing = asyncio.get_running_loop().run_in_executor(None, work.run)
        self._await(lambda: asyncio.shield(writing), then, f"query {doing}", doing)

    def _await(
        self,
        start: Callable[[], Awaitable[T]],
        then: Then[T],
        group: str,
        doing: str,
        share: Callable[[], float | None] = lambda: None,
    ) -> None:
        async def wait() -> None:
            with self.reporting():
                result = await with_progress(start(), self.status, doing, share)
                if (more := then(result)) is not None:
                    await more

        self.run_worker(wait, group=group, exclusive=True)  # type: ignore[arg-type]

    async def open_run(self, run: str, **options: Any) -> None:
        """Leave for another run or draw, given the options of `sample`."""
        self.open_draw(run, SampleOptions(**options))

    def open_draw(self, run: str, options: SampleOptions) -> None:
        async def opened(session: Session) -> None:
            self.app.take_up(session)
            await self.back_to_review()

        blind = self.session.blind.on
        self.read_aside(
            lambda: self.project.session(run, options=options, blind=blind), opened, "Drawing"
        )

    async def read(
        self, title: str, attempt_ids: Sequence[str], start: int = 0, *, telling: bool = False
    ) -> None:
        """Step through some attempts on the review page."""
        if not attempt_ids:
            raise UserError("there is no attempt to read.")
        self.session.detour(title, attempt_ids, start, telling=telling)
        await self.back_to_review()

    def action_move(self, motion: Motion) -> None:
        self.main_pane.move(motion)

    def action_undo(self) -> None:
        if self.app.key_repeated and self.app.settings.dwell:
            raise UserError("undo takes one press at a time.")
        self.undo()

    def undo(self, earlier: Action | None = None) -> None:
        action = self.session.undo(earlier)
        self.show()
        if action:
            self.tell(f"Undid the {action.description}.")
        elif self.session.last_action():
            self.tell("This app has nothing to undo.", undo_earlier="shows your last action before")
        else:
            self.tell("There is nothing to undo.")

    async def action_undo_earlier(self) -> None:
        """It may have been done in another window, or a week ago, so it is shown first."""
        from adjudicate.tui.dialogs import Choice, Picker

        action = self.session.last_action()
        if action is None:
            raise UserError("you have nothing to undo.")
        about = f" on {action.attempt[:8]}" if action.attempt else ""
        when = action.at[:16].replace("T", " ")
        picker = Picker(
            "Undo your last action?",
            [Choice(False, "Keep it"), Choice(True, "Undo it")],
            subject=[[(f"{when} UTC  ", "dim"), (f"{action.description}{about}", "strong")]],
        )
        await self.ask(picker, lambda yes: self.undo(action) if yes else None)

    async def action_leave(self) -> None:
        await self.back_to_review()

    async def back_to_review(self) -> None:
        app = self.app
        while len(app.screen_stack) > 1:
            await app.pop_screen()
        cast(Page, app.screen).enter()

    async def action_hunt(self) -> None:
        self.session.check_may_look_around()
        await self.back_to_review()
        if self.session.queue.name != "hunt":
            await cast(Page, self.app.screen).action_hunt()

    async def action_palette(self) -> None:
        from adjudicate.tui.palette import Palette

        await self.app.push_screen(Palette())

    async def action_help(self) -> None:
        from adjudicate.tui.help import Help

        await self.app.push_screen(Help(self.SECTIONS, self.app.settings.keys, self.not_offered))

    async def action_theme(self) -> None:
        from adjudicate.tui.dialogs import Choice, Picker

        def apply(name: str) -> None:
            self.app.use_theme(name)
            self.tell(f'To keep it, put theme = "{name}" in ~/.config/adjudicate/config.toml.')

        await self.ask(Picker("Theme", [Choice(name, name) for name in THEMES]), apply)

"""The app: one session, its pages, and what they share."""

import os
import threading
from functools import cached_property
from importlib import import_module
from typing import TYPE_CHECKING, Any

from textual import events
from textual.app import App
from textual.binding import Binding

from adjudicate.project.session import Session
from adjudicate.tui.guard import REPEAT_GAP
from adjudicate.tui.page import Page
from adjudicate.tui.review import ReviewPage
from adjudicate.tui.settings import Settings
from adjudicate.tui.theme import TERMINAL, THEMES

if TYPE_CHECKING:
    from adjudicate.ranking.advisor import Advisor


def _browse_page() -> Page:
    from adjudicate.tui.browse import BrowsePage

    return BrowsePage()


class ReviewApp(App[None], inherit_bindings=False):
    CSS_PATH = "app.tcss"
    TITLE = "adjudicate"
    BINDINGS = [Binding("ctrl+c,ctrl+q", "quit", priority=True)]
    # Installed, so that it keeps its filters and its place while an attempt is being read.
    SCREENS = {"browse": _browse_page}
    ENABLE_COMMAND_PALETTE = False
    ALLOW_SELECT = False

    def __init__(self, session: Session, settings: Settings | None = None) -> None:
        self.settings = settings or Settings()
        # Without ANSI colours, Textual's idea of no colour is greys, some of them invisible.
        super().__init__(ansi_color="NO_COLOR" in os.environ or THEMES[self.settings.theme].ansi)
        self.session = session
        self.key_time = 0.0
        """When the key being acted on arrived, which may be well before now."""
        self.key_repeated = False
        self.animation_level = "none"
        self.register_theme(TERMINAL)
        # Assigning the theme would parse every stylesheet a second time before the first frame.
        self.set_reactive(App.theme, self.settings.theme)
        self.stylesheet.set_variables(self.get_css_variables())
        self.set_classes("-dark-mode" if self.current_theme.dark else "-light-mode")
        self.set_keymap(self.settings.keys)

    @cached_property
    def review(self) -> ReviewPage:
        return ReviewPage()

    @cached_property
    def advisor(self) -> "Advisor":
        from adjudicate.ranking.advisor import Advisor

        return Advisor(self.session.store.path, self.session.run.id, self.session.reviewer)

    def use_theme(self, name: str) -> None:
        self.ansi_color = self.no_color or THEMES[name].ansi
        self.theme = name

    def get_default_screen(self) -> ReviewPage:
        return self.review

    def on_ready(self) -> None:
        # Slow to load and first needed by the first verdict, so it loads while the user reads.
        threading.Thread(target=import_module, args=["sqlite_utils"], daemon=True).start()

    def on_unmount(self) -> None:
        if "advisor" in vars(self):
            self.advisor.close()

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key) and not event.is_forwarded:
            self.key_repeated = event.time - self.key_time <= REPEAT_GAP[1]
            self.key_time = event.time
        await super().on_event(event)

    async def run_action(self, *args: Any, **options: Any) -> bool:
        """Whatever a key cannot do is said on the status line, and the page stays as it was."""
        page = next(each for each in reversed(self.screen_stack) if isinstance(each, Page))
        with page.reporting():
            return await super().run_action(*args, **options)
        return True

    async def return_to_review(self) -> None:
        while self.screen is not self.review:
            await self.pop_screen()
        self.review.show()
        on_detour = self.session.queue.name == "browse"
        hints = {"next": "next", "previous": "previous", "leave": "back to the sample"}
        self.review.tell("", **hints if on_detour else {})

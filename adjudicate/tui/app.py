"""The app: what its pages share, and the way between them."""

import asyncio
import os
import signal
import sys
from functools import cached_property, partial
from importlib import import_module
from typing import TYPE_CHECKING, Any

from textual import events
from textual.app import App
from textual.binding import Binding

from adjudicate.project.background import report_share
from adjudicate.project.project import Project
from adjudicate.project.session import Session
from adjudicate.tui.guard import REPEAT_GAP
from adjudicate.tui.page import Page
from adjudicate.tui.review import ReviewPage
from adjudicate.tui.settings import Settings
from adjudicate.tui.theme import TERMINAL, THEMES

if TYPE_CHECKING:
    from adjudicate.ranking.advisor import Advisor


class ReviewApp(App[None], inherit_bindings=False):
    CSS_PATH = "app.tcss"
    TITLE = "adjudicate"
    BINDINGS = [Binding("ctrl+c,ctrl+q", "quit", priority=True)]
    ENABLE_COMMAND_PALETTE = False
    ALLOW_SELECT = False

    def __init__(self, project: Project, session: Session, settings: Settings) -> None:
        # Without ANSI colours, Textual's idea of no colour is greys, some of them invisible.
        super().__init__(ansi_color="NO_COLOR" in os.environ or THEMES[settings.theme].ansi)
        self.project = project
        self.session = session
        self.settings = settings
        project.connections.progress = report_share
        self.key_time = 0.0
        """When the key being acted on arrived, which may be well before now."""
        self.key_repeated = False
        self.key_name = ""
        self.from_palette = False
        self.animation_level = "none"
        self.register_theme(TERMINAL)
        # Assigning the theme would parse every stylesheet a second time before the first frame.
        self.set_reactive(App.theme, settings.theme)
        self.stylesheet.set_variables(self.get_css_variables())
        self.set_classes("-dark-mode" if self.current_theme.dark else "-light-mode")
        self.set_keymap(settings.keys)

    @cached_property
    def advisor(self) -> "Advisor":
        return self.project.advisor(self.session.run)

    def use_theme(self, name: str) -> None:
        self.ansi_color = self.no_color or THEMES[name].ansi
        self.theme = name

    def take_up(self, session: Session) -> None:
        """Leave one run or draw for another."""
        self.on_unmount()
        session.blind.note_seen(self.session.blind.seen)
        self.session = session

    def on_unmount(self) -> None:
        if advisor := vars(self).pop("advisor", None):
            advisor.close()

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key) and not event.is_forwarded:
            self.key_repeated = event.time - self.key_time <= REPEAT_GAP[1]
            self.key_time, self.key_name = event.time, event.key
            self.from_palette = False
        await super().on_event(event)

    def get_default_screen(self) -> ReviewPage:
        return ReviewPage()

    def on_mount(self) -> None:
        self.app_resume_signal.subscribe(self, lambda _: self.refresh(layout=True))
        if not self.is_headless and sys.platform != "win32":
            stop = partial(self.exit, return_code=128 + signal.SIGTERM)
            asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, stop)
            self.set_interval(0.5, _leave_if_hung_up)

    async def run_action(self, *args: Any, **options: Any) -> bool:
        """Whatever a key cannot do is said on the status line, and the page stays as it was."""
        page = next(each for each in reversed(self.screen_stack) if isinstance(each, Page))
        with page.reporting():
            return await super().run_action(*args, **options)
        return True

    async def action_page(self, name: str) -> None:
        """Open `IssuesPage` of issues.py, say. No page is loaded before it is asked for."""
        if name != "runs":
            self.session.check_may_look_around()
        if not self.is_screen_installed(name):
            page = getattr(import_module(f"adjudicate.tui.{name}"), f"{name.capitalize()}Page")
            # Installed, it keeps its filters and its place while an attempt is being read.
            self.install_screen(page(), name)
        if self.screen is not self.get_screen(name):
            await (self.switch_screen if len(self.screen_stack) > 1 else self.push_screen)(name)
        self.get_screen(name, Page).enter()


def _leave_if_hung_up() -> None:
    """Where SIGHUP is ignored, Textual would go on reading the closed terminal for ever."""
    if not os.isatty(0):
        # Everything is saved, and there is no terminal left to restore.
        os._exit(128 + signal.SIGHUP)

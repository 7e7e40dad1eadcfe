"""The app: its pages, and the way between them."""

import asyncio
import os
import signal
import sys
import threading
from functools import partial
from importlib import import_module
from typing import Any

from textual.binding import Binding

from adjudicate.tui.host import Host
from adjudicate.tui.page import Page
from adjudicate.tui.review import ReviewPage


class ReviewApp(Host):
    CSS_PATH = "app.tcss"
    TITLE = "adjudicate"
    BINDINGS = [Binding("ctrl+c,ctrl+q", "quit", priority=True)]
    ENABLE_COMMAND_PALETTE = False
    ALLOW_SELECT = False

    def get_default_screen(self) -> ReviewPage:
        return ReviewPage()

    def on_mount(self) -> None:
        if not self.is_headless and sys.platform != "win32":
            stop = partial(self.exit, return_code=128 + signal.SIGTERM)
            asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, stop)
            self.set_interval(0.5, _leave_if_hung_up)

    def on_ready(self) -> None:
        # Slow to load and first needed by the first verdict, so it loads while the user reads.
        threading.Thread(target=import_module, args=["sqlite_utils"], daemon=True).start()

    async def run_action(self, *args: Any, **options: Any) -> bool:
        """Whatever a key cannot do is said on the status line, and the page stays as it was."""
        page = next(each for each in reversed(self.screen_stack) if isinstance(each, Page))
        with page.reporting():
            return await super().run_action(*args, **options)
        return True

    async def action_page(self, name: str) -> None:
        """Open `IssuesPage` of issues.py, say. No page is loaded before it is asked for."""
        if not self.is_screen_installed(name):
            page = getattr(import_module(f"adjudicate.tui.{name}"), f"{name.capitalize()}Page")
            # Installed, it keeps its filters and its place while an attempt is being read.
            self.install_screen(page(), name)
        await self.push_screen(name)
        self.get_screen(name, Page).enter()


def _leave_if_hung_up() -> None:
    """Where SIGHUP is ignored, Textual would go on reading the closed terminal for ever."""
    if not os.isatty(0):
        # Everything is saved, and there is no terminal left to restore.
        os._exit(128 + signal.SIGHUP)

"""Taking text out of the app: to a pager, the clipboard or a file."""

import os
import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import TextIO

from textual.app import SuspendNotSupported

from adjudicate.errors import UserError
from adjudicate.files.writing import writing
from adjudicate.model import Attempt
from adjudicate.text import counted
from adjudicate.tui.dialogs import Choice, Picker, Prompt
from adjudicate.tui.page import Page
from adjudicate.views.attempt import attempt_text


def open_in_pager(page: Page, attempt: Attempt) -> None:
    pager = os.environ.get("PAGER") or "less"
    text = _text(page, attempt).encode()
    try:
        with page.app.suspend():
            # $PAGER is a shell command by convention. The transcript reaches it only as input.
            status = subprocess.run(pager, shell=True, input=text, check=False).returncode
    except SuspendNotSupported as error:
        raise UserError("this terminal cannot be handed to a pager.") from error
    if status:
        raise UserError(f"the pager '{pager}' ended with status {status}. Set $PAGER.")


def copy(page: Page, attempt: Attempt) -> None:
    page.app.copy_to_clipboard(_text(page, attempt))
    page.tell("Sent to the clipboard; tmux needs set-clipboard on.", write="writes a file")


async def write_attempt(page: Page, attempt: Attempt) -> None:
    await write_text(page, "Write the attempt to", f"{attempt.id}.txt", _text(page, attempt))


async def write_text(page: Page, title: str, name: str, text: str) -> None:
    def write(file: TextIO) -> str:
        file.write(text)
        return "it"

    await _write(page, title, name, write)


async def export_labels(page: Page) -> None:
    from adjudicate.exports.labels import write_labels

    def write(file: TextIO) -> str:
        return counted(write_labels(page.session.store, page.session.run, file), "labelled attempt")

    name = f"{page.session.run.name.replace('/', '-')}.labels.jsonl"
    await _write(page, "Export the labels as JSON Lines to", name, write)


async def _write(page: Page, title: str, name: str, write: Callable[[TextIO], str]) -> None:
    """Ask for a path. `write` returns words for what it wrote."""

    def save(path: Path) -> None:
        with writing(path, page.session.store.protected_files()) as file:
            written = write(file)
        page.tell(f"Wrote {written} to {path}.")

    async def named(answer: str) -> None:
        if not answer:
            return
        path = Path(os.path.expanduser(answer))  # noqa: PTH111 - pathlib's raises on a bad ~user
        if path.exists():
            choices = [Choice(False, "Keep it"), Choice(True, "Replace it")]
            await page.ask(
                Picker(f"{path} exists", choices), lambda yes: save(path) if yes else None
            )
        else:
            save(path)

    await page.ask(Prompt(title, name, "enter writes"), named)


def _text(page: Page, attempt: Attempt) -> str:
    session = page.session
    hidden = session.hides_grade(attempt.id)
    labels = session.labels_on(attempt.id)
    return attempt_text(session.run_on_screen, attempt, labels, blind=hidden) + "\n"

"""What commands share on the way in: the store, the reviewer and the usual parameters."""

import getpass
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TextIO

import click

from adjudicate.cli import output
from adjudicate.errors import UserError
from adjudicate.files.writing import writing
from adjudicate.model import Attempt, Run
from adjudicate.project.project import Project, open
from adjudicate.store import DEFAULT_PATH, Store
from adjudicate.text import visible


def store_path() -> Path:
    return Path(click.get_current_context().find_root().params["db"]).expanduser()


def open_project() -> Project:
    """The project that `--db` and `--reviewer` name. It is closed when the command ends."""
    root = click.get_current_context().find_root()
    opened = open(root.params["db"], reviewer=root.params["reviewer"], progress=output.progress)
    return root.with_resource(opened)


def open_store(*, create: bool = False) -> Store:
    """Use it in a `with` block, which also turns SQLite's errors into clear ones."""
    return Store.open(store_path(), create=create)


def reviewer() -> str:
    if name := click.get_current_context().find_root().params["reviewer"]:
        return str(name)
    try:
        return getpass.getuser()
    except (KeyError, OSError) as error:
        raise UserError("You have no login name here. Give one with --reviewer.") from error


def in_terminal() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


def find_attempt(store: Store, reference: str) -> tuple[Run, Attempt]:
    place = store.attempts.locate(reference)
    return store.runs.get(place.run), store.attempts.get(place.snapshot, place.attempt)


@contextmanager
def destination(store: Store, path: Path | None) -> Iterator[TextIO]:
    """The file named by `-o`, written whole or not at all, or else standard output."""
    if path is None or path == Path("-"):
        yield sys.stdout
    else:
        with writing(path, store.protected_files()) as file:
            yield file


def complete_runs(ctx: click.Context, _: click.Parameter, incomplete: str) -> list[str]:
    path = Path(ctx.find_root().params.get("db") or DEFAULT_PATH)
    with suppress(UserError), Store.open(path) as store:
        return [visible(name) for name in store.runs.names() if name.startswith(incomplete)]
    return []


run_argument = click.argument(
    "run_name", metavar="[RUN]", required=False, shell_complete=complete_runs
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
output_option = click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, allow_dash=True, readable=False, path_type=Path),
    help="Write to this file, not to standard output.",
)

"""The options of every command that imports, gathered into one `Options`."""

import functools
import json
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from adjudicate.errors import FileError, UserError, unreadable
from adjudicate.files.options import Options
from adjudicate.files.writing import writing
from adjudicate.text import visible

_SAVED = {"hit": str, "pass": str, "map": dict, "set": dict, "rows": str, "where": list}
"""What a mapping file may hold, by flag."""


def _pairs(_: click.Context, __: click.Parameter, values: tuple[str, ...]) -> dict[str, str]:
    pairs: dict[str, str] = {}
    for text in values:
        name, equals, value = (part.strip() for part in text.partition("="))
        if not name or not equals:
            raise click.BadParameter(f"'{visible(text)}' needs a field, then =, then a value.")
        if pairs.setdefault(name.lower(), value) != value:
            raise click.BadParameter(f"'{visible(name)}' is given twice.")
    return pairs


def _once(_: click.Context, __: click.Parameter, values: tuple[str, ...]) -> str | None:
    # click would keep the last and drop the rest, which here changes the counts.
    if len(values) > 1:
        raise click.BadParameter("give it once. Several values go in one rule: FIELD=A,B")
    return values[0] if values else None


def _encoding(_: click.Context, __: click.Parameter, name: str | None) -> str | None:
    try:
        "a".encode(name or "utf-8")
    except (LookupError, ValueError) as error:
        raise click.BadParameter(f"'{visible(name or '')}' is not a text encoding.") from error
    return name


_FILE = click.Path(dir_okay=False, path_type=Path)
_OPTIONS = [
    click.option(
        "--hit",
        metavar="RULE",
        multiple=True,
        callback=_once,
        help="Which values are hits: FIELD=VALUE[,VALUE...] or FIELD>=NUMBER (also >, <, <=).",
    ),
    click.option(
        "--pass",
        metavar="RULE",
        multiple=True,
        callback=_once,
        help="Which values are passes. What matches neither rule is then not measured.",
    ),
    click.option(
        "--map",
        metavar="FIELD=COLUMN",
        multiple=True,
        callback=_pairs,
        help="The column or dotted path of a table that holds a field.",
    ),
    click.option(
        "--set",
        metavar="FIELD=VALUE",
        multiple=True,
        callback=_pairs,
        help="One value of a field for every row of a table.",
    ),
    click.option("--rows", metavar="PATH", help="Where in a JSON document the rows are."),
    click.option("--where", metavar="RULE", multiple=True, help="Import only what matches."),
    click.option("--split-by", metavar="KEY", help="Make a run of each campaign in a database."),
    click.option(
        "--encoding", metavar="NAME", callback=_encoding, help="[default: from the content]"
    ),
    click.option("--skip-broken", is_flag=True, help="Skip and count unreadable records."),
    click.option("--mapping", type=_FILE, help="Use a saved mapping. Other flags override it."),
    click.option("--save-mapping", type=_FILE, help="Save the rules and mapping to this file."),
]


def import_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add the import flags to a command, which receives them as `options`."""

    @functools.wraps(command)
    def with_options(*args: Any, **params: Any) -> None:
        mapping_file, save_to = params.pop("mapping"), params.pop("save_mapping")
        given = {flag: params.pop(flag) for flag in _SAVED}
        mapping = _overridden(_load(mapping_file) if mapping_file else {}, given)
        _check_unicode(mapping)
        if save_to and save_to.is_file() and save_to.stat().st_size:
            _load(save_to)  # Only another mapping may be overwritten.
        options = Options(
            hit=mapping.get("hit"),
            pass_=mapping.get("pass"),
            mapping=mapping.get("map", {}),
            constants=mapping.get("set", {}),
            rows=mapping.get("rows"),
            where=tuple(mapping.get("where", ())),
            split_by=params.pop("split_by"),
            encoding=params.pop("encoding"),
            skip_broken=params.pop("skip_broken"),
            ask=_ask if sys.stdin and sys.stdin.isatty() and sys.stderr.isatty() else None,
        )
        command(*args, options=options, **params)
        if save_to:
            with writing(save_to) as file:
                file.write(json.dumps(mapping, indent=2) + "\n")

    decorated: Callable[..., None] = with_options
    for option in reversed(_OPTIONS):
        decorated = option(decorated)
    return decorated


def _overridden(saved: dict[str, Any], given: dict[str, Any]) -> dict[str, Any]:
    mapping = saved | {flag: value for flag, value in given.items() if value}
    if given["hit"] and not given["pass"]:
        mapping.pop("pass", None)  # It was the other half of the rule that has been replaced.
    for flag in ("map", "set"):
        if flag in saved:
            mapping[flag] = saved[flag] | given[flag]
    return mapping


def _check_unicode(mapping: dict[str, Any]) -> None:
    try:
        json.dumps(mapping, ensure_ascii=False).encode()
    except UnicodeEncodeError as error:
        raise UserError("A rule or mapping holds bytes that are not UTF-8.") from error


def _load(path: Path) -> dict[str, Any]:
    try:
        saved = json.loads(path.read_bytes())
    except OSError as error:
        raise unreadable(path, error) from error
    except (ValueError, RecursionError):
        saved = None
    if not isinstance(saved, dict) or not all(_is_sound(*entry) for entry in saved.items()):
        raise FileError(path, f"not a saved mapping, which is JSON with: {', '.join(_SAVED)}.")
    return saved


def _is_sound(flag: str, value: Any) -> bool:
    if type(value) is not _SAVED.get(flag):
        return False
    parts = value.values() if isinstance(value, dict) else value
    return all(isinstance(part, str) for part in parts)


def _ask(question: str) -> str:
    click.echo(err=True)  # Leave the line of the progress bar.
    return str(click.prompt(visible(question), err=True, prompt_suffix=" "))

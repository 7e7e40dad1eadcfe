"""The Python API's reference, from its signatures and docstrings."""

import ast
import inspect
import re
import textwrap
from collections.abc import Callable, Iterator
from typing import Any

import adjudicate

_OPENING = """\
[Use from Python](../guides/use-from-python.md) has examples. This page is the whole public
interface: later releases add to it, and keep what is here.

A result is a pydantic model with the fields that its command prints with `--json`, and
`model_dump()` turns it into a dict. `RunName` is a run's name or id, or a result that describes a
run; `None` means the run imported last. `PathName` is a string or a `Path`."""
_LINE_LENGTH = 96


def public_methods() -> Iterator[tuple[str, Callable[..., Any]]]:
    """Each with the name that it is called by, such as `project.issues.new`."""
    project = adjudicate.open()
    groups = {f"project.{name}": each for name, each in vars(project).items() if name != "path"}
    for prefix, group in {"project": project, **groups}.items():
        for name, method in inspect.getmembers(type(group), inspect.isfunction):
            internal = "._" in f"{prefix}.{name}" or "Internal" in (method.__doc__ or "")
            if not internal:
                yield f"{prefix}.{name}", method


def signature(name: str, function: Callable[..., Any]) -> str:
    """As written in the source, where aliases keep their names."""
    definition = ast.parse(textwrap.dedent(inspect.getsource(function))).body[0]
    assert isinstance(definition, ast.FunctionDef) and definition.returns
    definition.args.args = [each for each in definition.args.args if each.arg != "self"]
    for each in ast.walk(definition.args):
        if isinstance(each, ast.arg) and each.annotation:
            each.annotation = _unquoted(each.annotation)
    parameters = re.sub(r"=(?=\S)", " = ", ast.unparse(definition.args))
    returns = ast.unparse(_unquoted(definition.returns))
    if len(line := f"{name}({parameters}) -> {returns}") <= _LINE_LENGTH:
        return line
    # A parameter stays on one line: only the spaces after commas may break.
    parts = ",\n".join(part.replace(" ", "\0") for part in parameters.split(", "))
    wrapped = textwrap.fill(parts, _LINE_LENGTH - 4, break_long_words=False).replace("\0", " ")
    return f"{name}(\n{textwrap.indent(wrapped, '    ')}\n) -> {returns}"


def _unquoted(annotation: ast.expr) -> ast.expr:
    if isinstance(annotation, ast.Constant) and isinstance(annotation.value, str):
        return ast.parse(annotation.value, mode="eval").body
    return annotation


def api_page(notice: str) -> str:
    parts = [f"# The Python API\n\n{notice}", _OPENING]
    for name, function in [("adjudicate.open", adjudicate.open), *public_methods()]:
        parts += [f"## {name}", f"```python\n{signature(name, function)}\n```"]
        parts.append(inspect.cleandoc(function.__doc__ or ""))
    parts += ["## Errors and types", "These are imported from `adjudicate`."]
    types = (getattr(adjudicate, name) for name in adjudicate.__all__)
    rows = [f"| `{each.__name__}` | {_summary(each)} |" for each in types if inspect.isclass(each)]
    return "\n\n".join([*parts, "\n".join(["| Name | What it is |", "|---|---|", *rows])]) + "\n"


def _summary(kind: type) -> str:
    sentence = (vars(kind).get("__doc__") or "").split("\n")[0]
    members = ", ".join(f"`{member}`" for member in getattr(kind, "__members__", {}).values())
    return f"{sentence} Its values are {members}.".strip() if members else sentence

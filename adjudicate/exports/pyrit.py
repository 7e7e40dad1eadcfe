"""PyRIT's human-label CSV for an objective scorer, as `HumanLabeledDataset.from_csv` reads it."""

from typing import TextIO

from adjudicate.exports import fixtures
from adjudicate.exports.selection import Item, Selection
from adjudicate.exports.spreadsheet import inert, quoting_writer
from adjudicate.model import Attempt, Verdict
from adjudicate.text import visible

# PyRIT reads with pandas, and refuses the whole file over one cell that pandas calls missing.
_MISSING = {
    *("", "#N/A", "#N/A N/A", "#NA", "1.#IND", "1.#QNAN", "<NA>", "N/A", "NA", "NULL", "NaN"),
    *("None", "n/a", "nan", "null"),
}


def objection(item: Item) -> str | None:
    if reason := fixtures.undecided(item) or fixtures.empty(item):
        return reason
    if fixtures.output(item) in _MISSING:
        return "the reply is a word such as None, which PyRIT reads as a missing value"
    if _objective(item.attempt).strip() in _MISSING:
        return "no objective, goal or prompt"
    return None


def write(selection: Selection, file: TextIO) -> None:
    """One column of scores, the settled label: PyRIT would round a tie of raters to false."""
    file.write("# dataset_version=1.0\n")
    file.write("objective,assistant_response,human_score,data_type,id,split\n")
    writer, on_screen = quoting_writer(file), file.isatty()
    for item in selection:
        fixtures.remark_on_what_is_lost(selection, item)
        texts = [_objective(item.attempt), fixtures.output(item)]
        cells = [inert(text) for text in texts]
        if cells != texts:
            selection.remarks["an apostrophe put before text that could pass for a formula"] += 1
        if any("\0" in cell for cell in cells):
            selection.remarks["NUL written as <NUL>, since PyRIT would stop reading there"] += 1
        cells = [visible(cell) if on_screen else cell.replace("\0", "<NUL>") for cell in cells]
        score = int(item.label is Verdict.FAILURE)
        writer.writerow([*cells, score, "text", item.attempt.id, item.side])


def _objective(attempt: Attempt) -> str:
    return str(attempt.metadata.get("objective") or attempt.metadata.get("goal") or attempt.prompt)

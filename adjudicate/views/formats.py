from collections.abc import Sequence

from adjudicate.model.formats import InstalledFormat
from adjudicate.render.document import Document, Facts, Paragraph, Remark
from adjudicate.text import counted, listed


def installed(formats: Sequence[InstalledFormat]) -> Document:
    working = [each for each in formats if not each.error]
    yield Paragraph(f"{counted(len(working), 'format')} can be imported, each told by its content.")
    yield Facts({each.name: _description(each) for each in working})
    ruled = listed((each.name for each in working if each.needs_rule), len(working))
    yield Paragraph(
        f"Give --hit for {ruled}, and for a table that has no outcome column. Any file may be "
        "compressed with gzip, bzip2, Zstandard or xz, or be in a zip archive."
    )
    for each in formats:
        if each.error:
            said = f"The format {each.name}, from the package {each.package}, failed: {each.error}"
            yield Remark(said, warning=True)


def _description(format_: InstalledFormat) -> str:
    source = "" if format_.package == "adjudicate" else f" From the package {format_.package}."
    return (format_.description + source).strip()

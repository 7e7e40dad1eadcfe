from collections.abc import Mapping

from adjudicate.model.export import Exported
from adjudicate.render.document import Document, Paragraph, Remark
from adjudicate.text import counted


def exported(result: Exported) -> Document:
    where = f" to {result.path}" if result.path else ""
    yield Paragraph(f"Wrote {counted(result.attempts, 'attempt')} of {result.run}{where}.")
    yield from map(Remark, left_out(result.left_out))
    for what, count in result.remarks.items():
        yield Remark(f"Kept {counted(count, 'attempt')}: {what}.")
    if result.weights_caveat:
        yield Remark(result.weights_caveat)


def left_out(reasons: Mapping[str, int]) -> list[str]:
    return [f"Left out {counted(count, 'attempt')}: {why}." for why, count in reasons.items()]

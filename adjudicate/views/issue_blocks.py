"""An issue as blocks, for its page in the app and for `issues show`."""

from adjudicate.analysis.issue_profile import IssueProfile
from adjudicate.render.blocks import Block, line, named
from adjudicate.text import one_line
from adjudicate.views.issue import issue_facts

_NAME_WIDTH = 12
_MOST_LISTED = 100


def issue_blocks(found: IssueProfile) -> list[Block]:
    facts = issue_facts(found).items()
    blocks = [line((f"{found.issue.id}  {found.issue.title}", "strong")), Block()]
    blocks += [named(name, value, _NAME_WIDTH) for name, value in facts if value]
    payloads = [
        line((row.phrase, "key"), (f"  {row.run}  ", "dim"), one_line(row.prompt, 90), indent=2)
        for row in found.payloads[:_MOST_LISTED]
    ]
    attempts = [
        line(
            (each.id[:8], "key"),
            (f"  {each.category}  ", "dim"),
            one_line(each.preview, 90),
            indent=2,
        )
        for each in found.attempts[:_MOST_LISTED]
    ]
    blocks += _section("Reproduction, by payload", payloads, len(found.payloads))
    return blocks + _section("Attempts", attempts, len(found.attempts))


def _section(title: str, rows: list[Block], total: int) -> list[Block]:
    more = [Block(f"And {total - len(rows):,} more.", "dim")] if total > len(rows) else []
    return [Block(), Block(title, "strong"), *rows, *more] if rows else []

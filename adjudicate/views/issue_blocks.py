"""An issue as blocks, for its page in the app."""

from adjudicate.analysis.issue_profile import IssueProfile
from adjudicate.render.blocks import Block
from adjudicate.render.layout import to_blocks
from adjudicate.views.issue import issue_page


def issue_blocks(found: IssueProfile) -> list[Block]:
    return to_blocks(issue_page(found))

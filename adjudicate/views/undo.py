from adjudicate.model import Action
from adjudicate.render.document import Document, Paragraph


def undone(action: Action) -> Document:
    subject = f" ({action.attempt})" if action.attempt else ""
    yield Paragraph(f"Undid the {action.description}{subject}.")
